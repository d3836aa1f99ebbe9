"""Limits on input files, set above real use. The manual lists them."""

MEGABYTE = 1 << 20

CELL_LENGTH = 100_000
LINE_BYTES = 8 * MEGABYTE
HEADER_LINE = 1_000

# Real tables shrink by a factor of 3 to 100. Only one line repeated without end comes near gzip's best, 1,032.
GZIP_RATIO = 600
GZIP_FREE_BYTES = 64 * MEGABYTE

WORKBOOK_BYTES = 512 * MEGABYTE
SHEET_CELLS = 20_000_000
