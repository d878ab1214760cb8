"""The draw of a bracket: who sits at which table of its first round, and who has a bye."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from operator import sub

from arena.competition.formats.mates import part_mates
from arena.competition.formats.plan import Plan, Seeding
from arena.competition.formats.seeding import (
    deal_out,
    even_sizes,
    in_draw_order,
    in_seed_order,
    origins,
    snake,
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


def first_round(tournament: Tournament) -> list[Fixture]:
    plan = tournament.plan
    bots = in_draw_order(tournament) if plan.seeding is Seeding.LOT else in_seed_order(tournament)
    shape = Shape.of(plan.seats, len(bots))
    spans = [shape.feeders**round for round in range(shape.rounds - 1)]
    tables = part_mates(first_tables(plan, bots), origins(tournament), spans, shape.through)
    return [
        (tournament.bye if shape.is_bye(len(table)) else tournament.match)(1, number, table)
        for number, table in enumerate(tables, 1)
    ]


def first_tables(plan: Plan, bots: Sequence[str]) -> list[Sequence[str]]:
    """Deal the bots out like cards, so that neighbours in `bots` land far apart."""
    shape = Shape.of(plan.seats, len(bots))
    if plan.seeding is not Seeding.LOT:
        return _seeded(shape, bots, _sizes(shape, plan.seats, len(bots)))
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


def _seeded(shape: Shape, seeds: Sequence[str], sizes: Sequence[int]) -> list[Sequence[str]]:
    """Share the tables and the seeds among the branches, and then do so within each branch."""
    if len(sizes) == 1:
        return [seeds]
    branches: list[list[int]] = [[] for _ in range(shape.feeders)]
    for size, branch in zip(sizes, snake(shape.feeders), strict=False):
        branches[branch].append(size)
    # A branch takes its share of the seeds that should reach each round, and of those with a bye.
    shares = [
        [min(shape.through * shape.feeders**round, sum(branch)) for branch in branches]
        for round in range(shape.rounds)
    ]
    byes = [sum(filter(shape.is_bye, branch)) for branch in branches]
    steps = pairwise(sorted([[0] * shape.feeders, byes, *shares]))
    hands = deal_out(seeds, [list(map(sub, more, fewer)) for fewer, more in steps])
    return [
        table
        for hand, branch in zip(hands, branches, strict=True)
        for table in _seeded(shape, hand, branch)
    ]
