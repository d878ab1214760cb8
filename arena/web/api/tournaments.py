"""The API's routes for tournaments, and their shapes. The docstrings are its reference."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import APIRouter, HTTPException

from arena.competition.formats import (
    BracketRound,
    Crosstable,
    Format,
    GroupView,
    RaceState,
    Side,
    StageState,
    StageView,
    Standing,
)
from arena.queries.copying import copied
from arena.queries.lookups import slug
from arena.queries.paging import Pager
from arena.queries.tournaments import FixtureRow, newest
from arena.storage.tournaments import TournamentState, TournamentSummary
from arena.web.api.routes import PREFIX, PageSize, PageToken
from arena.web.api.shapes import Error
from arena.web.results.finding import TheReader
from arena.web.tournaments.finding import TheTournament
from engine.text import iso_time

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
        settings, setup = summary.settings, summary.terms.setup
        times = (summary.starts_at, summary.started_at, summary.ended_at)
        starts, started, ended = (iso_time(time) if time else None for time in times)
        return copied(
            cls,
            summary,
            slug=slug(summary.name),
            game=setup.game.name,
            players=setup.players,
            format=settings.format,
            rated=settings.rated,
            private=settings.private,
            starts_at=starts,
            started_at=started,
            ended_at=ended,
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
    title: str
    side: Side
    feeds: Sequence[tuple[int, int]]
    drops: Sequence[tuple[int, int]]
    """These two give the round and table at which its winners, and its losers, play next."""

    @classmethod
    def all_of(cls, rounds: Sequence[BracketRound]) -> "list[BracketPlace]":
        return [
            copied(
                cls,
                table,
                round=round.number,
                table=table.number,
                bots=[seat.bot for seat in table.seats],
                through=[seat.bot for seat in table.seats if seat.through],
                title=round.title,
                side=round.side,
            )
            for round in rounds
            for table in round.tables
        ]


@dataclass(frozen=True)
class GroupInfo:
    name: str
    standings: Sequence[Standing]
    bracket: list[BracketPlace]
    crosstable: Crosstable | None
    race: RaceState | None
    through: Sequence[str]
    by_lot: bool

    @classmethod
    def of(cls, group: GroupView) -> "GroupInfo":
        return copied(cls, group, bracket=BracketPlace.all_of(group.bracket))


@dataclass(frozen=True)
class StageInfo:
    name: str
    format: Format
    advance: int
    state: StageState
    groups: list[GroupInfo]

    @classmethod
    def of(cls, stage: StageView) -> "StageInfo":
        return copied(cls, stage, groups=[GroupInfo.of(group) for group in stage.groups])


@dataclass(frozen=True)
class Standings:
    tournament: TournamentInfo
    standings: Sequence[Standing]
    bracket: list[BracketPlace]
    crosstable: Crosstable | None
    race: RaceState | None
    sure: bool | None
    stages: list[StageInfo]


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
    return copied(
        Standings,
        event,
        tournament=TournamentInfo.of(event.summary),
        bracket=BracketPlace.all_of(event.bracket),
        stages=[StageInfo.of(stage) for stage in event.stages],
    )


@router.get("/{tournament}/fixtures")
def list_fixtures(event: TheTournament, page_token: PageToken = "") -> Fixtures:
    """A tournament's tables in playing order, up to 48 a page, with results and match ids."""
    index, table_pages = int(page_token or 0), event.table_pages or [[]]
    if index >= len(table_pages):
        raise HTTPException(400, "That page_token is past the last page.")
    return Fixtures(table_pages[index], str(index + 1) if index + 1 < len(table_pages) else "")
