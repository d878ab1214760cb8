"""A pool's leaderboard, now or at the close of a season."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlite_utils import Database

from arena.settings.config import Config, Pool
from arena.storage.accounts import registry
from arena.storage.ratings import seasons
from arena.storage.ratings.leaderboard import TREND_MATCHES, Row, leaderboard
from arena.storage.ratings.seasons import Season
from arena.v1.site_pb2 import GetPresenceResponse
from arena.web.results.charts import Axis
from arena.web.site import Page

PAGE_SIZE = 100
_NEWCOMERS_NAMED = 40


@dataclass(frozen=True)
class Board:
    pool: Pool
    rows: list[Row]
    closed: Sequence[Season]
    season: Season | None
    """None for the one under way."""

    @classmethod
    def read(cls, db: Database, pool: Pool, season: int | None = None) -> "Board":
        closed = seasons.closed(db, pool.name)
        if season is None:
            return cls(pool, leaderboard(db, pool.name), closed, None)
        return cls(
            pool, seasons.final_leaderboard(db, pool.name, season), closed, closed[season - 1]
        )

    def page(
        self, config: Config, presence: GetPresenceResponse | None, number: int | None = None
    ) -> Page:
        """Page `number` of the list, or all of it. With no `presence`, it is not live."""
        rows = self.rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE] if number else self.rows
        online = frozenset(presence.online if presence else ())
        newcomers = sorted(online - {row.bot for row in self.rows})
        context = {
            "pools": config.all_pools,
            "board": self,
            "rows": rows,
            "number": number or 1,
            "more": bool(number and self.rows[number * PAGE_SIZE :]),
            "axis": Axis.covering([r.mu + side * r.sigma for r in rows for side in (-3, 3)]),
            "presence": presence,
            "online": online,
            "newcomers": newcomers[:_NEWCOMERS_NAMED],
            "unnamed": len(newcomers[_NEWCOMERS_NAMED:]),
            "trend_matches": TREND_MATCHES,
        }
        past = f"/seasons/{self.season.number}" if self.season else ""
        return Page(f"leaderboard/{self.pool.name}{past}", "leaderboard.html", context)


def busiest_pool(db: Database, config: Config) -> Pool:
    """The pool that the start page shows: the one with most bots, house bots aside."""
    entered = registry.entered_by_pool(db)
    return max(config.all_pools.values(), key=lambda pool: entered.get(pool.name, 0))
