"""Files in, typed batches out: the one input path of every command.

A file is cut into pieces (`chunks`, `workbook`, `parquet`). One pass tallies how each column is written (`evidence`),
the tallies settle how to read it (`verdict`), and every later pass follows that (`conversion`).
"""

from cubelearn.tables.files.request import Request
from cubelearn.tables.files.spelling import Reading
from cubelearn.tables.files.table import FileTable, open_table

__all__ = ["FileTable", "Reading", "Request", "open_table"]
