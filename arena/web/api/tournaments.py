"""The API's routes for tournaments, and their shapes. The docstrings are its reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from arena.competition.formats import Format, Standing
from arena.records.match_json import iso_time
from arena.storage.tournaments import TournamentState, TournamentSummary
from arena.web.api.routes import LARGEST_PAGE, PREFIX
from arena.web.api.shapes import Error
from arena.web.backend import TheArena
from arena.web.http.visitors import TheVisitor
from arena.web.site import slug
from arena.web.tournaments.finding import TheTournament, newest
from arena.web.tournaments.overview import FixtureRow

router = APIRouter(prefix=f"{PREFIX}/tournaments", responses={"4XX": {"model": Error}})

_PageToken = Annotated[
    str, Query(pattern=r"^[0-9]{0,18}$", description="The last page's next_page_token.")
]


@dataclass(frozen=True)
class TournamentInfo:
    name: str
    slug: str
    pool: str
    game: str
    players: int
    format: Format
    state: TournamentState
    note: str
    rated: bool
    private: bool
    sign_up_open: bool
    starts_at: str | None
    started_at: str | None
    ended_at: str | None
    entrants: int
    matches_played: int
    matches_planned: int

    @classmethod
    def of(cls, summary: TournamentSummary) -> "TournamentInfo":
        settings, setup = summary.settings, summary.terms.setup
        times = (summary.starts_at, summary.started_at, summary.ended_at)
        starts, started, ended = (iso_time(time) if time else None for time in times)
        return cls(
            *(summary.name, slug(summary.name), summary.pool, setup.game.name, setup.players),
            *(settings.format, summary.state, summary.note, settings.rated, settings.private),
            *(summary.sign_up_open, starts, started, ended),
            *(summary.entrants, summary.matches_played, summary.matches_planned),
        )


@dataclass(frozen=True)
class Tournaments:
    tournaments: list[TournamentInfo]
    next_page_token: str


@dataclass(frozen=True)
class BracketPlace:
    round: int
    table: int
    onward: int | None
    bots: list[str]
    through: list[str]
    by_lot: bool


@dataclass(frozen=True)
class Standings:
    tournament: TournamentInfo
    standings: Sequence[Standing]
    bracket: list[BracketPlace]


@dataclass(frozen=True)
class Fixtures:
    fixtures: Sequence[FixtureRow]
    next_page_token: str


@router.get("")
def list_tournaments(
    backend: TheArena,
    visitor: TheVisitor,
    page_size: Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="1 to 200.")] = 50,
    page_token: _PageToken = "",
) -> Tournaments:
    """Tournaments, newest first. Private ones need the admin token."""
    found, older = newest(backend, visitor, page_size, int(page_token or 0))
    return Tournaments([TournamentInfo.of(summary) for summary in found], str(older or ""))


@router.get("/{tournament}")
def get_tournament(visitor: TheVisitor, event: TheTournament) -> Standings:
    """Standings and any bracket, by the tournament's name or slug. Owners need the admin token."""
    rows = [row if visitor.is_organiser else replace(row, owner=None) for row in event.standings]
    bracket = [
        BracketPlace(
            *(round.number, table.number, table.onward, [seat.bot for seat in table.seats]),
            *([seat.bot for seat in table.seats if seat.through], table.by_lot),
        )
        for round in event.bracket
        for table in round.tables
    ]
    return Standings(TournamentInfo.of(event.summary), rows, bracket)


@router.get("/{tournament}/fixtures")
def list_fixtures(event: TheTournament, page_token: _PageToken = "") -> Fixtures:
    """A tournament's tables in playing order, up to 48 a page, with results and match ids."""
    index, leaves = int(page_token or 0), event.leaves or [[]]
    if index >= len(leaves):
        raise HTTPException(400, "That page_token is past the last page.")
    return Fixtures(leaves[index], str(index + 1) if index + 1 < len(leaves) else "")
