"""Why a bot is being left out, and how often it has declined. Both outlast a restart."""

import time
from collections.abc import Iterable
from dataclasses import asdict
from enum import StrEnum

from sqlite_utils import Database, Migrations

from arena.competition.rests import Rest
from arena.storage.rows import insert

migrations = Migrations("rests")


@migrations()
def create_tables(db: Database) -> None:
    db.table("rests").create(
        {"pool": str, "scope": str, "id": int, "until": float, "seconds": float, "cause": str},
        pk=("pool", "scope", "id"),
        strict=True,
    )
    db.table("declines").create(
        {"bot_id": int, "count": int, "last_at": float}, pk="bot_id", strict=True
    )


class Scope(StrEnum):
    """What a rest's id stands for."""

    BOT = "bot"
    OWNER = "owner"
    SLOW = "slow"
    """An owner that is making up for slow play."""
    TRIAL = "trial"
    """A version that has failed its trial."""


def get(db: Database, pool: str, scope: Scope, id: int) -> Rest:
    """Its `until` is in seconds since 1970."""
    sql = "select until, seconds, cause from rests where pool = ? and scope = ? and id = ?"
    return Rest(*db.execute(sql, [pool, scope, id]).fetchone() or ())


def put(db: Database, pool: str, scope: Scope, id: int, rest: Rest) -> None:
    insert(db, "rests", [{"pool": pool, "scope": scope, "id": id} | asdict(rest)], replace=True)


def count_declines(db: Database, bot_ids: Iterable[int]) -> None:
    sql = """insert into declines values (?, 1, ?)
        on conflict do update set count = count + 1, last_at = excluded.last_at"""
    for bot_id in bot_ids:
        db.execute(sql, [bot_id, time.time()])


def declines(db: Database, bot_id: int) -> int:
    sql = "select total(count) from declines where bot_id = ?"
    return int(db.execute(sql, [bot_id]).fetchone()[0])
