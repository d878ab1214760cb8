"""Swiss: a fixed number of rounds, each seating bots with others on like points."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, permutations
from math import ceil, log2
from random import Random

from arena.competition.formats.plan import Seeding, check_match_count
from arena.competition.formats.seeding import (
    deal_out,
    even_sizes,
    in_seed_order,
    origins,
    part_mates,
)
from arena.competition.formats.tally import tallies
from arena.competition.formats.tournament import Fixture, Tournament

# Each cost outweighs any likely amount of the next. A turn at a short table costs 1.
_SHARED_OWNER = 10_000_000
_REPEAT = 1_000
# Splitting a field into tables of three or more with no clash is NP-hard, so the search is
# bounded. It counts steps and not seconds, to give the same answer on every machine.
_PATIENCE = 80
_REACH = 32


def rounds(tournament: Tournament) -> int:
    """By default, two more than a knockout in pairs would take. Late entrants don't add to it."""
    starters = sum(len(fixture.bots) for fixture in tournament.fixtures if fixture.round == 1)
    return tournament.plan.rounds or ceil(log2(starters or len(tournament.active))) + 2


def next_fixtures(tournament: Tournament) -> list[Fixture]:
    if tournament.due or len(tournament.active) < 2 or tournament.last_round >= rounds(tournament):
        return []
    plan, number = tournament.plan, tournament.last_round + 1
    if number == 1:
        check_match_count(rounds(tournament) * ceil(len(tournament.active) / plan.seats))
        if plan.seeding is not Seeding.LOT:
            return _seeded_round(tournament)
    tally = tallies(tournament)
    ranked = sorted(tournament.active, key=lambda b: (-tally[b].points(), plan.lot(number, b)))
    bye = None
    if len(ranked) % plan.seats == 1:
        bye = min(reversed(ranked), key=lambda bot: tally[bot].byes)
        ranked.remove(bye)
    tables = _tables(tournament, ranked, Random(plan.lot("seating", number)))
    fixtures = [tournament.match(number, i, table) for i, table in enumerate(tables, 1)]
    return fixtures if bye is None else [*fixtures, tournament.bye(number, len(tables) + 1, [bye])]


def why_closed(tournament: Tournament) -> str | None:
    return "its last round is drawn" if tournament.last_round >= rounds(tournament) else None


def _seeded_round(tournament: Tournament) -> list[Fixture]:
    """The best seeds sit at different tables, and the very best has any bye."""
    seats, seeds = tournament.plan.seats, in_seed_order(tournament)
    bye = [seeds.pop(0)] if len(seeds) % seats == 1 else []
    sizes = even_sizes(len(seeds), ceil(len(seeds) / seats))
    tables = part_mates(deal_out(seeds, [sizes]), origins(tournament))
    fixtures = [tournament.match(1, i, table) for i, table in enumerate(tables, 1)]
    return [*fixtures, tournament.bye(1, len(tables) + 1, bye)] if bye else fixtures


def _tables(tournament: Tournament, ranked: Sequence[str], random: Random) -> list[list[str]]:
    seats = tournament.plan.seats
    sizes = even_sizes(len(ranked), ceil(len(ranked) / seats))
    turns = Counter(
        bot for f in tournament.fixtures if 1 < len(f.bots) < sizes[0] for bot in f.bots
    )
    short_cost = [turns[bot] for bot in ranked]
    # The short tables, which come last, go to the lowest of those who have had fewest turns there.
    order = sorted(range(len(ranked)), key=lambda rank: -short_cost[rank])
    at_full = sizes[0] * sizes.count(sizes[0])
    queue = iter(sorted(order[:at_full]) + sorted(order[at_full:]))
    tables = [list(islice(queue, size)) for size in sizes]
    seated = seat_apart(tables, _clashes(tournament, ranked), short_cost, random)
    return [[ranked[rank] for rank in table] for table in seated]


def _clashes(tournament: Tournament, ranked: Sequence[str]) -> list[list[int]]:
    rank = {bot: i for i, bot in enumerate(ranked)}
    owners = [tournament.owners.get(bot) for bot in ranked]
    clash = [
        [_SHARED_OWNER * (a != b and mine == theirs) for b, theirs in enumerate(owners)]
        if mine is not None
        else [0] * len(ranked)
        for a, mine in enumerate(owners)
    ]
    for fixture in tournament.fixtures:
        for a, b in permutations([rank[bot] for bot in fixture.bots if bot in rank], 2):
            clash[a][b] += _REPEAT
    return clash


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
