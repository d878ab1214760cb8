"""What is shown of tournaments.

A tournament of one format has a `bracket`, a `crosstable` or a `race`, as its format allows. One
in stages has none of these, but `stages`, each of whose groups has the same three. The shapes are
in `competition/formats/showing/` and `competition/formats/leagues/race.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arena.competition.formats import (
    BracketRound,
    Crosstable,
    Fixture,
    Format,
    Plan,
    RaceState,
    Result,
    StageView,
    Standing,
    bracket,
    crosstable,
    group_name,
    race_of,
    stage_views,
    standings,
)
from arena.queries.copying import copied
from arena.queries.paging import Pager
from arena.queries.reader import Reader
from arena.storage import tournaments
from arena.storage.tournaments import Stored, TournamentSummary


@dataclass(frozen=True)
class FixtureSeat:
    bot: str
    place: int | None = None
    points: float | None = None
    """None if it has not played, or has forfeited."""
    forfeited: bool = False
    cause: str = ""
    """Why it forfeited."""


@dataclass(frozen=True)
class FixtureRow:
    """A fixture and what came of it."""

    key: str
    round: int
    table: int
    play_off: int
    deals: int
    """0 for a bye."""
    due: bool
    match_id: str | None
    seats: tuple[FixtureSeat, ...]
    """Best first, once there is a result."""
    stage: int = 0
    group: int = 0
    decider: int = 0
    """As in `Fixture`. Rounds count from 1 again in each stage, group and decider."""
    part: str = ""
    """Those three in words, such as "Groups, Group B, play-off 1". Empty without stages."""

    @classmethod
    def of(
        cls,
        plan: Plan,
        fixture: Fixture,
        due: bool,
        result: Result | None = None,
        match_id: str | None = None,
    ) -> "FixtureRow":
        outcomes = sorted(result.outcomes.items(), key=lambda pair: pair[1].place) if result else ()
        seats = tuple(
            copied(
                FixtureSeat,
                outcome,
                bot=bot,
                points=sum(outcome.points) if outcome.points and not outcome.forfeited else None,
            )
            for bot, outcome in outcomes
        )
        return copied(
            cls,
            fixture,
            due=due,
            match_id=match_id,
            seats=seats or tuple(map(FixtureSeat, fixture.bots)),
            part=_part(plan, fixture),
        )


@dataclass(frozen=True)
class TournamentDetail:
    stored: Stored
    standings: Sequence[Standing]
    """Their owners are None, unless the viewer may see people. With stages, they cover them all."""
    bracket: Sequence[BracketRound]
    crosstable: Crosstable | None
    race: RaceState | None
    stages: Sequence[StageView]
    """`stored.summary.terms_of(stage.number)` gives a stage's terms."""

    @property
    def sure(self) -> bool | None:
        """Whether the winner is surely the best. None unless it is a race, or ends in one."""
        if self.stages and self.stages[-1].format is Format.RACE:
            races = [group.race for group in self.stages[-1].groups]
        elif self.stored.summary.settings.format is Format.RACE:
            races = [self.race]
        else:
            return None
        return bool(races) and all(race and race.sure for race in races)

    def fixtures(self) -> list[FixtureRow]:
        """By stage, group and round."""
        stored, tournament = self.stored, self.stored.tournament
        return [
            FixtureRow.of(
                tournament.plan,
                fixture,
                due=tournament.is_due(fixture) and not stored.summary.state.ended,
                result=tournament.results.get(fixture.key),
                match_id=stored.match_ids.get(fixture.key),
            )
            for fixture in tournament.fixtures
        ]


def detail(reader: Reader, summary: TournamentSummary) -> TournamentDetail:
    """Of a tournament that `newest` or `find_tournament` has given this viewer."""
    stored = tournaments.load(reader.db, summary.id)
    tournament = stored.tournament

    def shown(rows: Sequence[Standing]) -> tuple[Standing, ...]:
        return tuple(row if reader.sees_people else replace(row, owner=None) for row in rows)

    rows = shown(standings(tournament))
    stages = [
        replace(stage, groups=tuple(replace(g, standings=shown(g.standings)) for g in stage.groups))
        for stage in stage_views(tournament)
    ]
    pairs = crosstable(tournament, [row.bot for row in rows])
    return TournamentDetail(stored, rows, bracket(tournament), pairs, race_of(tournament), stages)


def newest(reader: Reader, pager: Pager) -> tuple[Sequence[TournamentSummary], str]:
    """A page, and the token of the next."""
    found = tournaments.newest_first(reader.db, pager.to_read, pager.key, reader.sees_private)
    return pager.cut(found)


def _part(plan: Plan, fixture: Fixture) -> str:
    stage = plan.stages[fixture.stage - 1].name if fixture.stage else ""
    decider = f"play-off {fixture.decider}" if fixture.decider else ""
    return ", ".join(filter(None, (stage, group_name(fixture.group), decider)))
