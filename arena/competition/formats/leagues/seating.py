"""Seating a ranked field so that neighbours in rank meet, unless they clash."""

from collections.abc import Sequence
from random import Random

# Splitting a field into tables of three or more with no clash is NP-hard, so the search is
# bounded. It counts steps and not seconds, to give the same answer on every machine.
_PATIENCE = 80
_REACH = 32


def seat_apart(
    tables: Sequence[Sequence[int]],
    clash: Sequence[Sequence[int]],
    short_cost: Sequence[int],
    random: Random,
) -> list[list[int]]:
    """Swap bots between tables to lower the total cost, moving them as little as will do.

    Bots are numbered by rank. `clash[a][b]` is the cost of seating a with b, and `short_cost[a]`
    that of seating a at a table smaller than the largest. This is a tabu search: it takes the
    best swap for a clashing bot even when that is a step back, and keeps the best seating seen.
    """
    seated = [list(table) for table in tables]
    table_of = {bot: table for table in seated for bot in table}
    full = max(map(len, seated))

    def clashes(bot: int) -> bool:
        return any(clash[bot][other] for other in table_of[bot])

    def change(leaving: int, coming: int) -> int:
        table = table_of[leaving]
        short = short_cost[coming] - short_cost[leaving] if len(table) < full else 0
        new, old = clash[coming], clash[leaving]
        return short + sum([new[other] - old[other] for other in table if other != leaving])

    best = [list(table) for table in seated]
    clashing = {bot for bot in table_of if clashes(bot)}
    rests_until = dict.fromkeys(table_of, 0)
    above_best = step = last_gain = 0
    while clashing and len(seated) > 1 and step - last_gain < _PATIENCE:
        step += 1
        a = random.choice(sorted(clashing))
        near = [*range(a - _REACH, a + _REACH + 1), random.randrange(len(table_of))]
        swaps = [
            (change(a, b) + change(b, a), abs(a - b), b)
            for b in near
            if b in table_of and table_of[b] is not table_of[a]
        ]
        swaps = [s for s in swaps if rests_until[s[2]] < step or above_best + s[0] < 0]
        if not swaps:
            continue
        cost, _, b = min(swaps)
        here, there = table_of[a], table_of[b]
        here[here.index(a)], there[there.index(b)] = b, a
        table_of[a], table_of[b] = there, here
        clashing = clashing.difference(here, there).union(filter(clashes, here + there))
        rests_until[a] = rests_until[b] = step + random.randint(1, 3)
        above_best += cost
        if above_best < 0:
            best, above_best, last_gain = [list(table) for table in seated], 0, step
    return sorted(sorted(table) for table in best)
