"""A pool's bots in order."""

from dataclasses import dataclass

from sqlite_utils import Database

from arena.competition.ranking import Ranked, rank
from arena.competition.ratings import Rating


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
    version: int

    @classmethod
    def of(cls, ranked: Ranked[str], version: int = 1) -> "Row":
        rating = ranked.rating
        return cls(
            *(ranked.rank, ranked.key, rating.value, rating.mu, rating.sigma, rating.matches),
            *(ranked.rank_low, ranked.rank_high, rating.provisional, version),
        )


def leaderboard(db: Database, pool: str) -> list[Row]:
    """The newest version of each bot that has played a rated match, best first."""
    found = db.execute(
        """select b.name, v.number, r.mu, r.sigma, r.matches, r.drift
        from bots b
        join owners o on o.id = b.owner_id
        join versions v on v.id = b.version_id
        join ratings r on r.version_id = v.id
        where b.pool = ? and b.state != 'retired' and not o.banned and exists (
            select 1 from versions e join ratings p on p.version_id = e.id
            where e.bot_id = b.id and p.matches > 0
        )
        order by b.id""",
        [pool],
    ).fetchall()
    numbers = {name: number for name, number, *_ in found}
    ranked = rank({name: Rating(*rating) for name, _, *rating in found})
    return [Row.of(row, numbers[row.key]) for row in ranked]


def pool_names(db: Database) -> list[str]:
    """The pools that any bot has been entered in."""
    return [pool for (pool,) in db.execute("select distinct pool from bots order by pool")]
