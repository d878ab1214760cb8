"""A tournament's size, schedule, precision and odds, before anything is played."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby
from math import comb, sqrt
from random import Random

from arena.competition.formats import race, stages, swiss
from arena.competition.formats.plan import (
    Competitor,
    Format,
    Plan,
    Seeding,
    Stage,
    check_match_count,
)
from arena.competition.formats.progress import next_fixtures
from arena.competition.formats.race import luck_variance
from arena.competition.formats.seeding import deal_out, even_sizes
from arena.competition.formats.tally import Z_90
from arena.competition.formats.tournament import Fixture, Tournament
from arena.competition.formats.wiring import At, first_tables, wiring
from engine.errors import InputError
from engine.text import quote

TYPICAL_SPREAD = 0.05
"""The standard deviation of the bots' true scores in a typical field."""
_SEASONS = (60, 1_000)
_BOT_SEASONS = 16_000
"""A larger field gets fewer seasons, between the two numbers above."""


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


def chance_of_best(plan: Plan, bots: int) -> float:
    """How often it crowns the best of a typical field that `preview` accepts, drawn by lot."""
    model = _Model(Random(0))
    seasons = min(max(_SEASONS[0], _BOT_SEASONS // bots), _SEASONS[1])
    return sum(model.crowns_best(plan, bots) for _ in range(seasons)) / seasons


class _Model:
    """Each format with its own brackets and laps, in which a score is strength plus normal luck.

    The formats themselves are too slow to play hundreds of times for a preview.
    """

    def __init__(self, random: Random) -> None:
        self._random = random
        self._strength: Mapping[str, float] = {}
        self._deals_each: dict[tuple[Plan, int], int] = {}

    def crowns_best(self, plan: Plan, bots: int) -> bool:
        self._strength = {f"#{n}": self._random.gauss(0, TYPICAL_SPREAD) for n in range(bots)}
        field = list(self._strength)
        best = max(field, key=self._strength.__getitem__)
        if not plan.stages:
            return self._play(plan, field)[0] == best
        for stage in plan.stages:
            if stage.plan.seeding is not Seeding.PREVIOUS:
                self._random.shuffle(field)
            groups = deal_out(field, [even_sizes(len(field), stage.groups)[::-1]])
            orders = [self._play(stage.plan, group)[: stage.advance or 1] for group in groups]
            field = [own[i] for i in range(stage.advance or 1) for own in orders if i < len(own)]
        return field[0] == best

    def _play(self, plan: Plan, field: Sequence[str]) -> list[str]:
        """The field, best first."""
        if plan.format.has_bracket:
            return self._bracket(plan, field)
        if plan.format is Format.RACE:
            return self._race(plan, field)
        if (plan, len(field)) not in self._deals_each:
            entrants = [Competitor(f"#{n}") for n in range(len(field))]
            self._deals_each[plan, len(field)] = preview(plan, entrants).deals_each
        deals = self._deals_each[plan, len(field)]
        if plan.format is Format.GAUNTLET:
            return self._order(
                field, luck_variance(min(plan.seats, len(plan.opponents) + 1)) / deals
            )
        return self._order(field, _variance(plan.seats, len(field)) / deals)

    def _order(self, bots: Sequence[str], variance: float) -> list[str]:
        luck = sqrt(variance)
        return sorted(bots, key=lambda bot: -self._random.gauss(self._strength[bot], luck))

    def _match(self, plan: Plan, bots: Sequence[str]) -> list[str]:
        size = max(2, len(bots))
        return self._order(bots, _variance(size, size) / plan.deals_at(plan.table_for(size)))

    def _bracket(self, plan: Plan, field: Sequence[str]) -> list[str]:
        first = first_tables(plan, field)
        ranked: dict[At, list[str]] = {}
        for node in wiring(plan, [len(table) for table in first]):
            bots = [ranked[at][position] for at, position in node.sources]
            ranked[node.at] = self._match(plan, bots or first[node.at[1] - 1])
        tables = [*reversed(ranked.values())]
        if plan.format is Format.DOUBLE_ELIMINATION and tables[0][0] != bots[0]:
            tables.insert(0, self._match(plan, [tables[0][0], bots[0]]))
        return list(dict.fromkeys(bot for table in tables for bot in table))

    def _race(self, plan: Plan, field: Sequence[str]) -> list[str]:
        totals, deals = dict.fromkeys(field, 0.0), dict.fromkeys(field, 0)
        variance = luck_variance(min(plan.seats, len(field)))
        order, most = list(field), race.max_deals(plan, len(field))
        bots, rounds, spent = len(field), 1, 0
        while rounds:
            spent += rounds * race.round_deals(plan, bots)
            more, luck = rounds * plan.deals, _variance(plan.seats, bots)
            for bot in order[:bots]:
                totals[bot] += self._random.gauss(self._strength[bot] * more, sqrt(luck * more))
                deals[bot] += more
            scores = {bot: totals[bot] / deals[bot] for bot in field}
            leader = max(field, key=scores.__getitem__)
            behind = {
                bot: race.standard_errors(
                    plan, scores[leader] - score, variance, len(field), (deals[leader], deals[bot])
                )
                for bot, score in scores.items()
            }
            order.sort(key=behind.__getitem__)
            bots, rounds = race.next_lap(plan, [behind[bot] for bot in order], spent, most)
        return sorted(field, key=lambda bot: -scores[bot])


def _variance(seats: int, bots: int) -> float:
    """Of one deal's luck, on the scale of strength. One bot's gain is its rivals' loss."""
    return luck_variance(min(seats, bots)) * (bots - 1) / bots
