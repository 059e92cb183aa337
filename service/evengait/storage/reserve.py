"""Room kept back for SQLite. Reading a result writes to the audit log, so a full disk would stop that too."""

import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 8 * 2**20
"""The write-ahead log takes half of it, and the rest holds some ten thousand entries."""


def tend_reserve(data: Path) -> None:
    """Give the room up when something has filled the disk, and take it again once there is plenty."""
    path, free_bytes = data / "reserve", shutil.disk_usage(data).free
    if free_bytes < RESERVE_BYTES // 8:
        path.unlink(missing_ok=True)
    elif free_bytes > 4 * RESERVE_BYTES and not path.exists():
        with suppress(OSError):
            path.write_bytes(bytes(RESERVE_BYTES))
