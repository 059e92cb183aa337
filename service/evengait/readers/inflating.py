"""Deflate streams inside other files, read with ISA-L, which is twice as fast as zlib."""

from io import BufferedIOBase, RawIOBase
from typing import Any

from isal import isal_zlib

from evengait.readers.source import damaged

_BLOCK_BYTES = 2**16


class Inflater(RawIOBase):
    """The next `length` bytes of a file, inflated no further than they are read.

    They are a zlib stream or, given `crc`, a bare one as in a zip. Either is checked on reaching its end.
    """

    def __init__(self, file: BufferedIOBase, length: int, *, crc: int | None = None) -> None:
        self._file, self._left, self._expected_crc = file, length, crc
        self._position = self._crc = 0
        self._zlib = isal_zlib.decompressobj(isal_zlib.MAX_WBITS * (1 if crc is None else -1))

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        while not self._zlib.eof:
            if not (packed := self._zlib.unconsumed_tail):
                packed = self._file.read(min(self._left, _BLOCK_BYTES))
                self._left -= len(packed)
            data = self._zlib.decompress(packed, len(buffer))
            if self._expected_crc is not None:
                self._crc = isal_zlib.crc32(data, self._crc)
                if self._zlib.eof and self._crc != self._expected_crc:
                    raise damaged("a checksum is wrong")
            if data:
                buffer[: len(data)] = data
                self._position += len(data)
                return len(data)
            if not packed and not self._zlib.eof:
                raise EOFError
        return 0
