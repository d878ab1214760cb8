"""Knockout: a tree of tables, drawn once, in which the best of each table go on to the next."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from arena.competition.formats.plan import Plan, Qualified, Seeding
from arena.competition.formats.seeding import (
    deal_out,
    even_sizes,
    in_draw_order,
    in_seed_order,
    origins,
    snake,
)
from arena.competition.formats.tiers import (
    PLAY_OFF_LIMIT,
    by_result,
    order_by_lot,
    split,
    tier_across,
)
from arena.competition.formats.tournament import Fixture, Tournament


@dataclass(frozen=True)
class Shape:
    """The tree. Only its first round has byes and short tables."""

    through: int
    """Bots that go on from each table but the final."""
    feeders: int
    """Tables that feed each later table."""
    rounds: int

    @classmethod
    def of(cls, seats: int, bots: int) -> "Shape":
        through = 1 if seats % 2 else seats // 2
        feeders, rounds = seats // through, 1
        while through * feeders**rounds < bots:
            rounds += 1
        return cls(through, feeders, rounds)

    def is_bye(self, bots: int) -> bool:
        """Whether so many at a table of the first round all go on."""
        return bots <= self.through and self.rounds > 1

    def tables_in(self, round: int) -> int:
        return int(self.feeders ** (self.rounds - round))

    def onward(self, table: int) -> int:
        """The table of the next round that this one feeds."""
        return (table - 1) // self.feeders + 1


@dataclass(frozen=True)
class KnockoutTable:
    """A table of the tree that has been seated, and how it stands."""

    fixtures: tuple[Fixture, ...]
    """The match or the bye, then its play-offs."""
    tiers: tuple[tuple[str, ...], ...] = ()
    """Its bots, best first, with level ones together. Empty until the table is settled."""
    through: tuple[str, ...] = ()
    """Those that go on, or that win the final."""
    by_lot: bool = False
    level: tuple[str, ...] = ()
    """Those that need a play-off that has not been created yet."""


def shape_of(tournament: Tournament) -> Shape:
    starters = sum(len(f.bots) for f in tournament.fixtures if f.round == 1 and not f.play_off)
    return Shape.of(tournament.plan.seats, starters or len(tournament.active))


def tables_of(tournament: Tournament) -> Mapping[tuple[int, int], KnockoutTable]:
    """Every seated table, by round and table number."""
    shape = shape_of(tournament)
    fixtures = defaultdict(list)
    for fixture in sorted(tournament.fixtures, key=lambda f: (f.round, f.table, f.play_off)):
        fixtures[fixture.round, fixture.table].append(fixture)
    tables = {}
    for (round, number), played in fixtures.items():
        onward = fixtures.get((round + 1, shape.onward(number)))
        seated = onward[0].bots if onward else ()
        tables[round, number] = _judge(tournament, shape, tuple(played), seated)
    return tables


def next_fixtures(tournament: Tournament) -> list[Fixture]:
    """A table is seated as soon as those that feed it are settled."""
    shape = shape_of(tournament)
    if not tournament.fixtures:
        return first_round(tournament)
    tables = tables_of(tournament)
    fixtures = []
    arrivals: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    for (round, number), table in tables.items():
        if table.level:
            fixtures.append(tournament.match(round, number, table.level, len(table.fixtures)))
        elif round < shape.rounds:
            arrivals[round + 1, shape.onward(number)] += table.through
    for (round, number), bots in arrivals.items():
        if len(bots) == tournament.plan.seats and (round, number) not in tables:
            fixtures.append(tournament.match(round, number, bots))
    return fixtures


def why_closed(tournament: Tournament) -> str | None:
    return "its bracket is drawn"


def resting_on(tournament: Tournament, disputed: Fixture) -> list[Fixture]:
    """The later play-offs of its table, and every table on the way from it to the final."""
    shape = shape_of(tournament)
    path = {disputed.round: disputed.table}
    for round in range(disputed.round, shape.rounds):
        path[round + 1] = shape.onward(path[round])
    return [
        f
        for f in tournament.fixtures
        if path.get(f.round) == f.table
        and (f.round, f.play_off) > (disputed.round, disputed.play_off)
    ]


def order(tournament: Tournament) -> dict[str, tuple[int, int]]:
    """For each entrant, the rounds that it came through and then its place at the final table."""
    found = {entrant.bot: (0, 0) for entrant in tournament.entrants}
    final = shape_of(tournament).rounds
    for (round, _), table in tables_of(tournament).items():
        for rank, tier in enumerate(table.tiers, 1):
            for bot in tier:
                out = (round - 1, rank if round == final else 1)
                found[bot] = (round, 0) if bot in table.through else out
    return found


def first_round(tournament: Tournament) -> list[Fixture]:
    plan = tournament.plan
    bots = in_draw_order(tournament) if plan.seeding is Seeding.LOT else in_seed_order(tournament)
    shape = Shape.of(plan.seats, len(bots))
    return [
        (tournament.bye if shape.is_bye(len(table)) else tournament.match)(1, number, table)
        for number, table in enumerate(first_tables(plan, bots, origins(tournament)), 1)
    ]


def first_tables(
    plan: Plan, bots: Sequence[str], came: Mapping[str, Qualified]
) -> list[Sequence[str]]:
    """Deal the bots out like cards, so that neighbours in `bots` land far apart."""
    shape = Shape.of(plan.seats, len(bots))
    if plan.seeding is not Seeding.LOT:
        return _seeded(shape, bots, _sizes(shape, plan.seats, len(bots)), came)
    hands = [bots]
    for _ in range(shape.rounds - 1):
        hands = [hand[i :: shape.feeders] for hand in hands for i in range(shape.feeders)]
    return hands


def _sizes(shape: Shape, seats: int, bots: int) -> list[int]:
    """Of the first round's tables, from that of the best seed on. The byes come first."""
    tables = shape.tables_in(1)
    extra = bots - tables * shape.through
    byes = max(0, tables - extra) if shape.rounds > 1 else 0
    # A single bye for two would put the two best seeds in one half.
    if byes == 1 and shape.through > 1 and ceil(extra / (seats - shape.through)) <= tables - 2:
        byes = 2
    return [shape.through] * byes + even_sizes(bots - byes * shape.through, tables - byes)[::-1]


def _seeded(
    shape: Shape, seeds: Sequence[str], sizes: Sequence[int], came: Mapping[str, Qualified]
) -> list[Sequence[str]]:
    """Share the tables and the seeds among the branches, and then do so within each branch."""
    if len(sizes) == 1:
        return [seeds]
    branches: list[list[int]] = [[] for _ in range(shape.feeders)]
    for size, branch in zip(sizes, snake(shape.feeders), strict=False):
        branches[branch].append(size)
    byes = [sum(filter(shape.is_bye, branch)) for branch in branches]
    playing = [sum(branch) - bye for branch, bye in zip(branches, byes, strict=True)]
    hands = deal_out(seeds, [byes, playing], came)
    return [
        table
        for hand, branch in zip(hands, branches, strict=True)
        for table in _seeded(shape, hand, branch, came)
    ]


def _judge(
    tournament: Tournament,
    shape: Shape,
    fixtures: tuple[Fixture, ...],
    seated: Sequence[str],
) -> KnockoutTable:
    """`seated` is the next table, if it exists: then no withdrawal changes who went through."""
    if any(tournament.is_due(fixture) for fixture in fixtures):
        return KnockoutTable(fixtures)
    match = fixtures[0]
    tiers = split(match.bots, lambda bot: bot in tournament.withdrawn and bot not in seated)
    gave_up = set(tournament.withdrawn)
    for fixture in fixtures:
        result = tournament.results.get(fixture.key)
        if result is not None:
            tiers = [part for tier in tiers for part in by_result(tier, result)]
            gave_up.update(set(fixture.bots) - set(result.finishers))
    is_final = match.round == shape.rounds
    places = 1 if is_final else shape.through
    level = tier_across(tiers, places)
    if not seated and not gave_up.issuperset(level) and len(fixtures) <= PLAY_OFF_LIMIT:
        return KnockoutTable(fixtures, level=level)
    if is_final:
        return KnockoutTable(fixtures, tuple(tiers), tuple(b for b in tiers[0] if b not in gave_up))
    lots = order_by_lot(tiers, tournament.plan, match.key)
    through = [bot for bot in lots if bot in seated] or lots[:places]
    by_lot = len(set(level) - tournament.withdrawn) > 1
    return KnockoutTable(fixtures, tuple(tiers), tuple(through), by_lot)
