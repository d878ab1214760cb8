"""A tournament's size, schedule and precision, before anything is played."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby
from math import comb, sqrt

from arena.competition.formats import stages
from arena.competition.formats.brackets.wiring import wiring
from arena.competition.formats.leagues import race, swiss
from arena.competition.formats.leagues.strengths import luck_variance
from arena.competition.formats.plan import Competitor, Format, Plan, Stage, check_match_count
from arena.competition.formats.progress import next_fixtures
from arena.competition.formats.tally import Z_90
from arena.competition.formats.tournament import Fixture, Tournament
from engine.errors import InputError
from engine.text import quote


@dataclass(frozen=True)
class RoundPreview:
    number: int
    matches: int
    deals: int
    short_tables: int = 0
    byes: int = 0
    stage: int = 0
    """From 1 in a tournament in stages, whose groups are added up."""


@dataclass(frozen=True)
class StagePreview:
    name: str
    format: str
    entrants: int
    groups: int
    advance: int
    matches: int
    deals: int


@dataclass(frozen=True)
class Preview:
    """The figures leave out play-offs, a second final, withdrawals and late entrants.

    A race is shown as if no bot stopped, and it used all its deals.
    """

    matches: int
    deals: int
    rounds: tuple[RoundPreview, ...]
    fixtures: tuple[Fixture, ...]
    """Those that don't hang on results: all of them, or the first round."""
    deals_each: int
    """The deals that a typical entrant plays; in a bracket, those of one match.

    With stages, this and `margin` are the first stage's."""
    margin: float
    """How far luck moves a score (0 to 1) either way, at 90%, among bots of like strength."""
    meetings: tuple[int, int] | None
    """In a round robin, the fewest and the most times that two entrants meet."""
    stages: tuple[StagePreview, ...] = ()


def preview(plan: Plan, entrants: Sequence[Competitor]) -> Preview:
    """What the tournament will be with these entrants. Raises `InputError` if it cannot start."""
    tournament = Tournament(plan, tuple(entrants))
    if plan.stages:
        return _of_stages(tournament)
    fixtures = next_fixtures(tournament)
    rounds = [_outline(plan, n, list(found)) for n, found in groupby(fixtures, lambda f: f.round)]
    bots = len(tournament.active)
    seats = max(len(fixture.bots) for fixture in fixtures)
    scored = 1 if plan.format == Format.GAUNTLET else seats
    deals_each = sum(f.deals * min(len(f.bots), scored) for f in fixtures) / bots
    if plan.format == Format.SWISS:
        rounds = [replace(rounds[0], number=n + 1) for n in range(swiss.rounds(tournament))]
        deals_each *= len(rounds)
    elif plan.format == Format.RACE:
        race.check_size(plan, bots)
        count = race.max_deals(plan, bots) // rounds[0].deals
        rounds = [replace(rounds[0], number=n + 1) for n in range(count)]
        deals_each *= count
    elif plan.format.has_bracket:
        rounds += _later_rounds(plan, [len(fixture.bots) for fixture in fixtures])
        deals_each = plan.deals
    return Preview(
        matches=sum(outline.matches for outline in rounds),
        deals=sum(outline.deals for outline in rounds),
        rounds=tuple(rounds),
        fixtures=tuple(fixtures),
        deals_each=round(deals_each),
        margin=min(0.5, Z_90 * sqrt(luck_variance(seats) / deals_each)),
        meetings=_meetings(fixtures, bots) if plan.format == Format.ROUND_ROBIN else None,
    )


def _of_stages(tournament: Tournament) -> Preview:
    """Any of a stage's bots will do to stand for those that go on."""
    field = [entrant for entrant in tournament.entrants if not entrant.withdrawn]
    previews, outlines, rounds = [], [], list[RoundPreview]()
    for number, stage in enumerate(tournament.plan.stages, 1):
        groups = stages.split_field(tournament.plan, number, field)
        try:
            _check_field(stage, len(field), groups)
            own = [preview(group.plan, group.entrants) for group in groups]
        except InputError as error:
            raise InputError(f"stage {quote(stage.name)}: {error}") from None
        previews.append(own)
        rounds += _side_by_side(number, own)
        matches, deals = sum(one.matches for one in own), sum(one.deals for one in own)
        check_match_count(sum(outline.matches for outline in rounds))
        format = stage.plan.format.value
        outlines.append(
            StagePreview(stage.name, format, len(field), len(groups), stage.advance, matches, deals)
        )
        field = [entrant for group in groups for entrant in group.entrants[: stage.advance]]
    typical = min(previews[0], key=lambda one: one.deals_each)
    return Preview(
        matches=sum(outline.matches for outline in outlines),
        deals=sum(outline.deals for outline in outlines),
        rounds=tuple(rounds),
        fixtures=tuple(fixture for one in previews[0] for fixture in one.fixtures),
        deals_each=typical.deals_each,
        margin=typical.margin,
        meetings=None,
        stages=tuple(outlines),
    )


def _check_field(stage: Stage, bots: int, groups: Sequence[Tournament]) -> None:
    if len(groups) < stage.groups:
        needs = stage.groups * stage.plan.format.least_entrants
        raise InputError(f"too few entrants; it needs {needs} and would have {bots}")
    if stage.advance > (largest := max(len(group.entrants) for group in groups)):
        where = "its largest group" if stage.groups > 1 else "it"
        raise InputError(f"advance is {stage.advance}, but {where} would have only {largest} bots")


def _side_by_side(stage: int, groups: Sequence[Preview]) -> list[RoundPreview]:
    every = sorted((r for group in groups for r in group.rounds), key=lambda r: r.number)
    added = []
    for number, same in groupby(every, lambda r: r.number):
        counts = zip(*((r.matches, r.deals, r.short_tables, r.byes) for r in same), strict=True)
        matches, deals, short_tables, byes = map(sum, counts)
        added.append(RoundPreview(number, matches, deals, short_tables, byes, stage))
    return added


def _later_rounds(plan: Plan, first: Sequence[int]) -> list[RoundPreview]:
    nodes = sorted(wiring(plan, first), key=lambda node: node.at)
    rounds = []
    for number, same in groupby(nodes[len(first) :], lambda node: node.at[0]):
        sizes = [node.size for node in same]
        deals = sum(plan.deals_at(plan.table_for(size)) for size in sizes)
        rounds.append(RoundPreview(number, len(sizes), deals, sum(s < plan.seats for s in sizes)))
    return rounds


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
