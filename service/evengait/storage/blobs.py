"""The recordings' files."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from evengait.errors import DiskFull
from evengait.settings import Settings


@dataclass(frozen=True)
class Received:
    """A whole file in the scratch folder, on its way to being a recording."""

    path: Path = field(repr=False)  # a resent file is the same request, whatever its scratch name
    sha256: str


class Blobs:
    def __init__(self, settings: Settings) -> None:
        self.root = settings.data / "recordings"
        self.scratch = settings.data / "scratch"
        self.scratch.mkdir(exist_ok=True)
        self._min_free_bytes = settings.min_free_bytes

    def path(self, clinic: str, recording: str) -> Path:
        return self.root / clinic / recording

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A path in the scratch folder. Whatever is still there at the end is removed."""
        path = self.scratch / secrets.token_hex(16)
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def append(self, file: BinaryIO, data: bytes) -> None:
        """Write a block to an unbuffered file. The disk starts on it now, so the final sync is short."""
        self.require_room()
        start, rest = file.tell(), memoryview(data)
        while rest:
            rest = rest[file.write(rest) :]
        if sys.platform == "linux":  # pages that are still to be written stay in the cache
            os.posix_fadvise(file.fileno(), start, len(data), os.POSIX_FADV_DONTNEED)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.scratch).free

    def require_room(self, size_bytes: int = 0) -> None:
        """Refuse new data early, so that the database and running jobs still have room."""
        if self.free_bytes() - size_bytes < self._min_free_bytes:
            raise DiskFull
