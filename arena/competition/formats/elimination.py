"""Knockout: a tree of tables, drawn once, in which the best of each table go on to the next.

Double elimination is a knockout whose losers play on, until they lose a second time.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from arena.competition.formats.plan import Format
from arena.competition.formats.tally import (
    PLAY_OFF_LIMIT,
    Tier,
    by_result,
    order_by_lot,
    split,
    tier_across,
)
from arena.competition.formats.tournament import Fixture, Tournament
from arena.competition.formats.wiring import At, Side, TableNode, first_round, second_final, wiring


@dataclass(frozen=True)
class KnockoutTable:
    """A table of the bracket, and how it stands."""

    fixtures: tuple[Fixture, ...] = ()
    """The match or the bye, then its play-offs. Empty until it is seated."""
    tiers: tuple[Tier, ...] = ()
    """Its bots, best first, with level ones together. Empty until the table is settled."""
    ranked: tuple[str, ...] = ()
    """The same in one row, with those that go on first."""
    through: tuple[str, ...] = ()
    """Those that go on, or that win the final."""
    by_lot: bool = False
    level: Tier = ()
    """Those that need a play-off that has not been created yet."""


@dataclass
class BracketState:
    nodes: list[TableNode]
    """With the second final, once it is needed. Empty before the draw."""
    coming: dict[At, list[str]] = field(default_factory=dict)
    """For every table, the bots that are known to play there."""
    tables: dict[At, KnockoutTable] = field(default_factory=dict)


def state_of(tournament: Tournament) -> BracketState:
    fixtures = defaultdict[At, tuple[Fixture, ...]](tuple)
    for fixture in sorted(tournament.fixtures, key=lambda fixture: fixture.turn):
        fixtures[fixture.round, fixture.table] += (fixture,)
    sizes = [len(own[0].bots) for (round, _), own in fixtures.items() if round == 1]
    state = BracketState(wiring(tournament.plan, sizes) if sizes else [])
    is_single = tournament.plan.format is Format.KNOCKOUT
    onward = {at: node.at for node in state.nodes for at, _ in node.sources}

    def seated(at: At) -> tuple[str, ...]:
        return fixtures[at][0].bots if fixtures[at] else ()

    def settle(node: TableNode) -> None:
        own, tables = fixtures[node.at], state.tables
        known = [tables[at].ranked[position] for at, position in node.sources if tables[at].ranked]
        state.coming[node.at] = list(seated(node.at)) or known
        if not own or any(map(tournament.is_due, own)):
            tables[node.at] = KnockoutTable(own)
        elif is_single:
            next_table = seated(onward[node.at]) if node.at in onward else None
            tables[node.at] = _judge_knockout(tournament, own, node.places, next_table)
        else:
            tables[node.at] = _judge_double(tournament, own, node.places)

    for node in state.nodes:
        settle(node)
    final = state.nodes[-1] if state.nodes and not is_single else None
    if final and (ranked := state.tables[final.at].ranked):
        unbeaten = state.tables[final.sources[0][0]].ranked[0]
        if ranked[0] != unbeaten:
            state.nodes.append(second_final(final, ranked.index(unbeaten)))
            settle(state.nodes[-1])
    return state


def _judge_knockout(
    tournament: Tournament, fixtures: tuple[Fixture, ...], places: int, seated: Sequence[str] | None
) -> KnockoutTable:
    """`seated` is who sits at the next table so far, or None for the final.

    Until that table is seated, a bot that withdraws gives its place to the next best.
    """
    match, onward = fixtures[0], seated or ()
    tiers = split(match.bots, lambda bot: bot in tournament.withdrawn and bot not in onward)
    gave_up = set(tournament.withdrawn)
    for fixture in fixtures:
        if result := tournament.results.get(fixture.key):
            tiers = [part for tier in tiers for part in by_result(tier, result)]
            gave_up.update(set(fixture.bots) - set(result.finishers))
    level = tier_across(tiers, places)
    if not onward and not gave_up.issuperset(level) and len(fixtures) <= PLAY_OFF_LIMIT:
        return KnockoutTable(fixtures, level=level)
    if seated is None:
        through, by_lot = [bot for bot in tiers[0] if bot not in gave_up], False
    else:
        lots = order_by_lot(tiers, tournament.plan, match.key)
        through = [bot for bot in lots if bot in seated] or lots[:places]
        by_lot = len(set(level) - tournament.withdrawn) > 1
    ranked = sorted((bot for tier in tiers for bot in tier), key=lambda bot: bot not in through)
    return KnockoutTable(fixtures, tuple(tiers), tuple(ranked), tuple(through), by_lot)


def _judge_double(
    tournament: Tournament, fixtures: tuple[Fixture, ...], places: int
) -> KnockoutTable:
    """Its losers may be playing already, so no later withdrawal may change its order."""
    match = fixtures[0]
    tiers, gave_up = [match.bots], set[str]()
    for fixture in fixtures:
        if result := tournament.results.get(fixture.key):
            tiers = [part for tier in tiers for part in by_result(tier, result)]
            gave_up.update(set(fixture.bots) - set(result.finishers))
        elif not fixture.is_bye:
            left = tournament.withdrawn.intersection(fixture.bots)
            tiers = [part for tier in tiers for part in split(tier, left.__contains__)]
            gave_up.update(left)
    level = tier_across(tiers, places)
    if not gave_up.issuperset(level) and len(fixtures) <= PLAY_OFF_LIMIT:
        return KnockoutTable(fixtures, level=level)
    ranked = tuple(order_by_lot(tiers, tournament.plan, match.key))
    return KnockoutTable(fixtures, tuple(tiers), ranked, ranked[:places], by_lot=bool(level))


def next_fixtures(tournament: Tournament) -> list[Fixture]:
    """A table is seated as soon as those that feed it are settled."""
    if not tournament.fixtures:
        return first_round(tournament)
    state, fixtures = state_of(tournament), []
    for node in state.nodes:
        table = state.tables[node.at]
        if table.level:
            fixtures.append(tournament.match(*node.at, table.level, len(table.fixtures)))
        elif not table.fixtures and len(state.coming[node.at]) == node.size:
            fixtures.append(tournament.match(*node.at, state.coming[node.at]))
    return fixtures


def why_closed(tournament: Tournament) -> str | None:
    return "its bracket is drawn"


def resting_on(tournament: Tournament, disputed: Fixture) -> list[Fixture]:
    """The later play-offs of its table, and every table that its bots could have gone on to."""
    if not tournament.plan.format.has_bracket:
        return []
    here = disputed.round, disputed.table
    reached = {here}
    for node in state_of(tournament).nodes:
        if any(at in reached for at, _ in node.sources):
            reached.add(node.at)
    return [
        f
        for f in tournament.fixtures
        if (f.round, f.table) in reached
        and ((f.round, f.table) != here or f.play_off > disputed.play_off)
    ]


def order(tournament: Tournament) -> dict[str, tuple[int, int]]:
    """For each entrant, how far it came, and then its place at the final table."""
    is_single = tournament.plan.format is Format.KNOCKOUT
    return (_knockout_order if is_single else _double_order)(tournament, state_of(tournament))


def _knockout_order(tournament: Tournament, state: BracketState) -> dict[str, tuple[int, int]]:
    """By the rounds that it came through."""
    found = {entrant.bot: (0, 0) for entrant in tournament.entrants}
    for (round, _), table in state.tables.items():
        for rank, tier in enumerate(table.tiers, 1):
            out = (round - 1, rank if round == state.nodes[-1].at[0] else 1)
            found |= {bot: (round, 0) if bot in table.through else out for bot in tier}
    return found


def _double_order(tournament: Tournament, state: BracketState) -> dict[str, tuple[int, int]]:
    """By the rounds that it outlasted, of those in which a loser goes out."""
    eliminating = sorted({node.at[0] for node in state.nodes if node.side is not Side.WINNERS})
    goes_on = {slot for node in state.nodes for slot in node.sources}
    out = {}
    for node in state.nodes:
        for position, bot in enumerate(state.tables[node.at].ranked):
            if position >= node.places and (node.at, position) not in goes_on:
                tier = next(i for i, t in enumerate(state.tables[node.at].tiers, 1) if bot in t)
                out[bot] = eliminating.index(node.at[0]), tier if node.side is Side.FINAL else 1
    still_in = max((rounds + 1 for rounds, _ in out.values()), default=0), 0
    return {entrant.bot: out.get(entrant.bot, still_in) for entrant in tournament.entrants}
