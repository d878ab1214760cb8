"""What is shown of tournaments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arena.competition.formats import (
    BracketRound,
    Fixture,
    Result,
    Standing,
    bracket,
    standings,
)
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

    @classmethod
    def of(
        cls, fixture: Fixture, due: bool, result: Result | None = None, match_id: str | None = None
    ) -> "FixtureRow":
        outcomes = sorted(result.outcomes.items(), key=lambda pair: pair[1].place) if result else ()
        seats = tuple(
            FixtureSeat(
                bot=bot,
                place=outcome.place,
                points=sum(outcome.points) if outcome.points and not outcome.forfeited else None,
                forfeited=outcome.forfeited,
                cause=outcome.cause,
            )
            for bot, outcome in outcomes
        )
        return cls(
            key=fixture.key,
            round=fixture.round,
            table=fixture.table,
            play_off=fixture.play_off,
            deals=fixture.deals,
            due=due,
            match_id=match_id,
            seats=seats or tuple(map(FixtureSeat, fixture.bots)),
        )


@dataclass(frozen=True)
class TournamentDetail:
    stored: Stored
    standings: Sequence[Standing]
    """Their owners are None, unless the viewer may see people."""
    bracket: Sequence[BracketRound]

    def fixtures(self) -> list[FixtureRow]:
        """In playing order."""
        stored, tournament = self.stored, self.stored.tournament
        return [
            FixtureRow.of(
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
    rows = standings(stored.tournament)
    shown = rows if reader.sees_people else [replace(row, owner=None) for row in rows]
    return TournamentDetail(stored, shown, bracket(stored.tournament))


def newest(reader: Reader, pager: Pager) -> tuple[Sequence[TournamentSummary], str]:
    """A page, and the token of the next."""
    found = tournaments.newest_first(reader.db, pager.to_read, pager.key, reader.sees_private)
    return pager.cut(found)
