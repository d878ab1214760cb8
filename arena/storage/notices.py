"""The arena's title and the organiser's notice, which visitors to the site read first."""

from dataclasses import asdict, dataclass

from sqlite_utils import Database, Migrations

from arena.storage import audit_log
from engine import InputError
from engine.text import printable

TITLE_LIMIT, TEXT_LIMIT = 100, 500
_YEAR_9999 = 253_370_764_800

migrations = Migrations("notices")


@migrations()
def create_tables(db: Database) -> None:
    columns = {"id": int, "title": str, "text": str, "closes_at": float}
    db.table("notices").create(columns, pk="id", strict=True)


@dataclass(frozen=True, slots=True)
class ArenaNotice:
    title: str = ""
    text: str = ""
    closes_at: float | None = None
    """Seconds since 1970. It is only shown: what stops entries is a pool's deadline."""


def put(db: Database, notice: ArenaNotice) -> None:
    """Replace the notice, and log the act."""
    for what, text, limit in (
        ("title", notice.title, TITLE_LIMIT),
        ("notice", notice.text, TEXT_LIMIT),
    ):
        if len(text) > limit:
            raise InputError(f"the {what} has {len(text):,} characters; the limit is {limit}")
    check_time(notice.closes_at, "closing time")
    title = printable(" ".join(notice.title.split()), 10 * TITLE_LIMIT)
    kept = ArenaNotice(title, notice.text.strip(), notice.closes_at)
    db.table("notices").insert({"id": 1, **asdict(kept)}, replace=True)
    audit_log.record(db, "notice", kept.title or "the arena", kept.text)


def check_time(seconds: float | None, what: str) -> None:
    """Refuse one that a page could not show."""
    if seconds is not None and not 0 < seconds < _YEAR_9999:
        raise InputError(f"the {what} must be in the years 1970 to 9998")


def get(db: Database) -> ArenaNotice:
    return ArenaNotice(*db.execute("select title, text, closes_at from notices").fetchone() or ())
