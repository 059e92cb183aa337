"""Backups. One is itself a data folder on SQLite, whichever database it came from or goes to."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Select, Table, select

from evengait.errors import Conflict
from evengait.installation import Installation
from evengait.operations.access import clinics
from evengait.settings import Settings
from evengait.storage.database import SQLITE_FILE, Database
from evengait.storage.files import replacing, sync
from evengait.storage.tables.base import Base, now
from evengait.storage.tables.clinical import RecordingRow

COMPLETE = "backup-complete.txt"
_KEPT = (
    "registry/*/*/aliases.json",
    "registry/*/*/[0-9]*/*",
    "streams/*/*/index",
    "streams/*/*/frames",
    "streams/*/*/events",
    "recordings/*/*",
    "features/*/*/*.npz",
)
"""In the order of copying: whatever points to other files goes before them."""
_ROWS_AT_ONCE = 500


def back_up(site: Installation, target: Path) -> None:
    """Safe while the service runs: a file is stored before its row, so rows are copied before files."""
    if target.resolve().is_relative_to(site.settings.data):
        raise Conflict("backup_inside_data", "Put the backup outside the data folder.")
    if target.exists() and any(target.iterdir()):
        raise Conflict("folder_not_empty", f"{target} is not empty. Name a new folder.")
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    started, copy = now(), _sqlite_in(target)
    _copy_rows(site.database, copy)
    _copy_files(site.settings.data, target)
    _catch_up(site, copy, target)
    copy.engine.dispose()
    with replacing(target / COMPLETE) as file:
        file.write(f"An Evengait backup of the state at {started:%Y-%m-%d %H:%M:%S} UTC.\n".encode())


def restore(backup: Path, site: Installation) -> None:
    """Fill an empty installation. The backup is left as it is, and may come from an older release."""
    if not (backup / COMPLETE).is_file():
        raise Conflict("not_a_backup", f"{backup} is not a finished backup. Make one with `evengait backup`.")
    if clinics(site):
        raise Conflict(
            "not_empty", "This installation holds data. Restore to a new data folder and database."
        )
    _copy_files(backup, site.settings.data)
    with tempfile.TemporaryDirectory(dir=site.blobs.scratch) as scratch:
        shutil.copyfile(backup / SQLITE_FILE, Path(scratch, SQLITE_FILE))
        migrated = _sqlite_in(Path(scratch))
        _copy_rows(migrated, site.database)
        migrated.engine.dispose()


def _sqlite_in(folder: Path) -> Database:
    database = Database(Settings(data=folder, database_url=None), keep_reserve=False)
    database.migrate()
    return database


def _copy_rows(source: Database, target: Database) -> None:
    with source.snapshot() as reader, target.writing() as writer:
        for table in Base.metadata.sorted_tables:
            if table.name != "workers":
                rows = reader.execute(_parents_first(table).execution_options(yield_per=_ROWS_AT_ONCE))
                for some in rows.mappings().partitions():
                    writer.execute(table.insert(), [dict(row) for row in some])


def _parents_first(table: Table) -> Select[*tuple[Any, ...]]:
    own = [key.parent.is_not(None) for key in table.foreign_keys if key.column.table is table]
    return select(table).order_by(*own)


def _copy_files(source: Path, target: Path) -> None:
    for pattern in _KEPT:
        for path in source.glob(pattern):
            _copy_file(path, target / path.relative_to(source))


def _copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):  # erased meanwhile
        shutil.copyfile(source, target)
        sync(target)


def _catch_up(site: Installation, copy: Database, target: Path) -> None:
    """Make the copied rows agree with files that were added, packed or removed while they were copied."""
    with site.database.reading() as live, copy.writing() as copied:
        kept = select(RecordingRow.id, RecordingRow.packed_sha256).where(
            RecordingRow.raw_removed_at.is_(None)
        )
        packed = {row.id: row.packed_sha256 for row in live.execute(kept)}
        files = {path.name: path for path in target.glob("recordings/*/*")}
        for row in copied.scalars(select(RecordingRow)):
            row.packed_sha256 = packed.get(row.id, row.packed_sha256)
            if files.pop(row.id, None) is None and row.id not in packed:
                row.raw_removed_at = row.raw_removed_at or now()
    for newer in files.values():
        newer.unlink()
