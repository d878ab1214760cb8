"""A tournament's size, schedule and precision, before anything is played."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby
from math import comb, sqrt

from arena.competition.formats import knockout, swiss
from arena.competition.formats.plan import Competitor, Format, Plan
from arena.competition.formats.progress import next_fixtures
from arena.competition.formats.tally import Z_90
from arena.competition.formats.tournament import Fixture, Tournament


@dataclass(frozen=True)
class RoundPreview:
    number: int
    matches: int
    deals: int
    short_tables: int = 0
    byes: int = 0


@dataclass(frozen=True)
class Preview:
    """The figures leave out play-offs, withdrawals and late entrants."""

    matches: int
    deals: int
    rounds: tuple[RoundPreview, ...]
    fixtures: tuple[Fixture, ...]
    """Those that don't hang on results: all of them, or a Swiss's or knockout's first round."""
    deals_each: int
    """The deals that a typical entrant plays; in a knockout, those of one match."""
    margin: float
    """How far luck moves a score (0 to 1) either way, at 90%, among bots of like strength."""
    meetings: tuple[int, int] | None
    """In a round robin, the fewest and the most times that two entrants meet."""


def preview(plan: Plan, entrants: Sequence[Competitor]) -> Preview:
    """What the tournament will be with these entrants. Raises `InputError` if it cannot start."""
    tournament = Tournament(plan, tuple(entrants))
    fixtures = next_fixtures(tournament)
    rounds = [_outline(plan, n, list(found)) for n, found in groupby(fixtures, lambda f: f.round)]
    bots = len(tournament.active)
    seats = max(len(fixture.bots) for fixture in fixtures)
    scored = 1 if plan.format == Format.GAUNTLET else seats
    deals_each = sum(f.deals * min(len(f.bots), scored) for f in fixtures) / bots
    if plan.format == Format.SWISS:
        rounds = [replace(rounds[0], number=n + 1) for n in range(swiss.rounds(tournament))]
        deals_each *= len(rounds)
    elif plan.format == Format.KNOCKOUT:
        shape = knockout.shape_of(tournament)
        for n in range(2, shape.rounds + 1):
            rounds.append(RoundPreview(n, shape.tables_in(n), shape.tables_in(n) * plan.deals))
        deals_each = plan.deals
    # The variance of one deal's share when every order is as likely. Ties only lower it.
    variance = (seats + 1) / (12 * (seats - 1))
    return Preview(
        matches=sum(outline.matches for outline in rounds),
        deals=sum(outline.deals for outline in rounds),
        rounds=tuple(rounds),
        fixtures=tuple(fixtures),
        deals_each=round(deals_each),
        margin=min(0.5, Z_90 * sqrt(variance / deals_each)),
        meetings=_meetings(fixtures, bots) if plan.format == Format.ROUND_ROBIN else None,
    )


def _outline(plan: Plan, number: int, fixtures: Sequence[Fixture]) -> RoundPreview:
    matches = [fixture for fixture in fixtures if not fixture.is_bye]
    return RoundPreview(
        number,
        matches=len(matches),
        deals=sum(match.deals for match in matches),
        short_tables=sum(len(match.bots) < plan.seats for match in matches),
        byes=sum(len(fixture.bots) for fixture in fixtures if fixture.is_bye),
    )


def _meetings(fixtures: Sequence[Fixture], bots: int) -> tuple[int, int]:
    met = Counter(pair for f in fixtures for pair in combinations(sorted(f.bots), 2)).values()
    return min(met) if len(met) == comb(bots, 2) else 0, max(met)
