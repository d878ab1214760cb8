"""The order of the draw, and dealing bots out so that the best, and group-mates, land apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, cycle
from math import inf

from arena.competition.formats.plan import Competitor, Qualified, Seeding
from arena.competition.formats.tournament import Tournament

_Seating = dict[str, int]
"""Each bot's table, from 0, with the best seed first."""


def seed_numbers(tournament: Tournament) -> dict[str, int]:
    """From 1, for each bot in the draw. Empty for a draw by lot, and for a part of a stage."""
    if tournament.plan.seeding is Seeding.LOT or tournament.plan.stage:
        return {}
    drawn = {bot for fixture in tournament.fixtures for bot in fixture.bots}
    return {bot: n for n, bot in enumerate((b for b in _ranked(tournament) if b in drawn), 1)}


def in_seed_order(tournament: Tournament) -> list[str]:
    """The active entrants, best seed first. A lot orders level ones, and those with no rating."""
    return [bot for bot in _ranked(tournament) if bot not in tournament.withdrawn]


def in_draw_order(tournament: Tournament) -> list[str]:
    """The active entrants by lot, with an owner's together, so that dealing them parts them."""
    owners = tournament.owners
    return sorted(tournament.active, key=lambda b: tournament.plan.lot("draw", owners.get(b, b)))


def origins(tournament: Tournament) -> dict[str, Qualified]:
    """Where each bot came from, if the draw goes by the stage before."""
    if tournament.plan.seeding is not Seeding.PREVIOUS:
        return {}
    return {e.bot: e.qualified for e in tournament.entrants if e.qualified}


def even_sizes(total: int, parts: int) -> list[int]:
    """Sizes that add up to `total` and differ by one at most, largest first."""
    return [total // parts + (part < total % parts) for part in range(parts)]


def snake(hands: int) -> Iterator[int]:
    """0, 1, 2, 2, 1, 0, 0, 1 and so on, which gives the hands like strength."""
    return cycle([*range(hands), *reversed(range(hands))])


def deal_out(seeds: Sequence[str], rooms: Sequence[Sequence[int]]) -> list[list[str]]:
    """Deal in a snake. `rooms[0]` is how many of the best seeds each hand takes, and so on."""
    hands: list[list[str]] = [[] for _ in rooms[0]]
    turns, bots = snake(len(hands)), iter(seeds)
    for room in map(list, rooms):
        for _ in range(sum(room)):
            hand = next(hand for hand in turns if room[hand])
            room[hand] -= 1
            hands[hand].append(next(bots))
    return hands


def _ranked(tournament: Tournament) -> list[str]:
    plan = tournament.plan

    def key(entrant: Competitor) -> tuple[float, bytes]:
        rank = {
            Seeding.RATING: entrant.rated,
            Seeding.LISTED: entrant.listed,
            Seeding.PREVIOUS: entrant.qualified.rank if entrant.qualified else None,
        }.get(plan.seeding)
        return rank or inf, plan.lot(entrant.bot)

    return [entrant.bot for entrant in sorted(tournament.entrants, key=key)]


def part_mates(
    tables: Sequence[Sequence[str]],
    came: Mapping[str, Qualified],
    spans: Sequence[int] = (1,),
    bye: int = 0,
) -> Sequence[Sequence[str]]:
    """Keep bots that came from one group apart.

    Bots that had the same place in their groups may change tables, unless only one has a bye. Two
    groups at a time are shared out evenly, in every branch of the bracket at once. When no two can
    be evened out further, each branch holds as few group-mates as it can.

    `spans` is how many tables a branch has, round by round. `bye` is the size of a bye.
    """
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
