"""A stream's frames on the sender's own disk, until the service has made a recording of them."""

import json
import os
import shutil
import time
import uuid
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from evengait.client.errors import ClientError
from evengait.frame_log import Frame, FrameLog, Tail
from evengait.stream_wire import MAX_TIME_S, MIN_INTERVAL_S
from evengait.wire import check_frame, pack_frame
from evengait_models.arrays import Array
from evengait_models.errors import InputError

_MAX_LATE_S = 0.1
"""As for files: a frame this far out of order is dropped, and any further means that the clock has jumped."""


def default_root() -> Path:
    """Not a temporary folder, which a restart would empty."""
    return Path(os.environ.get("EVENGAIT_SPOOL") or Path.home() / ".evengait" / "spool")


class Spool:
    """`notes` holds the service's `url`, the opening `request`, the frames' `shape` and the stream's `id`."""

    def __init__(self, folder: Path) -> None:
        """Raises `filelock.Timeout` while another sender has it."""
        self.folder, self.log = folder, FrameLog(folder)
        self._lock = FileLock(folder / "lock", timeout=0, thread_local=False)
        self._lock.acquire()
        self.notes: dict[str, Any] = {}
        self._tail = Tail()
        self._newest: Frame | None = None

    @classmethod
    def create(cls, root: Path, **notes: Any) -> Self:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = root / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex}"
        folder.mkdir(mode=0o700)
        spool = cls(folder)
        spool.note(**notes)
        return spool

    @classmethod
    def left_behind(cls, root: Path, url: str) -> list[Self]:
        """The spools for one service that no running sender has, oldest first."""
        spools = []
        for path in sorted(root.glob("*/notes.json")):
            try:
                if (notes := json.loads(path.read_bytes()))["url"] == url:
                    spools.append(cls(path.parent))
                    spools[-1]._recover(notes)
            except Timeout:
                continue
        return spools

    @property
    def count(self) -> int:
        return self._tail.count

    @property
    def newest_s(self) -> float:
        return self._tail.top_time_s

    def note(self, **notes: Any) -> None:
        self.notes |= notes
        with (draft := self.folder / "notes.draft").open("w") as file:
            json.dump(self.notes, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.folder / "notes.json")

    def add(self, time_s: float, depth: Array) -> None:
        """It does not wait for the disk, since the camera does not either."""
        if not self.newest_s - _MAX_LATE_S < time_s or not abs(time_s) < MAX_TIME_S:
            raise ClientError(
                "bad_timestamps",
                f"Frame {self.count} has the time {time_s}. Give the camera's times in seconds, and "
                "begin a new stream if its clock is reset.",
            )
        if time_s - self.newest_s < MIN_INTERVAL_S:
            return
        try:
            data = pack_frame(depth)
        except InputError as error:
            raise ClientError(error.code, error.message) from None
        if not self.count:
            self.log.create(width=depth.shape[1], height=depth.shape[0])
            self.note(shape=list(depth.shape))
        if list(depth.shape) != self.notes["shape"]:
            raise ClientError("mixed_frames", "The frames change size. Keep the camera in one mode.")
        frame = Frame(self.count, time_s, data)
        self._newest, self._tail = frame, self.log.append(self._tail, [frame], durable=False)

    def frames(self, start: int, stop: int) -> list[Frame]:
        if (newest := self._newest) and newest.number == start:
            return [newest]
        return list(self.log.read(self.log.entries(start, stop)))

    def sync(self) -> None:
        if self.count:
            self.log.sync()

    def release(self) -> None:
        self._lock.release()

    def remove(self) -> None:
        (self.folder / "notes.json").unlink(missing_ok=True)
        self.release()
        shutil.rmtree(self.folder)

    def _recover(self, notes: dict[str, Any]) -> None:
        """Keep the frames up to the first that a power cut has spoilt."""
        self.notes = notes
        if "shape" not in notes or not self.log.index.exists():
            return
        for count, frame in enumerate(self.log.read(self.log.entries())):
            try:
                check_frame(frame.data, *notes["shape"])
            except InputError:
                self.log.cut(count)
                break
        self._tail = self.log.tail()
