"""Balanced subsets of all possible tables, built from differences round a circle.

Stand the bots in a circle of n and turn one starter table through all n positions: every bot
plays equally often, and two bots meet as often as their distance occurs within the starter. So
even meetings only need starters in which all distances occur about equally often.
"""

from collections.abc import Sequence
from random import Random

_REPAIRS = 400


def balanced_tables(bots: int, seats: int, most: int, random: Random) -> list[tuple[int, ...]]:
    """At most `most` tables, which must be no fewer than `bots`, of bots numbered from 0."""
    count = _starter_count(bots, seats, most // bots)
    return [
        tuple((position + turn) % bots for position in starter)
        for starter in _starters(bots, seats, count, random)
        for turn in range(bots)
    ]


def _starter_count(bots: int, seats: int, most: int) -> int:
    """Give up as much as half of the matches, if that lets all pairs meet exactly as often."""
    for count in range(most, most // 2, -1):
        meetings, left_over = divmod(count * seats * (seats - 1), bots - 1)
        # Bots that stand opposite each other always meet an even number of times.
        if not left_over and (bots % 2 or meetings % 2 == 0):
            return count
    return most


def _starters(bots: int, seats: int, count: int, random: Random) -> list[list[int]]:
    meetings = [0] * bots  # by distance, clockwise

    def note(position: int, others: Sequence[int], change: int) -> int:
        """Add or remove a position's meetings. Returns the change in their sum of squares."""
        growth = 0
        for other in others:
            for distance in (position - other, other - position):
                growth += 2 * change * meetings[distance] + 1
                meetings[distance] += change
        return growth

    def trial(position: int, others: Sequence[int]) -> int:
        growth = note(position, others, 1)
        note(position, others, -1)
        return growth

    def extend(starter: list[int], barred: int | None = None) -> int:
        free = [p for p in range(bots) if p not in starter and p != barred]
        random.shuffle(free)
        position = min(free, key=lambda p: trial(p, starter))
        growth = note(position, starter, 1)
        starter.append(position)
        return growth

    starters = [[0] for _ in range(count)]
    for starter in starters:
        for _ in range(seats - 1):
            extend(starter)
    best, above_best = [list(starter) for starter in starters], 0
    for _ in range(_REPAIRS):
        most = max(meetings[1:])
        if most - min(meetings[1:]) <= 1:
            return starters
        crowded = [
            (starter, position)
            for starter in starters
            for position in starter
            if any(meetings[position - other] == most for other in starter if other != position)
        ]
        starter, position = random.choice(crowded)
        starter.remove(position)
        above_best += note(position, starter, -1) + extend(starter, barred=position)
        if above_best < 0:
            best, above_best = [list(starter) for starter in starters], 0
    return best
