"""When each bot was last online, and which have been away too long."""

import json
from collections.abc import Iterable

from sqlite_utils import Database, Migrations

migrations = Migrations("presence")


@migrations()
def create_tables(db: Database) -> None:
    db.table("presence").create(
        {"bot_id": int, "seen_at": float, "away": int}, pk="bot_id", strict=True
    )


def mark_seen(db: Database, seen: Iterable[int], now: float, away_after: float | None) -> None:
    """Note that these bots are here, and mark any that has not been for `away_after` seconds.

    With None it marks no more. Readers take the marks as they stand, so a folder that is read long
    afterwards shows its last list.
    """
    db.execute(
        "insert or replace into presence select value, ?, 0 from json_each(?)",
        [now, json.dumps(list(seen))],
    )
    if away_after is not None:
        db.execute(
            "update presence set away = seen_at < :since where away != (seen_at < :since)",
            {"since": now - away_after},
        )


def is_here(db: Database, bot_id: int) -> bool:
    """Whether it has been seen, and is not marked as away."""
    sql = "select 1 from presence where bot_id = ? and not away"
    return bool(db.execute(sql, [bot_id]).fetchone())
