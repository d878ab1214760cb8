"""A copy of a data folder as it was at one moment, made while the arena runs."""

import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.files.text import source_name
from arena.storage.store import DATABASE, open_reader
from engine import InputError


def back_up(folder: Path, target: Path, also: Iterable[str] = ()) -> int:
    """Make `target` a data folder, whole or not at all. Returns how many matches it holds.

    `also` names other files to copy, if they are there.
    """
    where = source_name(target)
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{where}: this is in use; give a new or empty folder")
        with open_reader(folder) as db:
            target.mkdir(parents=True, exist_ok=True)
            target.chmod(0o700)  # it holds names, emails and invite codes
            with TemporaryDirectory(prefix="unfinished-", dir=target) as unfinished:
                matches = _copy(db.conn, Path(unfinished, DATABASE))
                for name in also:
                    if (folder / name).is_file():
                        shutil.copy(folder / name, target / name)
                        (target / name).chmod(0o600)
                Path(unfinished, DATABASE).chmod(0o600)
                Path(unfinished, DATABASE).replace(target / DATABASE)
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{where}: the backup failed ({cause})") from None
    return matches


def _copy(source: sqlite3.Connection, path: Path) -> int:
    with closing(sqlite3.connect(path)) as copy:
        source.backup(copy)  # in one step, and so from one snapshot; the writer is not held up
        copy.execute("pragma journal_mode = delete")  # one file, which read-only media can hold
        (verdict,) = copy.execute("pragma quick_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(f"the database is damaged: {verdict}")
        return int(copy.execute("select count(*) from matches").fetchone()[0])
