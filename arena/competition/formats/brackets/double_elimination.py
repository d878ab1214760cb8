"""Double elimination: a knockout whose losers play on, until they lose a second time."""

from collections import defaultdict
from dataclasses import dataclass, field

from arena.competition.formats.brackets.knockout import KnockoutTable, first_round
from arena.competition.formats.brackets.wiring import (
    At,
    Side,
    TableNode,
    double_wiring,
    second_final,
)
from arena.competition.formats.tiers import (
    PLAY_OFF_LIMIT,
    by_result,
    order_by_lot,
    split,
    tier_across,
)
from arena.competition.formats.tournament import Fixture, Tournament


@dataclass
class BracketState:
    nodes: list[TableNode]
    """With the second final, once it is needed."""
    coming: dict[At, list[str]] = field(default_factory=dict)
    """For every table, the bots that are known to play there."""
    tables: dict[At, KnockoutTable] = field(default_factory=dict)
    """Those that have been seated."""
    ranked: dict[At, list[str]] = field(default_factory=dict)
    """The bots of each settled table, best first."""


def state_of(tournament: Tournament) -> BracketState:
    fixtures = defaultdict(list)
    for fixture in sorted(tournament.fixtures, key=lambda fixture: fixture.turn):
        fixtures[fixture.round, fixture.table].append(fixture)
    sizes = [len(own[0].bots) for (round, _), own in fixtures.items() if round == 1]
    state = BracketState(double_wiring(tournament.plan.seats, sizes) if sizes else [])

    def settle(node: TableNode) -> None:
        known = [state.ranked[at][position] for at, position in node.sources if at in state.ranked]
        state.coming[node.at] = known
        if own := fixtures.get(node.at):
            state.coming[node.at] = list(own[0].bots)
            state.tables[node.at], ranked = _judge(tournament, tuple(own), node.places)
            if ranked:
                state.ranked[node.at] = ranked

    for node in state.nodes:
        settle(node)
    if state.nodes and (ranked := state.ranked.get((final := state.nodes[-1]).at)):
        unbeaten = state.ranked[final.sources[0][0]][0]
        if ranked[0] != unbeaten:
            state.nodes.append(second_final(final, ranked.index(unbeaten)))
            settle(state.nodes[-1])
    return state


def next_fixtures(tournament: Tournament) -> list[Fixture]:
    """A table is seated as soon as those that feed it are settled."""
    if not tournament.fixtures:
        return first_round(tournament)
    state, fixtures = state_of(tournament), []
    for node in state.nodes:
        table = state.tables.get(node.at)
        if table and table.level:
            fixtures.append(tournament.match(*node.at, table.level, len(table.fixtures)))
        elif not table and len(state.coming[node.at]) == node.size:
            fixtures.append(tournament.match(*node.at, state.coming[node.at]))
    return fixtures


def why_closed(tournament: Tournament) -> str | None:
    return "its bracket is drawn"


def resting_on(tournament: Tournament, disputed: Fixture) -> list[Fixture]:
    """The later play-offs of its table, and every table that its bots could have gone on to."""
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
    """For each entrant, the rounds of going out that it outlasted, and its place in the final."""
    state = state_of(tournament)
    deadly = sorted({node.at[0] for node in state.nodes if node.side is not Side.WINNERS})
    goes_on = {slot for node in state.nodes for slot in node.sources}
    out = {}
    for node in state.nodes:
        for position, bot in enumerate(state.ranked.get(node.at, ())):
            if position >= node.places and (node.at, position) not in goes_on:
                tier = next(i for i, t in enumerate(state.tables[node.at].tiers, 1) if bot in t)
                out[bot] = deadly.index(node.at[0]), tier if node.side is Side.FINAL else 1
    still_in = max((rounds + 1 for rounds, _ in out.values()), default=0), 0
    return {entrant.bot: out.get(entrant.bot, still_in) for entrant in tournament.entrants}


def _judge(
    tournament: Tournament, fixtures: tuple[Fixture, ...], places: int
) -> tuple[KnockoutTable, list[str]]:
    """The table, and its bots in order if it is settled.

    Its losers may be playing already, so no later withdrawal may change that order.
    """
    if any(tournament.is_due(fixture) for fixture in fixtures):
        return KnockoutTable(fixtures), []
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
        return KnockoutTable(fixtures, level=level), []
    ranked = order_by_lot(tiers, tournament.plan, match.key)
    return KnockoutTable(fixtures, tuple(tiers), tuple(ranked[:places]), bool(level)), ranked
