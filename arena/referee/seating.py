"""Who sits where. It matters both which seat a bot has and whom it follows."""

from functools import cache
from math import gcd

LEAST_DEALS = 12

# Multiplication by 1, 2 and 3 in the field of four elements, where addition is XOR.
_TIMES_IN_GF4 = ((0, 1, 2, 3), (0, 2, 3, 1), (0, 3, 1, 2))


@cache
def _cycle(players: int) -> tuple[tuple[int, ...], ...]:
    """The maps seat → a·seat + b.

    Over a field (2, 3, 4, 5 or 7 players) exactly one of them puts a given pair of entrants in a
    given pair of seats. At any size, each run of `players` maps gives everyone every seat once.
    """
    seats = range(players)
    if players == 4:
        return tuple(tuple(x ^ b for x in row) for row in _TIMES_IN_GF4 for b in seats)
    steps = [a for a in range(1, players) if gcd(a, players) == 1]
    return tuple(tuple((a * seat + b) % players for seat in seats) for a in steps for b in seats)


def seating(players: int, deal: int) -> tuple[int, ...]:
    """For each seat, the entrant who sits there in that deal."""
    cycle = _cycle(players)
    return cycle[deal % len(cycle)]


def balanced_deals(players: int) -> int:
    """The usual length of a match: the fewest whole cycles of seatings that make 12 deals."""
    cycle = len(_cycle(players))
    return -(-LEAST_DEALS // cycle) * cycle
