"""The JSON API: what it answers with, its routes, and the documents that their docstrings fill.

Keys may be added to an answer, and none is taken away.
"""

from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel
from sqlite_utils import Database

from arena.competition.formats.plan import Format
from arena.competition.formats.tournament import TournamentState
from arena.competition.formats.views import TournamentView
from arena.protocol.network.rate_limits import ConcurrencyLimit
from arena.queries import matches
from arena.queries.boards import Author, PoolBoard, authors
from arena.queries.bots import Profile, profile
from arena.queries.lookups import arena_notice, coming, find_bot, slug
from arena.queries.paging import LARGEST_PAGE, Pager
from arena.queries.tournaments import FixtureRow, TournamentDetail, newest
from arena.records.match_json import ClaimedMatch, to_json
from arena.settings import config
from arena.storage.matches.match_lists import EntrantScore, MatchSummary, Selection
from arena.storage.matches.match_log import Purpose
from arena.storage.ratings import seasons, snapshots
from arena.storage.ratings.leaderboard import Row
from arena.storage.ratings.seasons import Season
from arena.storage.ratings.snapshots import Snapshot
from arena.storage.tournaments import TournamentSummary
from arena.v1.site_pb2 import OpenTable
from arena.web.forms import NOT_STORED
from arena.web.live.watching import open_tables
from arena.web.replay.pages import compact
from arena.web.results.pages import board_sheet
from arena.web.site import Page
from arena.web.tournaments.routes import TheTournament
from arena.web.visits import TheVisit
from engine.text import iso_time

T = TypeVar("T")
PREFIX = "/api/v1"
DOWNLOADS_AT_ONCE = 4
JSON_LINES = "application/jsonl"

_downloads = ConcurrencyLimit(DOWNLOADS_AT_ONCE, f"{DOWNLOADS_AT_ONCE} downloads at once")

PageSize = Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="1 to 200.")]
PageToken = Annotated[
    str, Query(pattern=r"^[0-9]{0,18}$", description="The last page's next_page_token.")
]

_RESULTS = "void; or with bot: forfeited, or won or lost, which is against the opponent if given."
_Game = Annotated[str | None, Query(description="A game, which means its default pool.")]
_Pool = Annotated[str | None, Query(description="A pool, in place of game.")]


class Error(BaseModel):
    error: str


class NextRun(BaseModel):
    what: str
    at: str


class NextRuns(BaseModel):
    runs: list[NextRun]


class About(BaseModel):
    title: str
    notice: str
    closes_at: str | None


class PoolInfo(BaseModel):
    name: str
    game: str
    players: int
    options: dict[str, int | str]
    deals: int
    move_time: float
    bank: float
    closed_seasons: Sequence[Season]
    snapshots: Sequence[Snapshot]

    @classmethod
    def of(cls, pool: config.Pool, db: Database) -> "PoolInfo":
        setup = pool.terms.setup
        game = {"game": setup.game.name, "players": setup.players, "options": dict(setup.options)}
        closed, taken = seasons.closed(db, pool.name), snapshots.of_pool(db, pool.name)
        return _copied(
            cls, pool.terms, name=pool.name, closed_seasons=closed, snapshots=taken, **game
        )


class Pools(BaseModel):
    pools: list[PoolInfo]


class Leaderboard(BaseModel):
    rows: list[Row]


class StaffSnapshot(Leaderboard):
    authors: list[Author]


class MatchBrief(BaseModel):
    id: str
    pool: str
    purpose: Purpose
    tournament: str | None
    status: Literal["finished", "void"]
    rated: bool
    finished_at: str
    entrants: Sequence[EntrantScore]

    @classmethod
    def of(cls, match: MatchSummary) -> "MatchBrief":
        status = "void" if match.void_reason else "finished"
        return _copied(cls, match, status=status, finished_at=iso_time(match.finished_at))


class Matches(BaseModel):
    matches: list[MatchBrief]
    next_page_token: str
    """Empty on the last page."""


class LiveTable(BaseModel):
    id: str
    pool: str
    purpose: Purpose
    tournament: str | None
    entrants: list[str]
    points: list[float]
    deals_played: int
    deals: int

    @classmethod
    def of(cls, table: OpenTable) -> "LiveTable":
        tournament, deals = table.tournament or None, table.terms.deals
        return _copied(cls, table, id=table.match_id, tournament=tournament, deals=deals)


class LiveTables(BaseModel):
    tables: list[LiveTable]


class TournamentInfo(BaseModel):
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
        return _copied(cls, summary, **times, **more)


class Tournaments(BaseModel):
    tournaments: list[TournamentInfo]
    next_page_token: str


@dataclass(frozen=True)
class Standings(TournamentView):
    tournament: TournamentInfo

    @classmethod
    def of(cls, event: TournamentDetail) -> "Standings":
        return _copied(cls, event, tournament=TournamentInfo.of(event.summary))


class Fixtures(BaseModel):
    fixtures: Sequence[FixtureRow]
    next_page_token: str


def _copied(shape: type[T], source: object, **given: object) -> T:
    """Only the shape decides which keys there are, so none that the source has is sent unasked."""
    keys = signature(shape).parameters
    return shape(**{key: given[key] if key in given else getattr(source, key) for key in keys})


def _selection(
    visit: TheVisit,
    game: _Game = None,
    pool: _Pool = None,
    bot: Annotated[str | None, Query(description="Only this bot's.")] = None,
    tournament: Annotated[str | None, Query(description="Only this tournament's.")] = None,
    opponent: Annotated[str, Query(description="Only against this bot. Needs bot.")] = "",
    version: Annotated[str, Query(description="Only this version's. Needs bot.")] = "",
    result: Annotated[str, Query(description=_RESULTS)] = "",
    since: Annotated[str, Query(description="The first day, in UTC, such as 2030-05-17.")] = "",
    until: Annotated[str, Query(description="The last day, in UTC.")] = "",
) -> Selection:
    named = pool or game or "", bot or "", tournament or ""
    return matches.MatchFilter(*named, opponent, version, result, since, until).select(visit.reader)


def _board(
    visit: TheVisit,
    game: _Game = None,
    pool: _Pool = None,
    season: Annotated[int | None, Query(ge=1, le=100_000, description="A closed season.")] = None,
    snapshot: Annotated[str, Query(description="A snapshot's name.")] = "",
    division: Annotated[str, Query(description="Only this one, such as section=A.")] = "",
) -> PoolBoard:
    if not (name := pool or game):
        raise HTTPException(400, "Name a game with ?game=, or a pool with ?pool=.")
    return visit.board(name, season, snapshot, division)


async def _download_slot() -> AsyncIterator[None]:
    with _downloads.hold("all"):
        yield


_Selected = Annotated[Selection, Depends(_selection)]
_Board = Annotated[PoolBoard, Depends(_board)]
_SHEET: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}
_LINES: dict[int | str, dict[str, Any]] = {200: {"content": {JSON_LINES: {}}}}

router = APIRouter(prefix=PREFIX, responses={"4XX": {"model": Error}})
reference_router = APIRouter(include_in_schema=False)


@router.get("/arena")
def get_arena(visit: TheVisit) -> About:
    """The arena's title, the organiser's notice, and when the contest closes."""
    notice = arena_notice(visit.reader)
    closes_at = iso_time(notice.closes_at) if notice.closes_at else None
    return About(title=notice.title, notice=notice.text, closes_at=closes_at)


@router.get("/schedule")
def get_schedule(visit: TheVisit) -> NextRuns:
    """The next snapshot or public tournament of each entry in the schedule, soonest first."""
    return NextRuns(runs=[NextRun(what=r.what, at=iso_time(r.at)) for r in coming(visit.reader)])


@router.get("/pools")
def list_pools(visit: TheVisit) -> Pools:
    """Every pool, with its terms, closed seasons and snapshots."""
    return Pools(pools=[PoolInfo.of(p, visit.reader.db) for p in visit.config.all_pools.values()])


@router.get("/leaderboard")
def get_leaderboard(visit: TheVisit, board: _Board) -> StaffSnapshot | Leaderboard:
    """A pool's bots, best first, then those that are away. The staff see a snapshot's people."""
    if board.snapshot and visit.reader.sees_people:
        return StaffSnapshot(rows=board.rows, authors=authors(visit.reader, board))
    return Leaderboard(rows=board.rows)


@router.get("/leaderboard.csv", response_class=Response, responses=_SHEET)
def download_leaderboard(visit: TheVisit, board: _Board) -> Response:
    """The same as a sheet. With a token of the staff, it has a row for each person."""
    headers = {"Content-Disposition": f'attachment; filename="{board.pool.name}.csv"', **NOT_STORED}
    return Response(board_sheet(visit.reader, board), media_type="text/csv", headers=headers)


@router.get("/bots/{pool}/{name:path}")
def get_bot(visit: TheVisit, pool: str, name: str) -> Profile:
    """A bot's rating over time, its head-to-head records, its time use and its incidents."""
    return profile(visit.reader, find_bot(visit.reader, pool, name), visit.board(pool).rows)


@router.get("/matches")
def list_matches(
    visit: TheVisit, selection: _Selected, page_size: PageSize = 50, page_token: PageToken = ""
) -> Matches:
    """Matches that are over, newest first and without their deals."""
    found, older = matches.page(visit.reader, Pager.of(page_size, page_token), selection)
    return Matches(matches=[*map(MatchBrief.of, found)], next_page_token=older)


@router.get("/matches/{match_id}", responses={200: {"model": ClaimedMatch}})
def get_match(visit: TheVisit, match_id: str) -> Response:
    """A whole match, which `arena verify` can check."""
    return JSONResponse(to_json(matches.find_match(visit.reader, match_id)))


@router.get(
    "/matches.jsonl",
    response_class=Response,
    responses=_LINES,
    dependencies=[Depends(_download_slot)],
)
def download_matches(
    visit: TheVisit,
    selection: _Selected,
    after: Annotated[str | None, Query(description="The id of the last match you have.")] = None,
) -> Response:
    """Whole matches, oldest first and one a line, as `arena export` writes them."""
    start = matches.find_seq(visit.reader, after) if after else 0  # refused before it begins

    def lines() -> Iterator[str]:
        with visit.backend.connection(visit.visitor) as unhurried:
            for match in matches.oldest_first(unhurried, selection, start):
                yield compact(to_json(match))

    return StreamingResponse(lines(), media_type=JSON_LINES)


@router.get("/live")
def list_tables(visit: TheVisit) -> LiveTables:
    """Up to 100 matches under way, oldest first."""
    return LiveTables(tables=[LiveTable.of(table) for table in open_tables(visit)])


@router.get("/tournaments")
def list_tournaments(
    visit: TheVisit, page_size: PageSize = 50, page_token: PageToken = ""
) -> Tournaments:
    """Tournaments, newest first. Private ones need a staff token."""
    found, older = newest(visit.reader, Pager.of(page_size, page_token))
    return Tournaments(tournaments=[*map(TournamentInfo.of, found)], next_page_token=older)


@router.get("/tournaments/{tournament}")
def get_tournament(event: TheTournament) -> Standings:
    """Standings, with any bracket, crosstable, race or stages. Owners need a staff token."""
    return Standings.of(event)


@router.get("/tournaments/{tournament}/fixtures")
def list_fixtures(event: TheTournament, page_token: PageToken = "") -> Fixtures:
    """A tournament's tables in playing order, up to 48 a page, with results and match ids."""
    index, table_pages = int(page_token or 0), event.table_pages or [[]]
    if index >= len(table_pages):
        raise HTTPException(400, "That page_token is past the last page.")
    following = str(index + 1) if index + 1 < len(table_pages) else ""
    return Fixtures(fixtures=table_pages[index], next_page_token=following)


@reference_router.get(f"{PREFIX}/openapi.json")
def openapi(visit: TheVisit) -> Response:
    return JSONResponse(_document(visit.request))


@reference_router.get("/api")
def reference(visit: TheVisit) -> Response:
    context = {
        "paths": _document(visit.request)["paths"],
        "root": str(visit.request.base_url).rstrip("/"),
        "pool": next(iter(visit.config.all_pools)),
    }
    return visit.show(Page("api", "api.html", context))


def _document(request: Request) -> dict[str, Any]:
    document: dict[str, Any] = request.app.openapi()
    document["info"]["version"] = PREFIX.rpartition("/")[2]
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{}, {"token": []}]
    return document
