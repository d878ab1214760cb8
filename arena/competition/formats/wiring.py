"""A bracket's draw: who sits at its first tables, and which table leads to which.

The wiring follows from the sizes of the first tables, and from no result.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, pairwise
from math import ceil
from operator import sub

from arena.competition.formats.plan import Format, Plan, Seeding
from arena.competition.formats.seeding import (
    deal_out,
    even_sizes,
    in_draw_order,
    in_seed_order,
    origins,
    part_mates,
    snake,
)
from arena.competition.formats.tournament import Fixture, Tournament

At = tuple[int, int]
"""A table's round and number."""
Slot = tuple[At, int]
"""Whoever ends at a table in a position, counted from 0."""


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


class Side(StrEnum):
    WINNERS = "winners"
    LOSERS = "losers"
    FINAL = "final"


@dataclass(frozen=True)
class TableNode:
    at: At
    side: Side
    title: str
    """Of its round."""
    size: int
    places: int
    """How many of its bots win."""
    sources: tuple[Slot, ...] = ()
    """Empty in the first round."""

    @property
    def winners(self) -> list[Slot]:
        return [(self.at, position) for position in range(self.places)]

    @property
    def losers(self) -> list[Slot]:
        return [(self.at, position) for position in range(self.places, self.size)]


def _winners_side(
    seats: int, sizes: Sequence[int], usual_title: str, last_titles: Sequence[str]
) -> list[list[TableNode]]:
    """The tree of a knockout, round by round. `last_titles` go back from its final."""
    shape = Shape.of(seats, sum(sizes))
    rounds: list[list[TableNode]] = []
    for round in range(1, shape.rounds + 1):
        is_last = round == shape.rounds
        title = dict(enumerate(last_titles)).get(shape.rounds - round, f"{usual_title} {round}")
        slots = [slot for node in rounds[-1] for slot in node.winners] if rounds else []
        rounds.append([])
        for i in range(shape.tables_in(round)):
            sources = tuple(slots[i * seats : (i + 1) * seats])
            size, places = len(sources) or sizes[i], 1 if is_last else shape.through
            rounds[-1].append(TableNode((round, i + 1), Side.WINNERS, title, size, places, sources))
    return rounds


def _double_wiring(plan: Plan, sizes: Sequence[int]) -> list[TableNode]:
    """Every table but the second final. Each comes after those that feed it.

    In pairs, the losers' side is that of a full bracket, in which a bye sends down a blank. At
    larger tables it is dealt by the seeds that it would have with no upsets.
    """
    seats, through = plan.seats, Shape.of(plan.seats, sum(sizes)).through
    upper = _winners_side(seats, sizes, "Winners' round", ["Winners' final"])
    numbered = Counter(node.at[0] for round in upper for node in round)
    lower: list[list[TableNode]] = []
    blank: list[Slot | None] = [None] if seats == 2 and not plan.has_first_rules else []
    seed_of: dict[Slot, int] = {}

    def foresee(node: TableNode, seeds: Iterable[int]) -> None:
        seed_of.update({(node.at, position): seed for position, seed in enumerate(sorted(seeds))})

    first = first_tables(plan, [str(seed) for seed in range(sum(sizes))])
    for node in chain(*upper):
        foresee(node, [seed_of[slot] for slot in node.sources] or map(int, first[node.at[1] - 1]))

    def play(pool: list[Slot | None], mixed: bool) -> list[Slot | None]:
        """One round of the losers' side. The last in the pool wait, if too few for a table."""
        if seats > 2 and not plan.has_first_rules:
            pool = [*sorted(filter(None, pool), key=seed_of.__getitem__, reverse=True)]
        waiting = len(pool) % seats if len(pool) % seats <= through else 0
        playing, onward = pool[: len(pool) - waiting], pool[len(pool) - waiting :]
        count = ceil(len(playing) / seats)
        earlier = [slot[0] for slot in playing if slot] + [old[0].at for old in lower]
        round, title, nodes = 1 + max(earlier)[0], f"Losers' round {len(lower) + 1}", []
        for i in range(count):
            # Neighbours in the pool come from one table, unless tables are of two.
            seated = playing[i::count] if mixed or seats > 2 else playing[2 * i : 2 * i + 2]
            if len(slots := tuple(filter(None, seated))) < 2:
                onward += slots or [None]
                continue
            numbered[round] += 1
            node = TableNode(
                (round, numbered[round]), Side.LOSERS, title, len(slots), through, slots
            )
            foresee(node, map(seed_of.__getitem__, slots))
            nodes.append(node)
            onward += node.winners
        lower.extend([nodes] if nodes else [])
        return onward

    pool: list[Slot | None] = []
    for number, round in enumerate(upper):
        dropped = [slot for node in round for slot in node.losers or blank]
        while len(pool) > len(dropped) and len(pool) >= seats:
            pool = play(pool, mixed=False)
        # Turning every second round over puts off a second meeting of the same bots.
        mixed, pool = bool(pool), pool + dropped[:: -1 if number % 2 else 1]
        if len(pool) >= seats:
            pool = play(pool, mixed)
    while len(pool) >= seats:
        pool = play(pool, mixed=False)
    sources = (*upper[-1][0].winners, *filter(None, pool))
    final = TableNode((max(numbered) + 1, 1), Side.FINAL, "Final", len(sources), 1, sources)
    return [*chain(*upper, *lower), final]


def wiring(plan: Plan, sizes: Sequence[int]) -> list[TableNode]:
    """The tables of either kind of bracket. Each comes after those that feed it."""
    if plan.format is Format.DOUBLE_ELIMINATION:
        return _double_wiring(plan, sizes)
    rounds = _winners_side(plan.seats, sizes, "Round", ("Final", "Semi-finals"))
    return [*chain(*rounds)]


def second_final(final: TableNode, unbeaten_position: int) -> TableNode:
    """The final's winner against the bot that had not lost before."""
    sources = (final.at, 0), (final.at, unbeaten_position)
    return TableNode((final.at[0] + 1, 1), Side.FINAL, "Second final", 2, 1, sources)
