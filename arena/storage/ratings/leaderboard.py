"""A pool's bots in order."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlite_utils import Database

from arena.competition.ratings.ranking import Ranked, rank
from arena.competition.ratings.rater import Rating
from arena.storage.ratings import rating_log
from arena.storage.rows import LAST_SEQ

TREND_MATCHES = 20

LISTED = """
    select b.version_id, coalesce(p.away, 0) as away, iif(p.away, p.seen_at, null) as seen_at
    from bots b join owners o on o.id = b.owner_id left join presence p on p.bot_id = b.id
    where b.pool = :pool and b.state != 'retired' and not o.banned and exists (
        select 1 from versions e join ratings r on r.version_id = e.id
        where e.bot_id = b.id and r.matches > 0
    )"""
"""The current version of each bot that has played a rated match this season."""


@dataclass(frozen=True, slots=True)
class Row:
    """One line of a leaderboard. `Row` in rankings.proto describes the fields."""

    rank: int
    bot: str
    rating: float
    mu: float
    sigma: float
    matches: int
    rank_low: int
    rank_high: int
    provisional: bool
    version: int = 1
    trend: float | None = None
    away: bool = False
    seen_at: float | None = None

    @classmethod
    def of(cls, ranked: Ranked[str], **more: Any) -> "Row":
        """`more` is any of the fields from `version` on."""
        rating = ranked.rating
        return cls(
            rank=ranked.rank,
            bot=ranked.key,
            rating=rating.value,
            mu=rating.mu,
            sigma=rating.sigma,
            matches=rating.matches,
            rank_low=ranked.rank_low,
            rank_high=ranked.rank_high,
            provisional=rating.provisional,
            **more,
        )


def leaderboard(db: Database, pool: str) -> list[Row]:
    """This season's list, best first. Bots that are away come last, and take no place from others.

    The rank of one that is away is where it would stand if all came back.
    """
    return rows_at(db, pool, None, LISTED)


def rows_at(db: Database, pool: str, seq: int | None, listed: str) -> list[Row]:
    """The list after a log entry, or now. `listed` is a query with the columns of `LISTED`."""
    earlier = """from rating_history
        where edition = h.edition and version_id = h.version_id and log_seq <= h.log_seq"""
    with db.atomic():  # one snapshot, or a rebuild could be swapped in between the two queries
        found = db.execute(
            f"""select b.name, h.mu, h.sigma, h.matches, v.number,
                iif(h.matches < {TREND_MATCHES}, null, h.mu - (
                    select mu {earlier} order by log_seq desc limit 1 offset {TREND_MATCHES}
                )),
                l.away, l.seen_at
            from ({listed}) l
            cross join versions v on v.id = l.version_id
            cross join bots b on b.id = v.bot_id
            cross join rating_history h on h.edition = :edition and h.version_id = v.id
                and h.log_seq = (
                    select max(log_seq) from rating_history
                    where edition = :edition and version_id = v.id and log_seq <= :seq
                )
            order by b.id""",
            {"pool": pool, "edition": rating_log.live_edition(db, pool), "seq": seq or LAST_SEQ},
        ).fetchall()
    return in_order(found)


def among(rows: Iterable[Row], bots: Container[str]) -> list[Row]:
    """The list that these bots would make by themselves."""
    return in_order(
        (r.bot, r.mu, r.sigma, r.matches, r.version, r.trend, r.away, r.seen_at)
        for r in rows
        if r.bot in bots
    )


def in_order(found: Iterable[Sequence[Any]]) -> list[Row]:
    everyone, more = {}, {}
    for name, mu, sigma, matches, number, trend, away, seen_at in found:
        everyone[name] = Rating(mu, sigma, matches, drift=0.0)
        more[name] = {"version": number, "trend": trend, "away": bool(away), "seen_at": seen_at}
    here = {name: rating for name, rating in everyone.items() if not more[name]["away"]}
    ranked = rank(here)
    if len(here) < len(everyone):
        ranked += [row for row in rank(everyone) if row.key not in here]
    return [Row.of(row, **more[row.key]) for row in ranked]
