"""What the staff have done: who, and why."""

import time
from contextvars import ContextVar
from dataclasses import dataclass

from sqlite_utils import Database, Migrations

from arena.storage.rows import LAST_SEQ, insert
from engine import InputError

REASON_LIMIT = 500
ORGANISER, SCHEDULE, ARENA = "organiser", "schedule", "arena"
_LADDER = "the ladder"

actor = ContextVar("actor", default=ORGANISER)
"""Who is acting. Each call's task sets it, and `Store.write` carries it to the writer's thread."""

migrations = Migrations("acts")


@migrations()
def create_tables(db: Database) -> None:
    db.table("acts").create(
        {"id": int, "at": float, "act": str, "subject": str, "reason": str}, pk="id", strict=True
    )


@migrations()
def add_actor(db: Database) -> None:
    """Before there were assistants, every act was the organiser's."""
    db.execute("alter table acts add column actor text not null default 'organiser'")


@dataclass(frozen=True, slots=True)
class Act:
    id: int
    at: float
    act: str
    """Such as `ban` or `void`."""
    subject: str
    reason: str
    by: str


def check_reason(reason: str) -> None:
    if len(reason) > REASON_LIMIT:
        raise InputError(f"the reason is too long; the limit is {REASON_LIMIT} characters")


def record(db: Database, act: str, subject: str, reason: str = "") -> None:
    """Log an act, in the transaction that carries it out."""
    check_reason(reason)
    row = {"at": time.time(), "act": act, "subject": subject, "reason": reason}
    insert(db, "acts", [row | {"actor": actor.get()}])


def remark(db: Database, act: str, subject: str, reason: str) -> None:
    """Log what the arena has found, with as much of the reason as fits."""
    record(db, act, subject, reason[:REASON_LIMIT])


def newest_first(db: Database, limit: int, before: int | None = None) -> list[Act]:
    """A page of the log. `before` is the id of the previous page's last act."""
    sql = """select id, at, act, subject, reason, actor from acts where id < ?
        order by id desc limit ?"""
    return [Act(*row) for row in db.execute(sql, [before or LAST_SEQ, limit])]


def last(db: Database, act: str, subject: str | None = None, by: str | None = None) -> Act | None:
    """The newest of its kind."""
    sql = """select id, at, act, subject, reason, actor from acts where act = ?
        and subject = ifnull(?, subject) and actor = ifnull(?, actor) order by id desc limit 1"""
    return next((Act(*row) for row in db.execute(sql, [act, subject, by])), None)


def set_ladder_paused(db: Database, paused: bool, reason: str) -> None:
    record(db, "pause" if paused else "resume", _LADDER, reason)


def ladder_paused(db: Database) -> bool:
    """The log is also how a pause outlasts a restart."""
    sql = "select act from acts where subject = ? and act in ('pause', 'resume') order by id desc"
    return bool(db.execute(f"{sql} limit 1", [_LADDER]).fetchone() == ("pause",))


def replay_reasons(db: Database, tournament: str) -> dict[str, str]:
    """By fixture key, why each fixture of a tournament was last played again."""
    rows = db.execute("select subject, reason from acts where act = 'replay' order by id")
    acts = ((*subject.split(" of ", 1), reason) for subject, reason in rows)
    return {key: reason for key, name, reason in acts if name == tournament}
