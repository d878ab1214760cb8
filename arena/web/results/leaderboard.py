"""A pool's leaderboard."""

from collections.abc import Sequence

from sqlite_utils import Database

from arena.server.config import Config, Pool
from arena.storage import accounts
from arena.storage.leaderboard import Row
from arena.v1.site_pb2 import GetPresenceResponse
from arena.web.results.charts import Axis
from arena.web.site import Page


def busiest_pool(db: Database, config: Config) -> Pool:
    """The pool that the start page shows: the one with most bots, house bots aside."""
    entered = accounts.entered_by_pool(db)
    return max(config.all_pools.values(), key=lambda pool: entered.get(pool.name, 0))


def leaderboard_page(
    config: Config, pool: Pool, rows: Sequence[Row], presence: GetPresenceResponse | None
) -> Page:
    """With no `presence`, the page is not live."""
    axis = Axis.covering([r.mu + side * r.sigma for r in rows for side in (-3, 3)])
    context = {
        "pools": config.all_pools,
        "pool": pool,
        "rows": rows,
        "axis": axis,
        "presence": presence,
        "online": frozenset(presence.online if presence else ()),
    }
    return Page(f"leaderboard/{pool.name}", "leaderboard.html", context)
