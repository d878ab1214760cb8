"""Knockout: a tree of tables, drawn once, in which the best of each table go on to the next."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import inf

from arena.competition.formats.tournament import Fixture, Result, Tournament

PLAY_OFF_LIMIT = 3


@dataclass(frozen=True)
class Shape:
    """The tree. Only its first round has byes and short tables."""

    through: int
    """Bots that go on from each table but the final."""
    feeders: int
    """Tables that feed each later table."""
    rounds: int

    def tables_in(self, round: int) -> int:
        return int(self.feeders ** (self.rounds - round))

    def onward(self, table: int) -> int:
        """The table of the next round that this one feeds."""
        return (table - 1) // self.feeders + 1


@dataclass(frozen=True)
class KnockoutTable:
    """A table of the tree that has been seated, and how it stands."""

    fixtures: tuple[Fixture, ...]
    """The match or the bye, then its play-offs."""
    tiers: tuple[tuple[str, ...], ...] = ()
    """Its bots, best first, with level ones together. Empty until the table is settled."""
    through: tuple[str, ...] = ()
    """Those that go on, or that win the final."""
    by_lot: bool = False
    level: tuple[str, ...] = ()
    """Those that need a play-off that has not been created yet."""


def shape_of(tournament: Tournament) -> Shape:
    seats = tournament.plan.seats
    through = 1 if seats % 2 else seats // 2
    starters = sum(len(f.bots) for f in tournament.fixtures if f.round == 1 and not f.play_off)
    feeders, rounds = seats // through, 1
    while through * feeders**rounds < (starters or len(tournament.active)):
        rounds += 1
    return Shape(through, feeders, rounds)


def tables_of(tournament: Tournament) -> Mapping[tuple[int, int], KnockoutTable]:
    """Every seated table, by round and table number."""
    shape = shape_of(tournament)
    fixtures = defaultdict(list)
    for fixture in sorted(tournament.fixtures, key=lambda f: (f.round, f.table, f.play_off)):
        fixtures[fixture.round, fixture.table].append(fixture)
    tables = {}
    for (round, number), played in fixtures.items():
        onward = fixtures.get((round + 1, shape.onward(number)))
        seated = onward[0].bots if onward else ()
        tables[round, number] = _judge(tournament, shape, tuple(played), seated)
    return tables


def next_fixtures(tournament: Tournament) -> list[Fixture]:
    """A table is seated as soon as those that feed it are settled."""
    shape = shape_of(tournament)
    if not tournament.fixtures:
        return _first_round(tournament, shape)
    tables = tables_of(tournament)
    fixtures = []
    arrivals: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    for (round, number), table in tables.items():
        if table.level:
            fixtures.append(tournament.match(round, number, table.level, len(table.fixtures)))
        elif round < shape.rounds:
            arrivals[round + 1, shape.onward(number)] += table.through
    for (round, number), bots in arrivals.items():
        if len(bots) == tournament.plan.seats and (round, number) not in tables:
            fixtures.append(tournament.match(round, number, bots))
    return fixtures


def why_closed(tournament: Tournament) -> str | None:
    return "its bracket is drawn"


def resting_on(tournament: Tournament, disputed: Fixture) -> list[Fixture]:
    """The later play-offs of its table, and every table on the way from it to the final."""
    shape = shape_of(tournament)
    path = {disputed.round: disputed.table}
    for round in range(disputed.round, shape.rounds):
        path[round + 1] = shape.onward(path[round])
    return [
        f
        for f in tournament.fixtures
        if path.get(f.round) == f.table
        and (f.round, f.play_off) > (disputed.round, disputed.play_off)
    ]


def _first_round(tournament: Tournament, shape: Shape) -> list[Fixture]:
    """Deal the bots out like cards, an owner's together, so that they land far apart."""
    plan = tournament.plan
    order = sorted(tournament.active, key=lambda b: plan.lot("draw", tournament.owners.get(b, b)))
    hands = [order]
    for _ in range(shape.rounds - 1):
        hands = [hand[i :: shape.feeders] for hand in hands for i in range(shape.feeders)]
    return [
        Fixture(1, number, tuple(bots), deals=0)
        if len(bots) <= shape.through and shape.rounds > 1
        else tournament.match(1, number, bots)
        for number, bots in enumerate(hands, 1)
    ]


def _judge(
    tournament: Tournament,
    shape: Shape,
    fixtures: tuple[Fixture, ...],
    seated: Sequence[str],
) -> KnockoutTable:
    """`seated` is the next table, if it exists: then no withdrawal changes who went through."""
    if any(tournament.is_due(fixture) for fixture in fixtures):
        return KnockoutTable(fixtures)
    match = fixtures[0]
    tiers = _split(match.bots, lambda bot: bot in tournament.withdrawn and bot not in seated)
    gave_up = set(tournament.withdrawn)
    for fixture in fixtures:
        result = tournament.results.get(fixture.key)
        if result is not None:
            tiers = [part for tier in tiers for part in _by_result(tier, result)]
            gave_up.update(set(fixture.bots) - set(result.finishers))
    is_final = match.round == shape.rounds
    places = 1 if is_final else shape.through
    level = _tier_across(tiers, places)
    if not seated and not gave_up.issuperset(level) and len(fixtures) <= PLAY_OFF_LIMIT:
        return KnockoutTable(fixtures, level=level)
    if is_final:
        return KnockoutTable(fixtures, tuple(tiers), tuple(b for b in tiers[0] if b not in gave_up))
    lots = [
        b for tier in tiers for b in sorted(tier, key=lambda b: tournament.plan.lot(match.key, b))
    ]
    through = [bot for bot in lots if bot in seated] or lots[:places]
    by_lot = len(set(level) - tournament.withdrawn) > 1
    return KnockoutTable(fixtures, tuple(tiers), tuple(through), by_lot)


def _by_result(tier: tuple[str, ...], result: Result) -> list[tuple[str, ...]]:
    if not all(bot in result.outcomes for bot in tier):
        return [tier]
    return _split(tier, lambda bot: result.outcomes[bot].place if bot in result.finishers else inf)


def _split(tier: Sequence[str], key: Callable[[str], float]) -> list[tuple[str, ...]]:
    return [tuple(part) for _, part in groupby(sorted(tier, key=key), key)]


def _tier_across(tiers: Sequence[tuple[str, ...]], places: int) -> tuple[str, ...]:
    """The level bots of which some but not all fit in the first so many places."""
    for tier in tiers:
        if 0 < places < len(tier):
            return tier
        places -= len(tier)
    return ()
