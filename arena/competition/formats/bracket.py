"""A knockout as it is drawn: columns of tables, each leading to one on its right."""

from dataclasses import dataclass

from arena.competition.formats.knockout import KnockoutTable, shape_of, tables_of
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
    """The number of the next round's table that this one feeds. None for the final."""
    seats: tuple[BracketSeat, ...]
    """Best first once settled. Before the table is seated, those known to be coming."""
    fixtures: tuple[Fixture, ...]
    """The match or the bye, then any play-offs. Empty before the table is seated."""
    settled: bool
    by_lot: bool
    """It stayed level, and a lot chose who went on."""


@dataclass(frozen=True)
class BracketRound:
    number: int
    title: str
    tables: tuple[BracketTable, ...]
    """Top to bottom. Those that feed one table are adjacent, so no lines cross."""


def bracket(tournament: Tournament) -> list[BracketRound]:
    """The whole tree, with the tables still to come. Empty unless it is a knockout under way."""
    if tournament.plan.format != Format.KNOCKOUT or not tournament.fixtures:
        return []
    shape, tables = shape_of(tournament), tables_of(tournament)

    def drawn(round: int, number: int) -> BracketTable:
        table = tables.get((round, number), KnockoutTable(()))
        if table.fixtures:
            bots = [bot for tier in table.tiers or [table.fixtures[0].bots] for bot in tier]
        else:
            feeders = [(round - 1, number * shape.feeders - i) for i in range(shape.feeders)]
            bots = [bot for at in sorted(feeders) if at in tables for bot in tables[at].through]
        return BracketTable(
            number,
            onward=shape.onward(number) if round < shape.rounds else None,
            seats=tuple(_seat(tournament, table, bot) for bot in bots),
            fixtures=table.fixtures,
            settled=bool(table.tiers),
            by_lot=table.by_lot,
        )

    return [
        BracketRound(
            round,
            dict(enumerate(_TITLES)).get(shape.rounds - round, f"Round {round}"),
            tuple(drawn(round, number + 1) for number in range(shape.tables_in(round))),
        )
        for round in range(1, shape.rounds + 1)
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
