"""The list of finished matches."""

from collections.abc import Sequence

from arena.settings.config import Config
from arena.storage.accounts.registry import Version
from arena.storage.matches.match_lists import MatchSummary
from arena.web.site import Page

PAGE_SIZE = 50


def history_page(
    config: Config,
    matches: Sequence[MatchSummary],
    older: str | None = None,
    pool: str | None = None,
    bot: Version | None = None,
    first: bool = True,
) -> Page:
    """`older` is the query of the next page."""
    context = {"pools": config.all_pools, "matches": matches, "older": older}
    return Page("matches", "history.html", context | {"pool": pool, "bot": bot, "first": first})
