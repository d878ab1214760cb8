"""Round robin: every possible table, or a balanced subset when those would be too many."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from math import ceil, comb
from random import Random

from arena.competition.formats.plan import Plan, check_match_count
from arena.competition.formats.tournament import Fixture, Tournament
from engine.errors import InputError

USUAL_MATCHES = 500
MOST_MATCHES_UNASKED = 5_000
_REPAIRS = 400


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


def balanced_tables(bots: int, seats: int, most: int, random: Random) -> list[tuple[int, ...]]:
    """At most `most` tables, which must be no fewer than `bots`, of bots numbered from 0.

    Stand the bots in a circle of n and turn one starter table through all n positions: every bot
    plays equally often, and two bots meet as often as their distance occurs within the starter. So
    even meetings only need starters in which all distances occur about equally often.
    """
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
