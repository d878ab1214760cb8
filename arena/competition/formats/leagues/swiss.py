"""Swiss: a fixed number of rounds, each seating bots with others on like points."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, permutations
from math import ceil, log2
from random import Random

from arena.competition.formats.leagues.seating import seat_apart
from arena.competition.formats.mates import part_mates
from arena.competition.formats.plan import Seeding, check_match_count
from arena.competition.formats.seeding import deal_out, even_sizes, in_seed_order, origins
from arena.competition.formats.tally import tallies
from arena.competition.formats.tournament import Fixture, Tournament

# Each cost outweighs any likely amount of the next. A turn at a short table costs 1.
_SHARED_OWNER = 10_000_000
_REPEAT = 1_000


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
