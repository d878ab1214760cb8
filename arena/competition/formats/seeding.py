"""The order of the draw, and dealing bots out so that the best land apart."""

from collections.abc import Iterator, Sequence
from itertools import cycle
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
