"""How each version's rating has moved."""

import json
from dataclasses import dataclass

from sqlite_utils import Database

from arena.storage.accounts import registry
from arena.storage.accounts.registry import Version
from arena.storage.ratings import rating_log
from engine import InputError

POINTS = 200
POINT_LIMIT = 1000
VERSIONS = 20
"""A bot's history shows its newest versions, up to this many. Any other can be asked for."""

_OWN = "from rating_history where edition = :edition and version_id = :version"
_POINT = "select at, mu - 3 * sigma, mu, sigma, matches"


@dataclass(frozen=True, slots=True)
class Point:
    """`RatingPoint` in rankings.proto describes the fields."""

    at: float
    rating: float
    mu: float
    sigma: float
    matches: int


@dataclass(frozen=True, slots=True)
class History:
    version: int
    points: list[Point]


def bot_history(
    db: Database, bot: Version, number: int | None = None, most: int = POINTS
) -> list[History]:
    """The history of a bot's versions, oldest first, or only of the one with that number."""
    newest = db.table("versions").count_where("bot_id = ?", [bot.bot_id])
    if number is not None and not 1 <= number <= newest:
        raise InputError(f"there is no version {number}; the newest is {newest}")
    first, last = (number, number) if number else (newest - VERSIONS + 1, newest)
    where = "v.bot_id = ? and (v.number between ? and ? or v.number = ?)"
    versions = registry.versions_where(db, where, bot.bot_id, first, last, number or bot.number)
    found = [History(version.number, version_history(db, version, most)) for version in versions]
    return [history for history in found if history.points or number]


def was_ever_rated(db: Database, bot: Version) -> bool:
    """Whether any version of a bot has played a rated match, in any season."""
    sql = """select 1 from versions v cross join rating_history h
        on h.edition = ? and h.version_id = v.id where v.bot_id = ? and h.matches > 0 limit 1"""
    return bool(db.execute(sql, [rating_log.live_edition(db, bot.pool), bot.bot_id]).fetchone())


def version_history(db: Database, version: Version, most: int = POINTS) -> list[Point]:
    """At most `most` points, oldest first, with the first and the last. Each is found by key."""
    if not 2 <= most <= POINT_LIMIT:
        raise InputError(f"a history has 2 to {POINT_LIMIT:,} points, not {most:,}")
    own = {"edition": rating_log.live_edition(db, version.pool), "version": version.id}
    sql = f"{_POINT} {_OWN} order by log_seq limit :limit"
    rows = db.execute(sql, own | {"limit": most + 1}).fetchall()
    if len(rows) > most:
        sql = f"select (select min(log_seq) {_OWN}), (select max(log_seq) {_OWN})"
        first, last = db.execute(sql, own).fetchone()
        marks = [first + (last - first) * step // (most - 1) for step in range(most)]
        rows = db.execute(
            f"""{_POINT} {_OWN} and log_seq in (
                select (select max(log_seq) {_OWN} and log_seq <= value) from json_each(:marks)
            ) order by log_seq""",
            own | {"marks": json.dumps(marks)},
        ).fetchall()
    return [Point(*row) for row in rows]
