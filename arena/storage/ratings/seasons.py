"""Closed seasons. Each is a place in the rating log, and the versions that were listed there."""

import time
from dataclasses import dataclass

from sqlite_utils import Database, Migrations

from arena.competition.names import check_name, name_key
from arena.competition.ratings.ledger import SeasonClosed
from arena.competition.ratings.rater import Rater
from arena.protocol.errors import Reason, Refusal
from arena.storage import audit_log
from arena.storage.ratings import rating_log
from arena.storage.ratings.leaderboard import LISTED, Row, rows_at
from arena.storage.rows import insert
from engine import InputError
from engine.text import quote

migrations = Migrations("seasons")


@migrations()
def create_tables(db: Database) -> None:
    db.table("seasons").create(
        {"pool": str, "number": int, "name": str, "closed_at": float, "log_seq": int},
        pk=("pool", "number"),
        strict=True,
    )
    db.table("season_versions").create(
        {"log_seq": int, "version_id": int, "away": int, "seen_at": float},
        pk=("log_seq", "version_id"),
        strict=True,
    )


@dataclass(frozen=True, slots=True)
class Season:
    number: int
    name: str
    closed_at: float


def close(db: Database, rater: Rater, pool: str, name: str = "") -> Season:
    """Keep the pool's list as it stands, and start every version again as if newly submitted."""
    listed = db.execute(LISTED, {"pool": pool}).fetchall()
    if not listed:
        raise InputError(f"no rated match has been played this season in {pool}, so it stays open")
    number, end = len(closed(db, pool)) + 1, rating_log.last_seq(db, pool)
    name = check_name(name, "season name") if name.strip() else f"Season {number}"
    if any(name_key(old.name) == name_key(name) for old in closed(db, pool)):
        raise InputError(f"{pool} has a season named {quote(name)} already; give another name")
    season = Season(number, name, time.time())
    row = {"pool": pool, "number": number, "name": name, "closed_at": season.closed_at}
    insert(db, "seasons", [row | {"log_seq": end}])
    kept = [{"log_seq": end, "version_id": v, "away": a, "seen_at": s} for v, a, s in listed]
    insert(db, "season_versions", kept)
    rating_log.append(db, rater, pool, SeasonClosed(), season.closed_at)
    audit_log.record(db, "close-season", f"{pool}: {name}")
    return season


def closed(db: Database, pool: str) -> list[Season]:
    """Oldest first. The season under way has the next number."""
    sql = "select number, name, closed_at from seasons where pool = ? order by number"
    return [Season(*row) for row in db.execute(sql, [pool])]


def final_leaderboard(db: Database, pool: str, number: int) -> list[Row]:
    """A closed season's list. It is read from the rating history, so a rebuild corrects it."""
    ends = dict(db.execute("select number, log_seq from seasons where pool = ?", [pool]))
    if number not in ends:
        choice = f"the last to close was {len(ends)}" if ends else "none has closed yet"
        raise Refusal(Reason.NOT_FOUND, f"{pool} has no closed season {number}; {choice}")
    listed = "select version_id, away, seen_at from season_versions where log_seq = :seq"
    return rows_at(db, pool, ends[number], listed)
