"""The rating log, and the ratings and history that are a fold over it."""

import json
from collections.abc import Iterable
from dataclasses import asdict

from sqlite_utils import Database, Migrations

from arena.competition.ledger import Entry, Ledger, MatchPlayed, VersionAdded
from arena.competition.ratings import Rater, Rating
from arena.storage.rows import insert

migrations = Migrations("ratings")


@migrations()
def create_tables(db: Database) -> None:
    db.table("rating_log").create(
        {"seq": int, "pool": str, "at": float, "match_seq": int, "kind": str, "entry": str},
        pk="seq",
        strict=True,
    )
    db.table("rating_log").create_index(["pool", "seq"])
    db.table("ratings").create(
        {
            "version_id": int,
            "mu": float,
            "sigma": float,
            "matches": int,
            "drift": float,
            "changed_at": float,
        },
        pk="version_id",
        strict=True,
    )
    db.execute(
        """create table rating_history (
            version_id integer, log_seq integer, at real, mu real, sigma real,
            primary key (version_id, log_seq)
        ) strict, without rowid"""
    )


def append(
    db: Database, rater: Rater, pool: str, entry: Entry, at: float, match_seq: int | None = None
) -> dict[int, Rating]:
    """Log an entry and apply it, in the caller's transaction. Returns the changed ratings."""
    logged = {"kind": type(entry).__name__, "entry": json.dumps(asdict(entry))}
    seq = insert(db, "rating_log", [{"pool": pool, "at": at, "match_seq": match_seq} | logged])
    changed = Ledger(rater, current(db, _versions_read(db, pool, entry))).apply(entry)
    rows = [{"version_id": v, "changed_at": at} | asdict(new) for v, new in changed.items()]
    insert(db, "ratings", rows, replace=True)
    insert(
        db,
        "rating_history",
        [
            {"version_id": version, "log_seq": seq, "at": at, "mu": new.mu, "sigma": new.sigma}
            for version, new in changed.items()
        ],
    )
    return changed


def current(db: Database, versions: Iterable[int]) -> dict[int, Rating]:
    """The ratings of these versions."""
    rows = db.execute(
        """select version_id, mu, sigma, matches, drift from ratings
        where version_id in (select value from json_each(?))""",
        [json.dumps(list(versions))],
    )
    return {version: Rating(*rating) for version, *rating in rows}


def _versions_read(db: Database, pool: str, entry: Entry) -> Iterable[int]:
    match entry:
        case MatchPlayed():
            return entry.versions
        case VersionAdded():
            return [entry.previous] if entry.previous else []
    sql = "select v.id from versions v join bots b on b.id = v.bot_id where b.pool = ?"
    return [version for (version,) in db.execute(sql, [pool])]
