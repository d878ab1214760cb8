"""The API's routes, and its OpenAPI document and reference page, which their docstrings fill."""

from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from arena.protocol.network.rate_limits import ConcurrencyLimit
from arena.queries import matches
from arena.queries.bots import Profile, profile
from arena.queries.lookups import arena_notice, find_bot
from arena.queries.paging import LARGEST_PAGE, Pager
from arena.queries.tournaments import newest
from arena.records.match_json import ClaimedMatch, to_json
from arena.storage.matches.match_lists import Selection
from arena.storage.ratings import seasons
from arena.web.api import shapes
from arena.web.backend import TheArena
from arena.web.http.app import show
from arena.web.http.visitors import TheReader, TheVisitor
from arena.web.live.watching import open_tables
from arena.web.replay.pages import compact
from arena.web.site import Page
from arena.web.tournaments.routes import TheTournament
from engine.text import iso_time

PREFIX = "/api/v1"
DOWNLOADS_AT_ONCE = 4
JSON_LINES = "application/jsonl"

router = APIRouter(prefix=PREFIX, responses={"4XX": {"model": shapes.Error}})
_downloads = ConcurrencyLimit(DOWNLOADS_AT_ONCE, f"{DOWNLOADS_AT_ONCE} downloads at once")

PageSize = Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="1 to 200.")]
PageToken = Annotated[
    str, Query(pattern=r"^[0-9]{0,18}$", description="The last page's next_page_token.")
]

_RESULTS = "void; or with bot: forfeited, or won or lost, which is against the opponent if given."
_Game = Annotated[str | None, Query(description="A game, which means its default pool.")]
_Pool = Annotated[str | None, Query(description="A pool, in place of game.")]
reference_router = APIRouter(include_in_schema=False)


def _selection(
    reader: TheReader,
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
    return matches.MatchFilter(*named, opponent, version, result, since, until).select(reader)


async def _download_slot() -> AsyncIterator[None]:
    with _downloads.hold("all"):
        yield


_Selected = Annotated[Selection, Depends(_selection)]


@router.get("/arena")
def get_arena(reader: TheReader) -> shapes.About:
    """The arena's title, the organiser's notice, and when the contest closes."""
    notice = arena_notice(reader)
    closes_at = iso_time(notice.closes_at) if notice.closes_at else None
    return shapes.About(notice.title, notice.text, closes_at)


@router.get("/pools")
def list_pools(reader: TheReader) -> shapes.Pools:
    """Every pool, with its terms and its closed seasons."""
    pools = reader.config.all_pools.values()
    return shapes.Pools([shapes.PoolInfo.of(p, seasons.closed(reader.db, p.name)) for p in pools])


@router.get("/leaderboard")
def get_leaderboard(
    backend: TheArena,
    reader: TheReader,
    game: _Game = None,
    pool: _Pool = None,
    season: Annotated[int | None, Query(ge=1, le=100_000, description="A closed season.")] = None,
) -> shapes.Leaderboard:
    """A pool's bots, best first. Those that are away come last."""
    if not (name := pool or game):
        raise HTTPException(400, "Name a game with ?game=, or a pool with ?pool=.")
    return shapes.Leaderboard(backend.board(reader, name, season).rows)


@router.get("/bots/{pool}/{name:path}")
def get_bot(backend: TheArena, reader: TheReader, pool: str, name: str) -> Profile:
    """A bot's rating over time, its head-to-head records, its time use and its incidents."""
    return profile(reader, find_bot(reader, pool, name), backend.board(reader, pool).rows)


@router.get("/matches")
def list_matches(
    reader: TheReader, selection: _Selected, page_size: PageSize = 50, page_token: PageToken = ""
) -> shapes.Matches:
    """Matches that are over, newest first and without their deals."""
    found, older = matches.page(reader, Pager.of(page_size, page_token), selection)
    return shapes.Matches([shapes.MatchBrief.of(match) for match in found], older)


@router.get("/matches/{match_id}", responses={200: {"model": ClaimedMatch}})
def get_match(reader: TheReader, match_id: str) -> Response:
    """A whole match, which `arena verify` can check."""
    return JSONResponse(to_json(matches.find_match(reader, match_id)))


_LINES: dict[int | str, dict[str, Any]] = {200: {"content": {JSON_LINES: {}}}}


@router.get(
    "/matches.jsonl",
    response_class=Response,
    responses=_LINES,
    dependencies=[Depends(_download_slot)],
)
def download_matches(
    backend: TheArena,
    reader: TheReader,
    selection: _Selected,
    after: Annotated[str | None, Query(description="The id of the last match you have.")] = None,
) -> Response:
    """Whole matches, oldest first and one a line, as `arena export` writes them."""
    start = matches.find_seq(reader, after) if after else 0  # refused before the answer begins

    def lines() -> Iterator[str]:
        with backend.connection(reader.viewer) as unhurried:
            for match in matches.oldest_first(unhurried, selection, start):
                yield compact(to_json(match))

    return StreamingResponse(lines(), media_type=JSON_LINES)


@router.get("/live")
def list_tables(backend: TheArena, visitor: TheVisitor) -> shapes.LiveTables:
    """Up to 100 matches under way, oldest first."""
    return shapes.LiveTables(
        [shapes.LiveTable.of(table) for table in open_tables(backend, visitor)]
    )


@router.get("/tournaments")
def list_tournaments(
    reader: TheReader, page_size: PageSize = 50, page_token: PageToken = ""
) -> shapes.Tournaments:
    """Tournaments, newest first. Private ones need the admin token."""
    found, older = newest(reader, Pager.of(page_size, page_token))
    return shapes.Tournaments([shapes.TournamentInfo.of(summary) for summary in found], older)


@router.get("/tournaments/{tournament}")
def get_tournament(event: TheTournament) -> shapes.Standings:
    """Standings, with any bracket, crosstable, race or stages. Owners need the admin token."""
    return shapes.Standings.of(event)


@router.get("/tournaments/{tournament}/fixtures")
def list_fixtures(event: TheTournament, page_token: PageToken = "") -> shapes.Fixtures:
    """A tournament's tables in playing order, up to 48 a page, with results and match ids."""
    index, table_pages = int(page_token or 0), event.table_pages or [[]]
    if index >= len(table_pages):
        raise HTTPException(400, "That page_token is past the last page.")
    return shapes.Fixtures(
        table_pages[index], str(index + 1) if index + 1 < len(table_pages) else ""
    )


@reference_router.get(f"{PREFIX}/openapi.json")
def openapi(request: Request) -> Response:
    return JSONResponse(_document(request))


@reference_router.get("/api")
def reference(request: Request, backend: TheArena) -> Response:
    context = {
        "paths": _document(request)["paths"],
        "root": str(request.base_url).rstrip("/"),
        "pool": next(iter(backend.config.all_pools)),
    }
    return show(request, Page("api", "api.html", context))


def _document(request: Request) -> dict[str, Any]:
    document: dict[str, Any] = request.app.openapi()
    document["info"]["version"] = PREFIX.rpartition("/")[2]
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{}, {"token": []}]
    return document
