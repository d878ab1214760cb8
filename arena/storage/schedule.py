"""How far each entry of the schedule has got, and which news has been sent."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sqlite_utils import Database, Migrations

from arena.storage import audit_log
from arena.storage.accounts.deadlines import in_words

migrations = Migrations("schedule")


@migrations()
def create_tables(db: Database) -> None:
    columns = {"key": str, "done_until": float, "what": str, "next_at": float}
    db.table("schedule").create(columns, pk="key", strict=True)
    db.table("news").create({"key": str}, pk="key", strict=True)


@dataclass(frozen=True, slots=True)
class Coming:
    what: str
    """Empty if it is private."""
    at: float


def keep_only(db: Database, keys: Collection[str], now: float) -> None:
    """An entry that is taken out and put back is a new one."""
    others = f"from schedule where key not in ({', '.join('?' * len(keys))})"
    for key, at in db.execute(f"select key, next_at {others} and next_at <= ?", [*keys, now]):
        why = f"It was edited or taken out, so its runs from {in_words(at)} on are skipped."
        audit_log.record(db, "schedule", key, why)
    db.execute(f"delete {others}", [*keys])


def done_until(db: Database) -> dict[str, float]:
    """By entry: when its last run was due, or else when it was first seen."""
    return dict(db.execute("select key, done_until from schedule"))


def advance(db: Database, key: str, done_until: float, following: Coming) -> None:
    """Call it in the transaction of the run's effect, so that a kill leaves both or neither."""
    values = [key, done_until, following.what, following.at]
    db.execute("insert or replace into schedule values (?, ?, ?, ?)", values)


def coming(db: Database) -> list[Coming]:
    """The next run of each public entry, soonest first."""
    sql = "select what, next_at from schedule where what != '' order by next_at, what"
    return [Coming(*row) for row in db.execute(sql)]


def is_told(db: Database, key: str) -> bool:
    return bool(db.execute("select 1 from news where key = ?", [key]).fetchone())


def mark_told(db: Database, keys: Iterable[str]) -> None:
    db.conn.executemany("insert or ignore into news values (?)", [[key] for key in keys])
