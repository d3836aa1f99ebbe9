"""From a file's bytes to UTF-8."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from cubelearn.errors import InputError
from cubelearn.tables.files import limits

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # Of those that fit, the first is taken.
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")


class Text:
    """A stream of bytes as blocks of UTF-8, without a byte-order mark.

    Attributes:
        offset: Where in the stream the text starts, for as long as the blocks are the stream's own bytes. Else None.
        encoding: None while all has been ASCII: the first block that is not decides.
    """

    def __init__(self, stream: BinaryIO, label: str, encoding: str | None, *, gzipped: bool = False) -> None:
        self.label = label
        self.encoding = encoding and _known(encoding)
        self.offset: int | None = None if gzipped else 0
        self._blocks = _expanded(stream, label) if gzipped else _blocks(stream)

    def __iter__(self) -> Iterator[bytes]:
        decoder = None
        for index, block in enumerate(self._blocks):
            if self.encoding is None and not block.isascii():
                self.encoding = self._detect(block, first=index == 0)
            if self.encoding is not None:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                text = self._decode(decoder, block)
                if self.encoding != "utf-8":
                    block, self.offset = text.encode(), None
            if index == 0:
                block = self._opening(block)
            yield block
        if decoder is not None:
            self._decode(decoder, b"")

    def _opening(self, block: bytes) -> bytes:
        if block.count(0, 0, 4096) > min(len(block), 4096) // 4:
            raise self._not_text()
        bare = block.removeprefix(codecs.BOM_UTF8)
        if self.offset is not None:
            self.offset = len(block) - len(bare)
        return bare

    def _detect(self, block: bytes, first: bool) -> str:
        from charset_normalizer import from_bytes

        marked = first and block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        sample = block[:2] + b"  " if marked else b" ".join(_BEYOND_ASCII.findall(block)[:10_000])
        # The library's ranking goes by language, which a few symbols in a table mislead: only ask it what fits.
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
        if not matches:
            raise self._not_text()
        return _known(min((name for match in matches for name in match.could_be_from_charset), key=_ENCODINGS.index))

    def _decode(self, decoder: codecs.IncrementalDecoder, block: bytes) -> str:
        try:
            return decoder.decode(block, final=not block)
        except UnicodeError as error:
            raise InputError(
                f"{self.label} is not {self.encoding} throughout. "
                "Name its encoding with --encoding, or save it as UTF-8."
            ) from error

    def _not_text(self) -> InputError:
        return InputError(
            f"{self.label} is not a table in a known format: CSV, TSV, gzip, Parquet or xlsx. "
            "If it is text, name its encoding with --encoding."
        )


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(f"Unknown encoding {encoding!r}. Usual ones are utf-8, utf-16 and cp1252.") from error
    return codecs.lookup(encoding).name


def _blocks(stream: BinaryIO | gzip.GzipFile) -> Iterator[bytes]:
    """Each block goes on to the next line feed where there is one, so that no UTF-8 character is cut."""
    while block := stream.read(limits.MEGABYTE):
        yield block if block[-1] < 0x80 else block + stream.readline(limits.MEGABYTE)


class _Counted:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.count = stream, 0

    def read(self, size: int = -1) -> bytes:
        data = self.stream.read(size)
        self.count += len(data)
        return data

    def seek(self, offset: int) -> int:
        return self.stream.seek(offset)


def _expanded(stream: BinaryIO, label: str) -> Iterator[bytes]:
    packed, size = _Counted(stream), 0
    try:
        for block in _blocks(gzip.GzipFile(fileobj=packed, mode="rb")):
            size += len(block)
            if size > max(limits.GZIP_FREE_BYTES, limits.GZIP_RATIO * packed.count):
                raise InputError(
                    f"{label} expands to more than {limits.GZIP_RATIO} times its size, which is the limit. "
                    "If it really is a table, unpack it first."
                )
            yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{label} is a damaged or incomplete gzip file: {error}.") from error
