"""The API's routes. Their docstrings are its reference."""

from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import JSONResponse, StreamingResponse

from arena.protocol.network.rate_limits import ConcurrencyLimit
from arena.queries import matches
from arena.queries.bots import Profile, profile
from arena.queries.lookups import arena_notice, find_bot
from arena.queries.paging import LARGEST_PAGE, Pager
from arena.records.match_json import ClaimedMatch, to_json
from arena.storage.matches.match_lists import Selection
from arena.storage.ratings import seasons
from arena.web.api import shapes
from arena.web.backend import TheArena
from arena.web.http.visitors import TheVisitor
from arena.web.live.watching import open_tables
from arena.web.replay.pages import compact
from arena.web.results.finding import TheReader, find_board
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
    return matches.MatchFilter(
        pool=pool or game or "",
        bot=bot or "",
        tournament=tournament or "",
        opponent=opponent,
        version=version,
        result=result,
        since=since,
        until=until,
    ).select(reader)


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
    return shapes.Leaderboard(find_board(backend, reader, name, season).rows)


@router.get("/bots/{pool}/{name:path}")
def get_bot(backend: TheArena, reader: TheReader, pool: str, name: str) -> Profile:
    """A bot's rating over time, its head-to-head records, its time use and its incidents."""
    return profile(reader, find_bot(reader, pool, name), find_board(backend, reader, pool).rows)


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
