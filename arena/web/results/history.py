"""The list of finished matches, and its filters."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from urllib.parse import urlencode

from arena.queries import bots, matches, tournaments
from arena.queries.lookups import find_bots
from arena.queries.matches import MatchFilter
from arena.queries.paging import LARGEST_PAGE, Pager
from arena.queries.reader import Reader
from arena.storage.accounts.registry import Version
from arena.storage.matches.match_lists import MatchOutcome, MatchSummary
from arena.web.site import Page

PAGE_SIZE = 50
_NAMES_OFFERED = 500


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
        pager = Pager(PAGE_SIZE, before if after is None else after)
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
