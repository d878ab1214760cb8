"""Keeping bots that came from one group apart in the next stage's draw.

Bots that had the same place in their groups may change tables, unless only one has a bye. Two
groups at a time are shared out evenly, in every branch of the bracket at once. When no two can be
evened out further, each branch holds as few group-mates as it can.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import inf

from arena.competition.formats.plan import Qualified

_Seating = dict[str, int]
"""Each bot's table, from 0, with the best seed first."""


def part_mates(
    tables: Sequence[Sequence[str]],
    came: Mapping[str, Qualified],
    spans: Sequence[int] = (1,),
    bye: int = 0,
) -> Sequence[Sequence[str]]:
    """`spans` is how many tables a branch has, round by round. `bye` is the size of a bye."""
    if not came:
        return tables
    seated = [(bot, number) for number, table in enumerate(tables) for bot in table]
    seating = dict(sorted(seated, key=lambda seat: came[seat[0]].rank))

    def clashes(some: _Seating) -> list[int]:
        held = (Counter((came[b].group, at // span) for b, at in some.items()) for span in spans)
        return [sum(count**2 for count in branches.values()) for branches in held]

    # Each group's top two are parted first, and move again only if the rest cannot be parted.
    for best, worst in ((1, 2), (3, inf), (1, inf)):
        groups = defaultdict[int, dict[tuple[int, bool], str]](dict)
        for bot in [bot for bot in seating if came[bot].place <= worst]:
            groups[came[bot].group][came[bot].place, len(tables[seating[bot]]) <= bye] = bot
        before = None
        while seating != before:
            before = dict(seating)
            for ours, theirs in combinations(groups.values(), 2):
                twins = {ours[key]: theirs[key] for key in ours.keys() & theirs if key[0] >= best}
                twins |= {b: a for a, b in twins.items()}
                both = sorted([*ours.values(), *theirs.values()], key=lambda bot: came[bot].rank)
                now = {bot: seating[bot] for bot in both}
                seating |= min(now, _evened(now, twins, came, spans), key=clashes)
    return [[bot for bot, at in seating.items() if at == number] for number in range(len(tables))]


def _evened(
    now: _Seating, twins: Mapping[str, str], came: Mapping[str, Qualified], spans: Sequence[int]
) -> _Seating:
    """Pair each seat with its nearest, and swap twins so that every pair has one of each group.

    One choice settles a whole chain of twins and pairs: that a bot with no twin keeps its seat, or
    else that the best seed does.
    """
    nearest: dict[str, str] = {}
    for span in (*spans, max(now.values()) + 1):
        single: dict[int, str] = {}
        for bot in [bot for bot in now if bot not in nearest]:
            if other := single.pop(now[bot] // span, None):
                nearest |= {bot: other, other: bot}
            else:
                single[now[bot] // span] = bot
    moves = dict.fromkeys(now.keys() - twins, False)
    for start in sorted(now, key=twins.__contains__):
        moves.setdefault(start, False)
        chain = [start]
        for bot in chain:
            twin, other = twins.get(bot, bot), nearest.get(bot, bot)
            are_mates = came[other].group == came[bot].group
            for linked, it_moves in ((twin, moves[bot]), (other, moves[bot] != are_mates)):
                if linked not in moves:
                    moves[linked] = it_moves
                    chain.append(linked)
    return {bot: now[twins[bot] if moves[bot] else bot] for bot in now}
