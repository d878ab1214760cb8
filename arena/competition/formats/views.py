"""The one view of a tournament. Its pages draw it, and the API and the RPCs send it.

One of one format has a `bracket`, a `crosstable` or a `race`, as its format allows. One in stages
has none of these, but `stages`, each of whose groups has the same three.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby, permutations
from string import ascii_uppercase

from arena.competition.formats import stages
from arena.competition.formats.elimination import state_of
from arena.competition.formats.places import Standing, format_standings, rows_by
from arena.competition.formats.plan import Format
from arena.competition.formats.race import RaceState, race_state
from arena.competition.formats.tournament import Tournament
from arena.competition.formats.wiring import At, Side
from engine.text import ordinal

CROSSTABLE_LIMIT = 64
"""A larger field has no crosstable."""


@dataclass(frozen=True)
class BracketTable:
    """`BracketTable` and `BracketRound` in tournaments.proto describe the fields."""

    round: int
    table: int
    title: str
    side: Side
    bots: Sequence[str]
    through: Sequence[str]
    fixtures: Sequence[str]
    settled: bool
    by_lot: bool
    onward: int | None
    feeds: Sequence[At]
    drops: Sequence[At]


@dataclass(frozen=True)
class BracketRound:
    number: int
    title: str
    side: Side
    tables: Sequence[BracketTable]
    """Top to bottom. In a knockout and on the winners' side, no lines cross."""


@dataclass(frozen=True)
class CrossCell:
    """How the row's bot did against the column's, in the deals that both played."""

    score: float
    """The share of those deals in which it did better. A tie counts half."""
    matches: int
    deals: int


@dataclass(frozen=True)
class Crosstable:
    bots: Sequence[str]
    """The rows, and also the columns, in the order of the standings."""
    cells: Sequence[Sequence[CrossCell | None]]
    """By row and column. None on the diagonal, and for two bots that have not played each other."""


@dataclass(frozen=True)
class Placings:
    """How a group stands, or a whole tournament."""

    standings: Sequence[Standing]
    bracket: Sequence[BracketTable]
    """With the tables still to come: the winners' side, the losers', and then the final."""
    crosstable: Crosstable | None
    race: RaceState | None

    @property
    def rounds(self) -> list[BracketRound]:
        rounds = groupby(self.bracket, lambda table: (table.round, table.title, table.side))
        return [BracketRound(*heading, list(tables)) for heading, tables in rounds]


@dataclass(frozen=True)
class GroupView(Placings):
    """`Group` in tournaments.proto describes the fields."""

    name: str
    through: Sequence[str]
    by_lot: bool


class StageState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    FINISHED = "finished"


@dataclass(frozen=True)
class StageView:
    """`Stage` in tournaments.proto describes the fields."""

    number: int
    name: str
    format: Format
    advance: int
    state: StageState
    groups: Sequence[GroupView]


@dataclass(frozen=True)
class TournamentView(Placings):
    stages: Sequence[StageView]
    """With those still to come."""
    sure: bool | None
    """Whether the winner is surely the best. None unless it is a race, or ends in one."""


def standings(tournament: Tournament) -> list[Standing]:
    """Every entrant, best first, in 1, 2, 2, 4 style. Level entrants are listed by name."""
    if tournament.plan.stages:
        return rows_by(tournament, stages.order(tournament))
    return format_standings(tournament)


def view_of(tournament: Tournament) -> TournamentView:
    views = [_stage(tournament, n) for n, _ in enumerate(tournament.plan.stages, 1)]
    reached = {
        row.bot: ": ".join(dict.fromkeys((stage.name, row.reached or ordinal(row.place))))
        for stage in views
        for group in stage.groups
        for row in group.standings
    }
    rows = [replace(row, reached=reached.get(row.bot, "")) for row in standings(tournament)]
    whole = _placings(tournament, rows)
    races = [part.race for part in (views[-1].groups if views else [whole])]
    sure = bool(races) and all(race and race.sure for race in races)
    last_format = views[-1].format if views else tournament.plan.format
    return TournamentView(
        **vars(whole), stages=views, sure=sure if last_format is Format.RACE else None
    )


def group_name(number: int) -> str:
    """Group A to Group Z, and then Group 27. Empty for 0."""
    label = ascii_uppercase[number - 1] if number <= len(ascii_uppercase) else number
    return f"Group {label}" if number else ""


def _stage(tournament: Tournament, number: int) -> StageView:
    stage, groups = tournament.plan.stages[number - 1], stages.groups_of(tournament, number)
    state = StageState.FINISHED if all(g.settled for g in groups) else StageState.RUNNING
    views = [
        GroupView(
            **vars(_placings(group.play, group.standings)),
            name=group_name(group.play.plan.group),
            through=group.through,
            by_lot=group.by_lot,
        )
        for group in groups
    ]
    state = state if groups else StageState.WAITING
    return StageView(number, stage.name, stage.plan.format, stage.advance, state, views)


def _placings(play: Tournament, rows: Sequence[Standing]) -> Placings:
    format = play.plan.format if play.fixtures else None
    tables = _bracket(play) if format and format.has_bracket else []
    last = {bot: table for table in sorted(tables, key=lambda t: t.round) for bot in table.bots}
    has_crosstable = format is Format.ROUND_ROBIN and len(rows) <= CROSSTABLE_LIMIT
    return Placings(
        [replace(r, reached=_reached(r, last[r.bot])) if r.bot in last else r for r in rows],
        tables,
        _crosstable(play, [row.bot for row in rows]) if has_crosstable else None,
        race_state(play) if format is Format.RACE else None,
    )


def _reached(row: Standing, last: BracketTable) -> str:
    if row.bot in last.through:
        return "Winner"
    return last.title if last.settled or row.withdrawn else f"Still in: {last.title}"


def _bracket(tournament: Tournament) -> list[BracketTable]:
    state = state_of(tournament)
    next_at = {slot: node.at for node in state.nodes for slot in node.sources}
    tables = []
    for node in state.nodes:
        table = state.tables[node.at]
        feeds, drops = (
            sorted({next_at[slot] for slot in slots if slot in next_at})
            for slots in (node.winners, node.losers)
        )
        bots = table.ranked or state.coming[node.at]
        tables.append(
            BracketTable(
                *node.at,
                node.title,
                node.side,
                bots,
                through=[bot for bot in bots if bot in table.through],
                fixtures=[fixture.key for fixture in table.fixtures],
                settled=bool(table.tiers),
                by_lot=table.by_lot,
                onward=feeds[0][1] if feeds else None,
                feeds=feeds,
                drops=drops,
            )
        )
    return tables


def _crosstable(tournament: Tournament, bots: Sequence[str]) -> Crosstable:
    halves, matches, deals = (Counter[tuple[str, str]]() for _ in range(3))
    for result in tournament.results.values():
        for a, b in permutations(result.rivals, 2):
            both = list(zip(result.outcomes[a].points, result.outcomes[b].points, strict=True))
            halves[a, b] += sum([(mine > theirs) + (mine >= theirs) for mine, theirs in both])
            matches[a, b] += 1
            deals[a, b] += len(both)

    def cell(pair: tuple[str, str]) -> CrossCell | None:
        played = deals[pair]
        return CrossCell(halves[pair] / (2 * played), matches[pair], played) if played else None

    return Crosstable(bots, [[cell((a, b)) for b in bots] for a in bots])
