"""The API's routes for tournaments, and their shapes. The docstrings are its reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar, get_type_hints

from fastapi import APIRouter, HTTPException

from arena.competition.formats import Format, TournamentState, TournamentView
from arena.queries.lookups import slug
from arena.queries.paging import Pager
from arena.queries.tournaments import FixtureRow, newest
from arena.storage.tournaments import TournamentSummary
from arena.web.api.routes import PREFIX, PageSize, PageToken
from arena.web.api.shapes import Error
from arena.web.results.finding import TheReader
from arena.web.tournaments.routes import TheTournament
from engine.text import iso_time

T = TypeVar("T")

router = APIRouter(prefix=f"{PREFIX}/tournaments", responses={"4XX": {"model": Error}})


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
        setup, own = summary.terms.setup, vars(summary)
        times = {key: own[key] and iso_time(own[key]) for key in own if key.endswith("_at")}
        more = {"slug": slug(summary.name), "game": setup.game.name, "players": setup.players}
        return _copied(cls, summary, times | more)


@dataclass(frozen=True)
class Tournaments:
    tournaments: list[TournamentInfo]
    next_page_token: str


@dataclass(frozen=True)
class Standings(TournamentView):
    tournament: TournamentInfo


@dataclass(frozen=True)
class Fixtures:
    fixtures: Sequence[FixtureRow]
    next_page_token: str


@router.get("")
def list_tournaments(
    reader: TheReader, page_size: PageSize = 50, page_token: PageToken = ""
) -> Tournaments:
    """Tournaments, newest first. Private ones need the admin token."""
    found, older = newest(reader, Pager.of(page_size, page_token))
    return Tournaments([TournamentInfo.of(summary) for summary in found], older)


@router.get("/{tournament}")
def get_tournament(event: TheTournament) -> Standings:
    """Standings, with any bracket, crosstable, race or stages. Owners need the admin token."""
    return _copied(Standings, event, {"tournament": TournamentInfo.of(event.summary)})


@router.get("/{tournament}/fixtures")
def list_fixtures(event: TheTournament, page_token: PageToken = "") -> Fixtures:
    """A tournament's tables in playing order, up to 48 a page, with results and match ids."""
    index, table_pages = int(page_token or 0), event.table_pages or [[]]
    if index >= len(table_pages):
        raise HTTPException(400, "That page_token is past the last page.")
    return Fixtures(table_pages[index], str(index + 1) if index + 1 < len(table_pages) else "")


def _copied(shape: type[T], source: object, given: Mapping[str, object]) -> T:
    """Only the shape decides which keys there are, so none that the source has is sent unasked."""
    keys = get_type_hints(shape)
    return shape(**{key: given[key] if key in given else getattr(source, key) for key in keys})
