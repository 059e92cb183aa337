"""A depth recording that is still growing: a stream on the server, or a client's spool.

`frames` is a `readers.packed` file without its trailer, in order of arrival, so sealing it copies nothing.
`index` has one entry for each frame, and decides what is held: bytes past its last entry are a crash's
leftovers, and get overwritten. There may be any number of readers, and one writer at a time.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evengait.readers import packed
from evengait_models.arrays import Array

ENTRY = np.dtype(
    [
        ("number", "<i4"),
        ("length", "<i4"),
        ("offset", "<i8"),
        ("time_s", "<f8"),
        ("top_number", "<i8"),  # the highest so far, so that a frame in order needs only the last entry
        ("top_time_s", "<f8"),
    ]
)
_SEAL = -1
"""The number of the entry that ends a log."""


@dataclass(frozen=True)
class Frame:
    number: int
    time_s: float
    data: bytes
    """As `wire.pack_frame` gives it."""


@dataclass(frozen=True)
class Tail:
    count: int = 0
    end: int = packed.HEADER.size
    top_number: int = -1
    top_time_s: float = -np.inf
    sealed: bool = False


class FrameLog:
    def __init__(self, folder: Path) -> None:
        self.frames = folder / "frames"
        self.index = folder / "index"

    def create(self, *, width: int, height: int) -> None:
        self.frames.write_bytes(packed.HEADER.pack(packed.MAGIC, packed.VERSION, width, height))
        self.index.write_bytes(b"")

    def tail(self) -> Tail:
        with self.index.open("rb", buffering=0) as file:
            if not (count := file.seek(0, os.SEEK_END) // ENTRY.itemsize):
                return Tail()
            file.seek((count - 1) * ENTRY.itemsize)
            last = file.read(ENTRY.itemsize)
        number, length, offset, _, *top = np.frombuffer(last, ENTRY)[0].item()
        return Tail(count - (number == _SEAL), offset + length, top[0], top[1], sealed=number == _SEAL)

    def entries(self, start: int = 0, stop: int | None = None) -> Array:
        """A slice of the frames' entries, in order of arrival."""
        with self.index.open("rb") as file:
            file.seek(start * ENTRY.itemsize)
            data = file.read(-1 if stop is None else (stop - start) * ENTRY.itemsize)
        entries = np.frombuffer(data, ENTRY, len(data) // ENTRY.itemsize)
        return entries[:-1] if len(entries) and entries["number"][-1] == _SEAL else entries

    def read(self, entries: Array) -> Iterator[Frame]:
        with self.frames.open("rb") as file:
            for number, length, offset, time_s, *_ in entries.tolist():
                file.seek(offset)
                yield Frame(number, time_s, file.read(length))

    def append(self, tail: Tail, frames: Sequence[Frame], *, durable: bool) -> Tail:
        """Write after the present `tail`, and give the new one. `durable` waits for the disk."""
        end, top = tail.end, (tail.top_number, tail.top_time_s)
        parts, entries = [], []
        for frame in frames:
            parts += [packed.FRAME.pack(frame.time_s, len(frame.data)), frame.data]
            top, offset = max(top, (frame.number, frame.time_s)), end + packed.FRAME.size
            entries.append((frame.number, len(frame.data), offset, frame.time_s, *top))
            end = offset + len(frame.data)
        _write(self.frames, tail.end, b"".join(parts), durable=durable)
        _write(self.index, tail.count * ENTRY.itemsize, np.array(entries, ENTRY).tobytes(), durable=durable)
        return Tail(tail.count + len(frames), end, *top)

    def seal(self) -> None:
        """Make `frames` a whole recording. Nothing may be appended after this."""
        if (tail := self.tail()).sealed:
            return
        os.truncate(self.frames, tail.end)
        _write(self.frames, tail.end, packed.TRAILER.pack(tail.count, packed.END), durable=True)
        seal = np.array([(_SEAL, 0, tail.end, 0, tail.top_number, tail.top_time_s)], ENTRY)
        _write(self.index, tail.count * ENTRY.itemsize, seal.tobytes(), durable=True)

    def sync(self) -> None:
        for path in (self.frames, self.index):
            _write(path, 0, b"", durable=True)

    def cut(self, count: int) -> None:
        """Keep only the first `count` frames."""
        os.truncate(self.index, count * ENTRY.itemsize)


def _write(path: Path, offset: int, data: bytes, *, durable: bool) -> None:
    with path.open("r+b", buffering=0) as file:
        file.seek(offset)
        while data:
            data = data[file.write(data) :]
        if durable:
            os.fsync(file.fileno())
