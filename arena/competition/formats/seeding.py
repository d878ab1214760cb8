"""The order of the draw, and dealing bots out so that the best and the group-mates land apart."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, cycle, groupby
from math import inf

from arena.competition.formats.plan import Competitor, Qualified, Seeding
from arena.competition.formats.tournament import Tournament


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


def deal_out(
    seeds: Sequence[str], rooms: Sequence[Sequence[int]], came: Mapping[str, Qualified]
) -> list[list[str]]:
    """Deal in a snake. `rooms[0]` is how many of the best seeds each hand takes, and so on.

    Bots that had the same place in their groups change hands where that parts group-mates.
    """
    turns = snake(len(rooms[0]))
    slots: list[tuple[int, int]] = []
    for number, room in enumerate(map(list, rooms)):
        for _ in range(sum(room)):
            hand = next(hand for hand in turns if room[hand])
            room[hand] -= 1
            slots.append((number, hand))
    bots = list(seeds)
    if len({origin.group for origin in came.values()}) > 1:
        _part_mates(bots, slots, came)
    hands: list[list[str]] = [[] for _ in rooms[0]]
    for bot, (_, hand) in zip(bots, slots, strict=True):
        hands[hand].append(bot)
    return hands


def _part_mates(
    bots: list[str], slots: Sequence[tuple[int, int]], came: Mapping[str, Qualified]
) -> None:
    mates = Counter[tuple[int, int]]()  # by hand and group, among the better places

    def clashes(slot: int, bot: str) -> int:
        return mates[slots[slot][1], came[bot].group]

    places = [came[bot].place for bot in bots]
    for _, run in groupby(range(len(bots)), places.__getitem__):
        alike, changed = list(run), True
        while changed:
            changed = False
            for a, b in combinations(alike, 2):
                now = clashes(a, bots[a]) + clashes(b, bots[b])
                if slots[a][0] == slots[b][0] and clashes(a, bots[b]) + clashes(b, bots[a]) < now:
                    bots[a], bots[b], changed = bots[b], bots[a], True
        mates.update((slots[slot][1], came[bots[slot]].group) for slot in alike)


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
