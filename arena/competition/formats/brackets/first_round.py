"""The draw of a bracket: who sits at which table of its first round, and who has a bye."""

from collections.abc import Mapping, Sequence
from math import ceil

from arena.competition.formats.brackets.wiring import Shape
from arena.competition.formats.plan import Plan, Qualified, Seeding
from arena.competition.formats.seeding import (
    deal_out,
    even_sizes,
    in_draw_order,
    in_seed_order,
    origins,
    snake,
)
from arena.competition.formats.tournament import Fixture, Tournament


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
