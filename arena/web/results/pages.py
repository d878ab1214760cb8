"""The pages of a leaderboard, a bot and the list of matches, for a server and a static site."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from urllib.parse import urlencode

from arena.queries import bots, matches, tournaments
from arena.queries.boards import PoolBoard, authors
from arena.queries.bots import profile
from arena.queries.lookups import find_bots, slug
from arena.queries.matches import MatchFilter
from arena.queries.messages import as_message
from arena.queries.paging import LARGEST_PAGE, Pager
from arena.queries.reader import Reader
from arena.records.sheets import write_leaderboard
from arena.storage.accounts.registry import Version
from arena.storage.matches.match_lists import MatchOutcome, MatchSummary
from arena.storage.ratings import seasons
from arena.storage.ratings.leaderboard import TREND_MATCHES
from arena.v1.rankings_pb2 import GetLeaderboardResponse
from arena.v1.site_pb2 import GetPresenceResponse
from arena.web.results.charts import Axis, RatingChart
from arena.web.site import Page

PAGE_SIZE = 100
RECENT_SHOWN = 10
_NEWCOMERS_NAMED = 40
MATCHES_A_PAGE = 50
_NAMES_OFFERED = 500


def board_page(
    reader: Reader,
    board: PoolBoard,
    presence: GetPresenceResponse | None,
    number: int | None = None,
) -> Page:
    """Page `number` of the list, or all of it. With no `presence`, it is not live."""
    rows = board.rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE] if number else board.rows
    online = frozenset(presence.online if presence else ())
    listed = online & board.division.bots if board.division else online
    newcomers = sorted(listed - {row.bot for row in board.rows})
    asked = {
        "pool": board.pool.name,
        "season": board.season and board.season.number,
        "snapshot": board.snapshot and board.snapshot.name,
        "division": board.division and board.division.slug,
    }
    context = {
        "pools": reader.config.all_pools,
        "board": board,
        "authors": board.snapshot and authors(reader, replace(board, rows=rows)),
        "path_with": lambda **other: _path_of(replace(board, **other)),
        "sheet_query": urlencode({key: value for key, value in asked.items() if value}),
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
    return Page(_path_of(board), "leaderboard.html", context)


def board_sheet(reader: Reader, board: PoolBoard) -> str:
    sheet, people = io.StringIO(), authors(reader, board)
    write_leaderboard(sheet, as_message(GetLeaderboardResponse, board, authors=people))
    return sheet.getvalue()


def _path_of(board: PoolBoard) -> str:
    season = f"/seasons/{board.season.number}" if board.season else ""
    snapshot = f"/snapshots/{slug(board.snapshot.name)}" if board.snapshot else ""
    division = f"/divisions/{board.division.slug}" if board.division else ""
    return f"leaderboard/{board.pool.name}{season}{snapshot}{division}"


def bot_page(
    reader: Reader, board: PoolBoard, bot: Version, presence: GetPresenceResponse | None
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


@dataclass(frozen=True)
class MatchList:
    """One page of it. `next_key` continues the list in the same direction."""

    matches: Sequence[MatchSummary] = ()
    wanted: MatchFilter = field(default_factory=MatchFilter)
    named: Sequence[Version] = ()
    """The bot that it is about, in each pool that has one of its name."""
    oldest_first: bool = False
    is_first: bool = True
    next_key: str = ""

    @classmethod
    def read(
        cls, reader: Reader, wanted: MatchFilter, before: int | None, after: int | None
    ) -> "MatchList":
        """With `after`, it goes from the oldest on."""
        selection = wanted.select(reader)
        named = find_bots(reader, wanted.pool, wanted.bot) if wanted.bot else []
        pager = Pager(MATCHES_A_PAGE, before if after is None else after)
        found, key = matches.page(reader, pager, selection, newest_first=after is None)
        wanted = replace(wanted, pool=selection.pool or "")
        return cls(found, wanted, named, after is not None, not (before or after), key)

    @property
    def is_filtered(self) -> bool:
        return replace(self.wanted, pool="") != MatchFilter()

    def query(self, **changed: object) -> str:
        """The filters as the end of an address, with some keys changed or added."""
        given = {k: v for k, v in (asdict(self.wanted) | changed).items() if v != ""}
        return f"?{urlencode(given)}" if given else ""

    def page(self, reader: Reader, left_out: int = 0) -> Page:
        """`left_out` counts the matches that a static site has no page for."""
        pools = reader.config.all_pools
        shown = [self.wanted.pool] if self.wanted.pool else pools
        names = {name for pool in shown for name in bots.names_in_pool(reader, pool)}
        context = {
            "listed": self,
            "pools": pools,
            "left_out": left_out,
            "outcomes": list(MatchOutcome),
            "bot_names": sorted(names)[:_NAMES_OFFERED],
            "events": tournaments.newest(reader, Pager(LARGEST_PAGE))[0],
        }
        return Page("matches", "history.html", context)
