"""Which table leads to which. It follows from the sizes of the first tables, and from no result."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import ceil

from arena.competition.formats.plan import Format, Plan

At = tuple[int, int]
"""A table's round and number."""
Slot = tuple[At, int]
"""Whoever ends at a table in a position, counted from 0."""


class Side(StrEnum):
    WINNERS = "winners"
    LOSERS = "losers"
    FINAL = "final"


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


def _double_wiring(seats: int, sizes: Sequence[int]) -> list[TableNode]:
    """Every table but the second final. Each comes after those that feed it."""
    upper = _winners_side(seats, sizes, "Winners' round", ["Winners' final"])
    through = Shape.of(seats, sum(sizes)).through
    numbered = Counter(node.at[0] for round in upper for node in round)
    lower: list[list[TableNode]] = []

    def play(pool: list[Slot], mixed: bool) -> list[Slot]:
        """One round of the losers' side. The last in the pool wait, if too few for a table."""
        waiting = len(pool) % seats if len(pool) % seats <= through else 0
        playing = pool[: len(pool) - waiting]
        count = ceil(len(playing) / seats)
        round = 1 + max([at[0] for at, _ in playing] + [old[0].at[0] for old in lower])
        title, nodes = f"Losers' round {len(lower) + 1}", []
        for i in range(count):
            # Neighbours in the pool come from one table, unless tables are of two.
            slots = playing[i::count] if mixed or seats > 2 else playing[2 * i : 2 * i + 2]
            numbered[round] += 1
            at = round, numbered[round]
            nodes.append(TableNode(at, Side.LOSERS, title, len(slots), through, tuple(slots)))
        lower.append(nodes)
        return pool[len(playing) :] + [slot for node in nodes for slot in node.winners]

    pool: list[Slot] = []
    for number, round in enumerate(upper):
        dropped = [slot for node in round for slot in node.losers]
        while len(pool) > len(dropped) and len(pool) >= seats:
            pool = play(pool, mixed=False)
        # Turning every second round over puts off a second meeting of the same bots.
        mixed, pool = bool(pool), pool + dropped[:: -1 if number % 2 else 1]
        if len(pool) >= seats:
            pool = play(pool, mixed)
    while len(pool) >= seats:
        pool = play(pool, mixed=False)
    sources = (*upper[-1][0].winners, *pool)
    final = TableNode((max(numbered) + 1, 1), Side.FINAL, "Final", len(sources), 1, sources)
    return [*(node for round in (*upper, *lower) for node in round), final]


def wiring(plan: Plan, sizes: Sequence[int]) -> list[TableNode]:
    """The tables of either kind of bracket. Each comes after those that feed it."""
    if plan.format is Format.DOUBLE_ELIMINATION:
        return _double_wiring(plan.seats, sizes)
    rounds = _winners_side(plan.seats, sizes, "Round", ("Final", "Semi-finals"))
    return [node for round in rounds for node in round]


def second_final(final: TableNode, unbeaten_position: int) -> TableNode:
    """The final's winner against the bot that had not lost before."""
    sources = (final.at, 0), (final.at, unbeaten_position)
    return TableNode((final.at[0] + 1, 1), Side.FINAL, "Second final", 2, 1, sources)
