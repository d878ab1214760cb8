"""One bot: its rating over time, its rivals, its recent matches and its conduct."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlite_utils import Database

from arena.storage.accounts.registry import BotKind, BotState, Version
from arena.storage.matches import head_to_head
from arena.storage.matches.bot_stats import BotStats, conduct
from arena.storage.matches.head_to_head import HeadToHead
from arena.storage.matches.match_lists import MatchSummary
from arena.storage.ratings.history import History, bot_history
from arena.storage.ratings.leaderboard import Row
from arena.v1.site_pb2 import GetPresenceResponse
from arena.web.results.charts import RatingChart
from arena.web.results.leaderboard import Board
from arena.web.site import Page, slug

RIVALS = 20
RECENT_SHOWN = 10


@dataclass(frozen=True)
class Profile:
    """What is shown of a bot. It is built field by field, so it holds no token and no endpoint."""

    bot: str
    pool: str
    version: int
    kind: BotKind
    state: BotState
    description: str
    passed_trial: bool
    owner: str | None
    """Only for an organiser."""
    row: Row | None
    history: list[History]
    rivals: list[HeadToHead]
    conduct: BotStats


def profile(db: Database, bot: Version, rows: Sequence[Row], organiser: bool) -> Profile:
    """`rows` is the leaderboard of its pool."""
    return Profile(
        *(bot.bot, bot.pool, bot.number, bot.kind, bot.state),
        "" if bot.owner.banned and not organiser else bot.description,
        bot.passed_trial,
        bot.owner.name if organiser and bot.kind is BotKind.SUBMITTED else None,
        next((row for row in rows if row.bot == bot.bot), None),
        bot_history(db, bot),
        head_to_head.rivals(db, bot, RIVALS, organiser),
        conduct(db, bot.bot_id, organiser),
    )


def bot_page(
    board: Board,
    about: Profile,
    recent: Sequence[MatchSummary],
    presence: GetPresenceResponse | None,
) -> Page:
    """With None for `presence`, the page is not live."""
    context = {
        "pool": board.pool,
        "rated": {row.bot for row in board.rows},
        "about": about,
        "chart": RatingChart.of(about.history),
        "recent": recent,
        "presence": presence,
    }
    return Page(f"bots/{board.pool.name}/{slug(about.bot)}", "bot.html", context)
