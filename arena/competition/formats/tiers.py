"""Bots in order, with level ones together in a tier, and the ties that need a play-off."""

from collections.abc import Callable, Sequence
from itertools import groupby
from math import inf

from arena.competition.formats.plan import Plan
from arena.competition.formats.tournament import Result

PLAY_OFF_LIMIT = 3

Tier = tuple[str, ...]


def split(tier: Sequence[str], key: Callable[[str], float]) -> list[Tier]:
    """Lowest key first."""
    return [tuple(part) for _, part in groupby(sorted(tier, key=key), key)]


def by_result(tier: Tier, result: Result) -> list[Tier]:
    """Split by a match's places, if all of them were in it."""
    if not all(bot in result.outcomes for bot in tier):
        return [tier]
    return split(tier, lambda bot: result.outcomes[bot].place if bot in result.finishers else inf)


def tier_across(tiers: Sequence[Tier], places: int) -> Tier:
    """The level bots of which some but not all fit in the first so many places."""
    for tier in tiers:
        if 0 < places < len(tier):
            return tier
        places -= len(tier)
    return ()


def order_by_lot(tiers: Sequence[Tier], plan: Plan, about: str) -> list[str]:
    """The bots in one row, with a lot to order each tier."""
    return [bot for tier in tiers for bot in sorted(tier, key=lambda bot: plan.lot(about, bot))]
