"""One bot: its rating over time, its rivals, its recent matches and its conduct."""

from arena.queries import matches
from arena.queries.bots import profile
from arena.queries.lookups import slug
from arena.queries.paging import Pager
from arena.queries.rankings import Board
from arena.queries.reader import Reader
from arena.storage.accounts.registry import Version
from arena.storage.ratings import seasons
from arena.v1.site_pb2 import GetPresenceResponse
from arena.web.results.charts import RatingChart
from arena.web.site import Page

RECENT_SHOWN = 10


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
