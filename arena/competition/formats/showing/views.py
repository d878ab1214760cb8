"""A tournament's standings, and all that is shown of each of its stages."""

from dataclasses import dataclass
from enum import StrEnum
from string import ascii_uppercase

from arena.competition.formats import stages
from arena.competition.formats.leagues.race import RaceState, race_state
from arena.competition.formats.places import Standing, format_standings, rows_by
from arena.competition.formats.plan import Format
from arena.competition.formats.showing.bracket import BracketRound, bracket
from arena.competition.formats.showing.crosstable import Crosstable, crosstable
from arena.competition.formats.tournament import Tournament


class StageState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    FINISHED = "finished"


@dataclass(frozen=True)
class GroupView:
    """One group of a stage, or the whole of a stage that has no groups."""

    number: int
    """As in its fixtures: from 1, or 0 if the stage has no groups."""
    name: str
    """Such as "Group B". Empty if the stage has no groups."""
    standings: tuple[Standing, ...]
    """A play-off for the last place that goes on changes the places, and no other column."""
    bracket: tuple[BracketRound, ...]
    crosstable: Crosstable | None
    race: RaceState | None
    through: tuple[str, ...]
    """Those that go on to the next stage. Empty until the group is settled."""
    by_lot: bool
    """The last place that goes on stayed level, and a lot gave it."""


@dataclass(frozen=True)
class StageView:
    number: int
    """From 1."""
    name: str
    format: Format
    advance: int
    """How many go on from each group. 0 in the last stage."""
    state: StageState
    groups: tuple[GroupView, ...]
    """Empty until the stage is drawn."""


def standings(tournament: Tournament) -> list[Standing]:
    """Every entrant, best first, in 1, 2, 2, 4 style. Level entrants are listed by name."""
    if tournament.plan.stages:
        return rows_by(tournament, stages.order(tournament))
    return format_standings(tournament)


def race_of(tournament: Tournament) -> RaceState | None:
    """None unless it is a race that has started."""
    is_race = tournament.plan.format is Format.RACE and tournament.fixtures
    return race_state(tournament) if is_race else None


def stage_views(tournament: Tournament) -> list[StageView]:
    """Every stage, with those still to come. Empty for a tournament of one format."""
    views = []
    for number, stage in enumerate(tournament.plan.stages, 1):
        groups = stages.groups_of(tournament, number)
        state = StageState.FINISHED if all(g.settled for g in groups) else StageState.RUNNING
        views.append(
            StageView(
                number,
                stage.name,
                stage.plan.format,
                stage.advance,
                state if groups else StageState.WAITING,
                tuple(map(_group_view, groups)),
            )
        )
    return views


def group_name(number: int) -> str:
    """Group A to Group Z, and then Group 27. Empty for 0."""
    label = ascii_uppercase[number - 1] if number <= len(ascii_uppercase) else number
    return f"Group {label}" if number else ""


def _group_view(group: stages.GroupState) -> GroupView:
    return GroupView(
        group.play.plan.group,
        group_name(group.play.plan.group),
        tuple(group.standings),
        tuple(bracket(group.play)),
        crosstable(group.play, [row.bot for row in group.standings]),
        race_of(group.play),
        group.through,
        group.by_lot,
    )
