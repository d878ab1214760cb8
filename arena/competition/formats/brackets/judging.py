"""Who goes on from one table of a bracket, or who must first play off."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.competition.formats.tiers import (
    PLAY_OFF_LIMIT,
    Tier,
    by_result,
    order_by_lot,
    split,
    tier_across,
)
from arena.competition.formats.tournament import Fixture, Tournament


@dataclass(frozen=True)
class KnockoutTable:
    """A table of the bracket, and how it stands."""

    fixtures: tuple[Fixture, ...] = ()
    """The match or the bye, then its play-offs. Empty until it is seated."""
    tiers: tuple[Tier, ...] = ()
    """Its bots, best first, with level ones together. Empty until the table is settled."""
    ranked: tuple[str, ...] = ()
    """The same in one row, with those that go on first."""
    through: tuple[str, ...] = ()
    """Those that go on, or that win the final."""
    by_lot: bool = False
    level: Tier = ()
    """Those that need a play-off that has not been created yet."""


def judge_knockout(
    tournament: Tournament, fixtures: tuple[Fixture, ...], places: int, seated: Sequence[str] | None
) -> KnockoutTable:
    """`seated` is who sits at the next table so far, or None for the final.

    Until that table is seated, a bot that withdraws gives its place to the next best.
    """
    match, onward = fixtures[0], seated or ()
    tiers = split(match.bots, lambda bot: bot in tournament.withdrawn and bot not in onward)
    gave_up = set(tournament.withdrawn)
    for fixture in fixtures:
        if result := tournament.results.get(fixture.key):
            tiers = [part for tier in tiers for part in by_result(tier, result)]
            gave_up.update(set(fixture.bots) - set(result.finishers))
    level = tier_across(tiers, places)
    if not onward and not gave_up.issuperset(level) and len(fixtures) <= PLAY_OFF_LIMIT:
        return KnockoutTable(fixtures, level=level)
    if seated is None:
        through, by_lot = [bot for bot in tiers[0] if bot not in gave_up], False
    else:
        lots = order_by_lot(tiers, tournament.plan, match.key)
        through = [bot for bot in lots if bot in seated] or lots[:places]
        by_lot = len(set(level) - tournament.withdrawn) > 1
    ranked = sorted((bot for tier in tiers for bot in tier), key=lambda bot: bot not in through)
    return KnockoutTable(fixtures, tuple(tiers), tuple(ranked), tuple(through), by_lot)


def judge_double(
    tournament: Tournament, fixtures: tuple[Fixture, ...], places: int
) -> KnockoutTable:
    """Its losers may be playing already, so no later withdrawal may change its order."""
    match = fixtures[0]
    tiers, gave_up = [match.bots], set[str]()
    for fixture in fixtures:
        if result := tournament.results.get(fixture.key):
            tiers = [part for tier in tiers for part in by_result(tier, result)]
            gave_up.update(set(fixture.bots) - set(result.finishers))
        elif not fixture.is_bye:
            left = tournament.withdrawn.intersection(fixture.bots)
            tiers = [part for tier in tiers for part in split(tier, left.__contains__)]
            gave_up.update(left)
    level = tier_across(tiers, places)
    if not gave_up.issuperset(level) and len(fixtures) <= PLAY_OFF_LIMIT:
        return KnockoutTable(fixtures, level=level)
    ranked = tuple(order_by_lot(tiers, tournament.plan, match.key))
    return KnockoutTable(fixtures, tuple(tiers), ranked, ranked[:places], by_lot=bool(level))
