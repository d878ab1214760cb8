"""Uploaded code, and what it printed when it was built and when it played.

An upload is kept as it came, and is never opened here. It is in the database, so that it is stored
with its version or not at all, and is in every backup.
"""

import time
from dataclasses import asdict, dataclass
from io import BytesIO

from sqlite_utils import Database, Migrations

from arena.files.archives import Packed
from arena.storage.rows import LAST_SEQ, insert

TEXT_LIMIT = 17_000
"""Characters of a log or a build's output: a little more than a runner keeps."""
LOGS_KEPT = 100
"""For each bot, the newest."""
_OF_OWNER = (
    "version_id in (select v.id from versions v join bots b on b.id = bot_id where owner_id = ?)"
)

migrations = Migrations("uploads")


@migrations()
def create_tables(db: Database) -> None:
    db.table("uploads").create(
        {"version_id": int, "name": str, "data": bytes},
        pk="version_id",
        foreign_keys=[("version_id", "versions", "id")],
        strict=True,
    )
    # Apart from `uploads`, since to change a row is to write all of it again.
    db.table("builds").create(
        {"version_id": int, "file_hash": str, "output": str, "problem": str},
        pk="version_id",
        strict=True,
    )
    db.table("logs").create(
        {"id": int, "bot_id": int, "version_id": int, "match_id": str, "at": float, "text": str},
        pk="id",
        strict=True,
    )
    db.table("logs").create_index(["bot_id"])
    db.table("logs").create_index(["match_id", "version_id"], unique=True)


@dataclass(frozen=True, slots=True)
class Upload:
    """One file: a script, a notebook or an archive. Its name's ending says which."""

    name: str
    data: bytes

    @property
    def file(self) -> Packed:
        """As marking's intake takes it."""
        return Packed((self.name,), lambda: BytesIO(self.data))


@dataclass(frozen=True, slots=True)
class Build:
    """What a runner made of an upload."""

    file_hash: str
    """As in marks.csv. Empty if it could not be unpacked."""
    output: str
    problem: str
    """Why it cannot play. Empty if it can."""


@dataclass(frozen=True, slots=True)
class MatchLog:
    id: int
    match_id: str
    time: float
    version: int
    purpose: str
    text: str


def put(db: Database, version_id: int, upload: Upload) -> None:
    insert(db, "uploads", [{"version_id": version_id, "name": upload.name, "data": upload.data}])


def get(db: Database, version_id: int) -> Upload | None:
    """It may be large, so read it off the event loop."""
    row = db.execute("select name, data from uploads where version_id = ?", [version_id]).fetchone()
    return row and Upload(*row)


def name_and_size(db: Database, version_id: int) -> tuple[str, int]:
    sql = "select name, length(data) from uploads where version_id = ?"
    name, size = db.execute(sql, [version_id]).fetchone() or ("", 0)  # it may have been pruned
    return name, size


def piece(db: Database, version_id: int, offset: int, size: int) -> bytes:
    with db.conn.blobopen("uploads", "data", version_id, readonly=True) as blob:
        return bytes(blob[offset : offset + size])


def stored_bytes(db: Database, owner_id: int) -> int:
    sql = f"select total(length(data)) from uploads where {_OF_OWNER}"
    return int(db.execute(sql, [owner_id]).fetchone()[0])


def prune(db: Database, bot_id: int) -> list[int]:
    """Delete the code that nothing plays or rests on, and return those versions' numbers."""
    unused = db.execute(
        """select v.id, number
        from uploads u join versions v on v.id = u.version_id join bots b on b.id = v.bot_id
        where b.id = :bot
            and (b.state = 'retired' or v.id not in (b.version_id, ifnull(b.next_version_id, 0)))
            and v.id not in (
                select version_id from tournament_members where bot_id = :bot
                union select version_id from snapshot_bots where bot_id = :bot
                union select latest_id from snapshot_bots where bot_id = :bot)
        order by number""",
        {"bot": bot_id},
    ).fetchall()
    for version_id, _ in unused:
        db.execute("delete from uploads where version_id = ?", [version_id])
    return [number for _, number in unused]


def keep_build(db: Database, version_id: int, build: Build) -> None:
    """It replaces any earlier one. Nothing is kept once the upload has been deleted."""
    if is_kept(db, version_id):
        texts = {name: text[-TEXT_LIMIT:] for name, text in asdict(build).items()}
        insert(db, "builds", [{"version_id": version_id, **texts}], replace=True)


def build_of(db: Database, version_id: int) -> Build | None:
    """None until a runner has reported."""
    sql = "select file_hash, output, problem from builds where version_id = ?"
    row = db.execute(sql, [version_id]).fetchone()
    return row and Build(*row)


def may_build(db: Database, version_id: int) -> bool:
    """False if its code is deleted, or its build has failed by a fault of its own."""
    return is_kept(db, version_id) and not ((build := build_of(db, version_id)) and build.problem)


def keep_log(db: Database, version_id: int, match_id: str, text: str) -> None:
    """What a version printed in a match. Its bot's oldest log makes room."""
    if not (text and is_kept(db, version_id)):
        return
    (bot_id,) = db.execute("select bot_id from versions where id = ?", [version_id]).fetchone()
    row = {"bot_id": bot_id, "version_id": version_id, "match_id": match_id, "at": time.time()}
    insert(db, "logs", [row | {"text": text[-TEXT_LIMIT:]}], replace=True)
    older = "select id from logs where bot_id = ? order by id desc limit -1 offset ?"
    db.execute(f"delete from logs where id in ({older})", [bot_id, LOGS_KEPT])


def logs(
    db: Database, bot_id: int, match_id: str, private_too: bool, limit: int, before: int | None
) -> list[MatchLog]:
    """A page, newest first, of one match or of all. A match that is not over has none yet."""
    rows = db.execute(
        """select l.id, match_id, at, number, purpose, text
        from logs l join matches m on m.id = match_id join versions v on v.id = l.version_id
        where l.bot_id = ? and ? in ('', match_id) and (? or not private) and l.id < ?
        order by l.id desc limit ?""",
        [bot_id, match_id, private_too, before or LAST_SEQ, limit],
    )
    return [MatchLog(*row) for row in rows]


def is_kept(db: Database, version_id: int) -> bool:
    return bool(db.table("uploads").count_where("version_id = ?", [version_id]))
