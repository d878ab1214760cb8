"""The pages of a pool's leaderboard and of one bot, the same for a server and a static site."""

from arena.queries import matches
from arena.queries.bots import profile
from arena.queries.lookups import slug
from arena.queries.paging import Pager
from arena.queries.rankings import Board
from arena.queries.reader import Reader
from arena.settings.config import Config
from arena.storage.accounts.registry import Version
from arena.storage.ratings import seasons
from arena.storage.ratings.leaderboard import TREND_MATCHES
from arena.v1.site_pb2 import GetPresenceResponse
from arena.web.results.charts import Axis, RatingChart
from arena.web.site import Page

PAGE_SIZE = 100
RECENT_SHOWN = 10
_NEWCOMERS_NAMED = 40


def board_page(
    board: Board, config: Config, presence: GetPresenceResponse | None, number: int | None = None
) -> Page:
    """Page `number` of the list, or all of it. With no `presence`, it is not live."""
    rows = board.rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE] if number else board.rows
    online = frozenset(presence.online if presence else ())
    newcomers = sorted(online - {row.bot for row in board.rows})
    context = {
        "pools": config.all_pools,
        "board": board,
        "rows": rows,
        "number": number or 1,
        "more": bool(number and board.rows[number * PAGE_SIZE :]),
        "axis": Axis.covering([r.mu + side * r.sigma for r in rows for side in (-3, 3)]),
        "presence": presence,
        "online": online,
        "newcomers": newcomers[:_NEWCOMERS_NAMED],
        "unnamed": len(newcomers[_NEWCOMERS_NAMED:]),
        "trend_matches": TREND_MATCHES,
    }
    past = f"/seasons/{board.season.number}" if board.season else ""
    return Page(f"leaderboard/{board.pool.name}{past}", "leaderboard.html", context)


def bot_page(
    reader: Reader, board: Board, bot: Version, presence: GetPresenceResponse | None
) -> Page:
    """With None for `presence`, the page is not live."""
    about = profile(reader, bot, board.rows)
    recent, _ = matches.page(reader, Pager(RECENT_SHOWN), matches.of_bot(reader, bot))
    closed = seasons.closed(reader.db, bot.pool)
    context = {
        "pool": board.pool,
        "rated": {row.bot for row in board.rows},
        "about": about,
        "chart": RatingChart.of(about.history, [season.closed_at for season in closed]),
        "recent": recent,
        "presence": presence,
    }
    return Page(f"bots/{board.pool.name}/{slug(about.bot)}", "bot.html", context)
