"""Opens a data folder: to write, which one process may do, or to read, which any may."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from filelock import FileLock, Timeout
from sqlite_utils import Database, Migrations

from arena.files.text import source_name
from arena.settings.game_files import shelve_games
from arena.storage import audit_log, notices, schedule, tournaments
from arena.storage.accounts import (
    deadlines,
    divisions,
    presence,
    registry,
    rests,
    roster,
    staff,
    uploads,
)
from arena.storage.matches import head_to_head, match_log, move_notes
from arena.storage.ratings import rating_log, seasons, snapshots
from engine import InputError

DATABASE = "arena.db"
_LOCK = "arena.lock"
_OLDEST_SQLITE = (3, 37)  # for strict tables
_BUSY_WAIT = 10.0
_WAL_KEPT = 64 << 20
_DISK_ERRORS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY)

P = ParamSpec("P")
T = TypeVar("T")
# A released migration never changes. To change a table, add a migration to its module.
MIGRATIONS: tuple[Migrations, ...] = (
    registry.migrations,
    audit_log.migrations,
    match_log.migrations,
    head_to_head.migrations,
    presence.migrations,
    rating_log.migrations,
    roster.migrations,
    tournaments.migrations,
    seasons.migrations,
    rests.migrations,
    notices.migrations,
    move_notes.migrations,
    staff.migrations,
    uploads.migrations,
    deadlines.migrations,
    divisions.migrations,
    snapshots.migrations,
    schedule.migrations,
)


class DiskError(Exception):
    """The disk would not take a write. Nothing of that write was kept."""


class Store:
    """The one writer. It locks the folder, and runs every write on one thread, in order."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        shelve_games(folder)
        with ExitStack() as opened, _explained(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            opened.enter_context(FileLock(folder / _LOCK, timeout=0, thread_local=False))
            self._db = opened.enter_context(_connect(folder, "rwc"))
            check_known(self._db, source_name(folder))
            self._db.enable_wal()
            # FULL: a result that has been announced survives a power cut too.
            for pragma in (
                "synchronous=full",
                "fullfsync=on",  # on macOS, a plain fsync leaves the data in the drive's cache
                "foreign_keys=on",
                f"journal_size_limit={_WAL_KEPT}",
            ):
                self._db.execute(f"pragma {pragma}")
            migrate(self._db)
            self.reader = opened.enter_context(_connect(folder, "ro"))
            """For the event loop's own look-ups by key, which take microseconds."""
            self._writer = opened.enter_context(ThreadPoolExecutor(1, "writer"))
            self._readers = opened.enter_context(ThreadPoolExecutor(2, "reader"))
            self._opened = opened.pop_all()

    async def write(
        self, change: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `change(db, ...)` as one transaction, and return after its commit."""

        def commit() -> T:
            try:
                with self._db.atomic():
                    return change(self._db, *args, **kwargs)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF in _DISK_ERRORS:
                    raise DiskError(f"the disk is full or failing ({error})") from None
                raise

        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._writer, copy_context().run, commit)

    async def read(
        self, query: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a longer `query(db, ...)` off the event loop, on one snapshot."""

        def run() -> T:
            with _connect(self.folder, "ro") as db, db.atomic():
                return query(db, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def wipe_free_space(self) -> None:
        """Write the file afresh and empty its log, so that nothing deleted can be read back."""

        def wipe() -> None:
            self._db.execute("vacuum")
            if self._db.execute("pragma wal_checkpoint(truncate)").fetchone()[0]:
                raise InputError(
                    "the details are removed, but a long read keeps their old pages on disk; run"
                    " this again, with the new name, once any export or backup has ended"
                )

        await asyncio.get_running_loop().run_in_executor(self._writer, wipe)

    def close(self) -> None:
        """Finish the writes that are waiting, and unlock the folder."""
        self._opened.close()


def in_use(folder: Path) -> bool:
    """Whether an arena has the folder open."""
    with _explained(folder):
        try:
            with FileLock(folder / _LOCK, timeout=0):
                return False
        except Timeout:
            return True


def open_reader(folder: Path) -> Database:
    """A read-only connection, whether or not an arena is running. Use it in a `with`."""
    if not (folder / DATABASE).is_file():
        raise InputError(
            f"{source_name(folder)}: there is no arena data here; give the folder that"
            " `arena serve --data` was given"
        )
    shelve_games(folder)
    with ExitStack() as opened, _explained(folder):
        db: Database = opened.enter_context(_connect(folder, "ro"))
        check_known(db, source_name(folder))
        if any(own.pending(db) for own in MIGRATIONS):
            Store(folder).close()
        opened.pop_all()
    return db


def _connect(folder: Path, mode: str) -> Database:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise InputError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and an arena's data needs"
            f" {'.'.join(map(str, _OLDEST_SQLITE))} or newer; use a Python that brings its own,"
            " such as uv's or conda's"
        )
    uri = f"{(folder / DATABASE).absolute().as_uri()}?mode={mode}"
    connection = sqlite3.connect(uri, timeout=_BUSY_WAIT, uri=True, check_same_thread=False)
    return Database(connection, execute_plugins=False)


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    where = source_name(folder)
    try:
        yield
    except Timeout:
        raise InputError(
            f"{where}: another arena is using this folder; stop it, or choose another"
        ) from None
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{where}: this is a file; give a folder") from None
    except OSError as error:
        raise InputError(f"{where}: cannot use this folder ({error.strerror})") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{where}: cannot open {DATABASE} ({error})") from None


def check_known(db: Database, where: str) -> None:
    """Raise `InputError` unless this release can read the database. Writes nothing."""
    tables = db.table_names()
    if Migrations.migrations_table not in tables:
        if tables:
            raise InputError(f"{where}: this database is not an arena's; choose another folder")
        return
    with Database(memory=True, execute_plugins=False) as empty:
        known = {(own.name, step.name) for own in MIGRATIONS for step in own.pending(empty)}
    applied = db.execute(f"select migration_set, name from {Migrations.migrations_table}")
    if unknown := sorted(set(applied) - known):
        raise InputError(
            f"{where}: a newer release of card-arena wrote this data (it has the migration"
            f" {'.'.join(unknown[0])}), so it was left untouched; upgrade card-arena"
        )


def migrate(db: Database) -> None:
    """Apply all that is pending, or nothing."""
    with db.atomic():
        for own in MIGRATIONS:
            own.apply(db)
