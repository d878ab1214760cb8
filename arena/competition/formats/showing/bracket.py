"""A knockout or a double elimination as it is drawn: columns of tables that lead to others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from arena.competition.formats.brackets import double_elimination
from arena.competition.formats.brackets.knockout import KnockoutTable, shape_of, tables_of
from arena.competition.formats.brackets.wiring import At, Side
from arena.competition.formats.plan import Format
from arena.competition.formats.tournament import Fixture, Tournament

_TITLES = ("Final", "Semi-finals")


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
    if not tournament.plan.format.has_bracket or not tournament.fixtures:
        return []
    is_single = tournament.plan.format is Format.KNOCKOUT
    return _knockout(tournament) if is_single else _double_elimination(tournament)


def _knockout(tournament: Tournament) -> list[BracketRound]:
    shape, tables = shape_of(tournament), tables_of(tournament)

    def drawn(round: int, number: int) -> BracketTable:
        table = tables.get((round, number), KnockoutTable(()))
        if table.fixtures:
            bots = [bot for tier in table.tiers or [table.fixtures[0].bots] for bot in tier]
        else:
            feeders = [(round - 1, number * shape.feeders - i) for i in range(shape.feeders)]
            bots = [bot for at in sorted(feeders) if at in tables for bot in tables[at].through]
        feeds = [(round + 1, shape.onward(number))] if round < shape.rounds else []
        return _table(tournament, number, table, bots, feeds)

    return [
        BracketRound(
            round,
            dict(enumerate(_TITLES)).get(shape.rounds - round, f"Round {round}"),
            tuple(drawn(round, number + 1) for number in range(shape.tables_in(round))),
        )
        for round in range(1, shape.rounds + 1)
    ]


def _double_elimination(tournament: Tournament) -> list[BracketRound]:
    state = double_elimination.state_of(tournament)
    feeds: dict[tuple[At, bool], dict[At, None]] = {}
    places = {node.at: node.places for node in state.nodes}
    for node in state.nodes:
        for at, position in node.sources:
            feeds.setdefault((at, position < places[at]), {})[node.at] = None
    rounds = []
    for (side, number, title), nodes in groupby(state.nodes, lambda n: (n.side, n.at[0], n.title)):
        tables = []
        for node in nodes:
            table = state.tables.get(node.at, KnockoutTable(()))
            bots = state.ranked.get(node.at) or state.coming[node.at]
            up, down = (list(feeds.get((node.at, won), ())) for won in (True, False))
            tables.append(_table(tournament, node.at[1], table, bots, up, down))
        rounds.append(BracketRound(number, title, tuple(tables), side))
    return rounds


def _table(
    tournament: Tournament,
    number: int,
    table: KnockoutTable,
    bots: Sequence[str],
    feeds: Sequence[At],
    drops: Sequence[At] = (),
) -> BracketTable:
    return BracketTable(
        number,
        onward=feeds[0][1] if feeds else None,
        seats=tuple(_seat(tournament, table, bot) for bot in bots),
        fixtures=table.fixtures,
        settled=bool(table.tiers),
        by_lot=table.by_lot,
        feeds=tuple(feeds),
        drops=tuple(drops),
    )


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
