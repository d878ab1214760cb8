"""Round robin: every possible table, or a balanced subset when those would be too many."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from math import ceil, comb
from random import Random

from arena.competition.formats.leagues.designs import balanced_tables
from arena.competition.formats.plan import Plan, check_match_count
from arena.competition.formats.tournament import Fixture, Tournament
from engine.errors import InputError

USUAL_MATCHES = 500
MOST_MATCHES_UNASKED = 5_000


def next_fixtures(tournament: Tournament) -> list[Fixture]:
    """Every fixture at the start, and later those that a late entrant adds."""
    if not tournament.newcomers:
        return []
    tables = _late_tables(tournament) if tournament.fixtures else _opening_tables(tournament)
    times = tournament.plan.rounds or 1
    check_match_count(len(tables) * times)
    return [
        tournament.match(number, i, table)
        for number, round in enumerate(_in_rounds(tables) * times, tournament.last_round + 1)
        for i, table in enumerate(round, 1)
    ]


def why_closed(tournament: Tournament) -> str | None:
    plan = tournament.plan
    seated = len(_seated(tournament))
    tables = len({frozenset(fixture.bots) for fixture in tournament.fixtures})
    field = seated + len(tournament.newcomers) + 1
    if tables != comb(seated, plan.seats):
        return "its schedule is made for the entrants that it started with"
    if comb(field, plan.seats) > _most_matches(plan, field):
        return f"one more would take it past {_most_matches(plan, field):,} matches"
    check_match_count(comb(field, plan.seats) * (plan.rounds or 1))
    return None


def _most_matches(plan: Plan, bots: int) -> int:
    """By default there is room for every pair to meet, with some to spare at larger tables."""
    pairs_a_table = comb(plan.seats, 2)
    spare = 1 if plan.seats == 2 else 2
    to_meet = bots * ceil(spare * (bots - 1) / (2 * pairs_a_table))
    return plan.max_matches or min(max(USUAL_MATCHES, to_meet), MOST_MATCHES_UNASKED)


def _opening_tables(tournament: Tournament) -> list[Sequence[str]]:
    plan, bots = tournament.plan, tournament.active
    seats, most = min(plan.seats, len(bots)), _most_matches(plan, len(bots))
    if comb(len(bots), seats) <= most:
        tables = _all_tables(len(bots), seats, Random(plan.lot("order")))
    elif most < len(bots):
        raise InputError(
            f"max_matches {most} is too few for {len(bots)} entrants to play equally often;"
            f" the least is {len(bots)}"
        )
    else:
        tables = balanced_tables(len(bots), seats, most, Random(plan.lot("design")))
        bots = _owners_apart(tournament, tables)
    return [[bots[i] for i in table] for table in tables]


def _all_tables(bots: int, seats: int, random: Random) -> list[tuple[int, ...]]:
    tables = list(combinations(range(bots), seats))
    if seats == 2:
        # The circle method's order, which packs into the fewest rounds.
        circle = bots - 1 + bots % 2
        tables.sort(key=lambda pair: (2 * pair[0] if pair[1] == circle else sum(pair)) % circle)
    else:
        random.shuffle(tables)
    return tables


def _owners_apart(tournament: Tournament, tables: Sequence[Sequence[int]]) -> tuple[str, ...]:
    """The bots by position, with an owner's bots at the positions that meet least."""
    meetings = Counter(pair for table in tables for pair in combinations(sorted(table), 2))
    owned = Counter(tournament.owners.values())
    free = list(range(len(tournament.active)))
    taken: defaultdict[str | None, list[int]] = defaultdict(list)
    position: dict[str, int] = {}
    for bot in sorted(tournament.active, key=lambda b: -owned[tournament.owners.get(b, "")]):
        owner = tournament.owners.get(bot)
        # The latest few are enough, and keep this quick when one owner has hundreds.
        siblings = taken[owner][-8:] if owner is not None else []
        position[bot] = min(
            free, key=lambda p: sum(meetings[min(p, s), max(p, s)] for s in siblings)
        )
        free.remove(position[bot])
        taken[owner].append(position[bot])
    return tuple(sorted(position, key=position.__getitem__))


def _seated(tournament: Tournament) -> list[str]:
    return sorted({bot for f in tournament.fixtures for bot in f.bots}, key=tournament.plan.lot)


def _late_tables(tournament: Tournament) -> list[Sequence[str]]:
    """Tables with withdrawn bots are included, so that all have the same number of matches."""
    field = _seated(tournament)
    tables: list[Sequence[str]] = []
    for bot in tournament.newcomers:
        tables += [(*others, bot) for others in combinations(field, tournament.plan.seats - 1)]
        field.append(bot)
    return tables


def _in_rounds(tables: Sequence[Sequence[str]]) -> list[list[Sequence[str]]]:
    """Put each table in the first round in which all of its bots are free."""
    rounds: list[list[Sequence[str]]] = []
    busy: defaultdict[str, int] = defaultdict(int)  # a bit for each round
    for table in tables:
        taken = 0
        for bot in table:
            taken |= busy[bot]
        first_free = ~taken & (taken + 1)
        for bot in table:
            busy[bot] |= first_free
        if first_free.bit_length() > len(rounds):
            rounds.append([])
        rounds[first_free.bit_length() - 1].append(table)
    return rounds
