"""A knockout or a double elimination as it is drawn: columns of tables that lead to others."""

from dataclasses import dataclass
from itertools import groupby

from arena.competition.formats.brackets.elimination import state_of
from arena.competition.formats.brackets.judging import KnockoutTable
from arena.competition.formats.brackets.wiring import At, Side
from arena.competition.formats.tournament import Fixture, Tournament


@dataclass(frozen=True)
class BracketSeat:
    bot: str
    points: tuple[float | None, ...]
    """Its total in each of the table's fixtures; None where it has not played or has forfeited."""
    through: bool
    """It goes on to the next round, or wins the final."""
    forfeited: bool
    withdrawn: bool


@dataclass(frozen=True)
class BracketTable:
    number: int
    onward: int | None
    """The number of the first table in `feeds`. None for the final."""
    seats: tuple[BracketSeat, ...]
    """Best first once settled. Before the table is seated, those known to be coming."""
    fixtures: tuple[Fixture, ...]
    """The match or the bye, then any play-offs. Empty before the table is seated."""
    settled: bool
    by_lot: bool
    """It stayed level, and a lot chose who went on."""
    feeds: tuple[At, ...] = ()
    """The round and number of each table that those who go on play at. No two tables share both."""
    drops: tuple[At, ...] = ()
    """The same for those who lose here and play on, in a double elimination."""


@dataclass(frozen=True)
class BracketRound:
    number: int
    title: str
    tables: tuple[BracketTable, ...]
    """Top to bottom. In a knockout and on the winners' side, no lines cross."""
    side: Side = Side.WINNERS
    """A knockout has only this side. Rounds on different sides may have the same number."""


def bracket(tournament: Tournament) -> list[BracketRound]:
    """Every table, with those still to come. Empty unless it has a bracket and is under way.

    A double elimination gives the winners' rounds, then the losers', and then the final. The
    second final is given only once it is needed.
    """
    if not tournament.plan.format.has_bracket:
        return []
    state = state_of(tournament)
    leads_to: dict[tuple[At, bool], dict[At, None]] = {}  # by table, for its winners and its losers
    places = {node.at: node.places for node in state.nodes}
    for node in state.nodes:
        for at, position in node.sources:
            leads_to.setdefault((at, position < places[at]), {})[node.at] = None

    def drawn(at: At) -> BracketTable:
        table, feeds = state.tables[at], tuple(leads_to.get((at, True), ()))
        return BracketTable(
            number=at[1],
            onward=feeds[0][1] if feeds else None,
            seats=tuple(_seat(tournament, table, bot) for bot in table.ranked or state.coming[at]),
            fixtures=table.fixtures,
            settled=bool(table.tiers),
            by_lot=table.by_lot,
            feeds=feeds,
            drops=tuple(leads_to.get((at, False), ())),
        )

    rounds = groupby(state.nodes, lambda node: (node.side, node.at[0], node.title))
    return [
        BracketRound(number, title, tuple(drawn(node.at) for node in nodes), side)
        for (side, number, title), nodes in rounds
    ]


def _seat(tournament: Tournament, table: KnockoutTable, bot: str) -> BracketSeat:
    results = [tournament.results.get(fixture.key) for fixture in table.fixtures]
    outcomes = [result.outcomes.get(bot) if result else None for result in results]
    return BracketSeat(
        bot,
        points=tuple(sum(o.points) if o and not o.forfeited else None for o in outcomes),
        through=bot in table.through,
        forfeited=any(outcome.forfeited for outcome in outcomes if outcome),
        withdrawn=bot in tournament.withdrawn,
    )
