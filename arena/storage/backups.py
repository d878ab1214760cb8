"""A copy of a data folder as it was at one moment, made while the arena runs."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlite_utils import Database

from arena.files.text import read_text, source_name, write_private
from arena.files.toml import SIZE_LIMIT
from arena.settings.config import CONFIG_FILE, SERVED_FILE, SERVED_FROM_FILE
from arena.settings.game_files import GAMES
from arena.storage import audit_log
from arena.storage.accounts.deadlines import in_words
from arena.storage.store import DATABASE, open_reader
from engine import InputError
from engine.text import listed, quote

UNUSED_FILE = "arena.unused.toml"
HOUSE = "house"
"""It has a copy of each Python file that is a house bot, as it last ran."""
_HOLDERS = """select name, token_hash, banned from owners where token_hash not null
    union all select name, token_hash, 0 from staff"""


@contextmanager
def serving_with(folder: Path, config_file: Path | None) -> Iterator[None]:
    """Keep the settings in force for other commands, since their file may be elsewhere, or go."""
    path = config_file or folder / CONFIG_FILE
    write_private(folder / SERVED_FILE, read_text(path, SIZE_LIMIT) if path.is_file() else "")
    if is_own := path.resolve() == (folder / CONFIG_FILE).resolve():
        (folder / SERVED_FROM_FILE).unlink(missing_ok=True)
    else:
        write_private(folder / SERVED_FROM_FILE, str(path.absolute()))
    try:
        yield
    finally:
        if is_own:
            (folder / SERVED_FILE).unlink(missing_ok=True)


def back_up(folder: Path, target: Path) -> int:
    """Make `target` a data folder, whole or not at all. Returns how many matches it holds."""
    where = source_name(target)
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{where}: this is in use; give a new or empty folder")
        with open_reader(folder) as db:
            target.mkdir(parents=True, exist_ok=True)
            target.chmod(0o700)  # it holds names, emails and invite codes
            with TemporaryDirectory(prefix="unfinished-", dir=target) as unfinished:
                matches = _copy(db.conn, folder, Path(unfinished, DATABASE))
                paths = (folder / name for name in (SERVED_FILE, CONFIG_FILE))
                texts = dict.fromkeys(read_text(p, SIZE_LIMIT) for p in paths if p.is_file())
                for name, text in zip((CONFIG_FILE, UNUSED_FILE), texts, strict=False):
                    write_private(target / name, text)
                for path in folder.glob("*.toml"):  # tournament files, which a schedule may need
                    if not path.name.startswith("arena."):
                        shutil.copyfile(path, target / path.name)
                for kept in (GAMES, HOUSE):
                    if (folder / kept).is_dir():
                        shutil.copytree(folder / kept, target / kept)
                Path(unfinished, DATABASE).chmod(0o600)
                Path(unfinished, DATABASE).replace(target / DATABASE)
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{where}: the backup failed ({cause})") from None
    return matches


def note_restore(db: Database) -> str:
    """At a backup's first start: log and return whom it lets in again. Otherwise nothing."""
    made, restored = audit_log.last(db, "backup"), audit_log.last(db, "restore")
    if not made or (restored and restored.id > made.id):
        return ""
    said = (
        f"This is a backup from {in_words(made.at)}. Each token that was replaced or revoked since"
        " works again, and whoever was banned or erased since is back. Do those things again"
    )
    # They are not redone unasked, since a restore may be meant to undo one of them.
    with suppress(sqlite3.Error):  # the folder that it was made of may be lost
        with closing(sqlite3.connect(f"{made.subject}/{DATABASE}?mode=ro", uri=True)) as origin:
            kept = set(origin.execute(_HOLDERS))
        if names := [quote(row[0]) for row in db.execute(_HOLDERS) if row not in kept]:
            said += f", for {listed(names, 'and')}"
    audit_log.remark(db, "restore", made.subject, said)
    return said


def _copy(source: sqlite3.Connection, folder: Path, path: Path) -> int:
    with closing(sqlite3.connect(path)) as copy:
        source.backup(copy)  # in one step, and so from one snapshot; the writer is not held up
        copy.execute("pragma journal_mode = delete")  # one file, which read-only media can hold
        with (db := Database(copy, execute_plugins=False)).atomic():
            audit_log.record(db, "backup", folder.absolute().as_uri())
        (verdict,) = copy.execute("pragma quick_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(f"the database is damaged: {verdict}")
        return int(copy.execute("select count(*) from matches").fetchone()[0])
