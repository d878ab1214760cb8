"""The API's routes. Their docstrings are its reference."""

from collections.abc import Iterator
from threading import BoundedSemaphore
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import JSONResponse, StreamingResponse

from arena.records.match_json import ClaimedMatch, to_json
from arena.storage.matches import match_lists, match_log
from arena.storage.matches.match_lists import LAST_SEQ, Selection
from arena.storage.ratings import seasons
from arena.web.api import shapes
from arena.web.backend import TheArena
from arena.web.http.visitors import TheVisitor
from arena.web.live.watching import open_tables
from arena.web.replay.pages import compact
from arena.web.results.bot import Profile, profile
from arena.web.results.finding import find_board, find_bot, find_match, find_seq, select_matches

PREFIX = "/api/v1"
LARGEST_PAGE = 200
DOWNLOADS_AT_ONCE = 4
JSON_LINES = "application/jsonl"

router = APIRouter(prefix=PREFIX, responses={"4XX": {"model": shapes.Error}})
_downloads = BoundedSemaphore(DOWNLOADS_AT_ONCE)

_Game = Annotated[str | None, Query(description="A game, which means its default pool.")]
_Pool = Annotated[str | None, Query(description="A pool, in place of game.")]


def _selection(
    backend: TheArena,
    visitor: TheVisitor,
    game: _Game = None,
    pool: _Pool = None,
    bot: Annotated[str | None, Query(description="Only this bot's. Needs game or pool.")] = None,
    tournament: Annotated[str | None, Query(description="Only this tournament's.")] = None,
) -> Selection:
    return select_matches(backend, visitor, pool or game, bot, tournament)


def _download_slot() -> Iterator[None]:
    if not _downloads.acquire(blocking=False):
        why = f"{DOWNLOADS_AT_ONCE} downloads are under way, which is the limit."
        raise HTTPException(429, why, {"Retry-After": "10"})
    try:
        yield
    finally:
        _downloads.release()


_Selected = Annotated[Selection, Depends(_selection)]


@router.get("/pools")
def list_pools(backend: TheArena) -> shapes.Pools:
    """Every pool, with its terms and its closed seasons."""
    pools = backend.config.all_pools.values()
    with backend.reading() as db:
        return shapes.Pools(
            [shapes.PoolInfo.of(pool, seasons.closed(db, pool.name)) for pool in pools]
        )


@router.get("/leaderboard")
def get_leaderboard(
    backend: TheArena,
    game: _Game = None,
    pool: _Pool = None,
    season: Annotated[int | None, Query(ge=1, le=100_000, description="A closed season.")] = None,
) -> shapes.Leaderboard:
    """A pool's bots, best first. Those that are away come last."""
    if not (name := pool or game):
        raise HTTPException(400, "Name a game with ?game=, or a pool with ?pool=.")
    return shapes.Leaderboard(find_board(backend, name, season).rows)


@router.get("/bots/{pool}/{name:path}")
def get_bot(backend: TheArena, visitor: TheVisitor, pool: str, name: str) -> Profile:
    """A bot's rating over time, its head-to-head records, its time use and its incidents."""
    bot, board = find_bot(backend, visitor, pool, name), find_board(backend, pool)
    with backend.reading() as db:
        return profile(db, bot, board.rows, visitor.is_organiser)


@router.get("/matches")
def list_matches(
    backend: TheArena,
    selection: _Selected,
    page_size: Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="1 to 200.")] = 50,
    page_token: Annotated[
        str, Query(pattern=r"^[0-9]{0,18}$", description="The last page's next_page_token.")
    ] = "",
) -> shapes.Matches:
    """Matches that are over, newest first and without their deals."""
    with backend.reading() as db:
        found, older = match_lists.newest(db, selection, page_size, int(page_token or LAST_SEQ))
    return shapes.Matches([shapes.MatchBrief.of(match) for match in found], str(older or ""))


@router.get("/matches/{match_id}", responses={200: {"model": ClaimedMatch}})
def get_match(backend: TheArena, visitor: TheVisitor, match_id: str) -> Response:
    """A whole match, which `arena verify` can check."""
    return JSONResponse(to_json(find_match(backend, visitor, match_id)))


_LINES: dict[int | str, dict[str, Any]] = {200: {"content": {JSON_LINES: {}}}}


@router.get(
    "/matches.jsonl",
    response_class=Response,
    responses=_LINES,
    dependencies=[Depends(_download_slot)],
)
def download_matches(
    backend: TheArena,
    visitor: TheVisitor,
    selection: _Selected,
    after: Annotated[str | None, Query(description="The id of the last match you have.")] = None,
) -> Response:
    """Whole matches, oldest first and one a line, as `arena export` writes them."""
    with backend.reading() as db:
        start = find_seq(db, visitor, after) if after else 0

    def lines() -> Iterator[str]:
        with backend.connection() as db:
            for seq in match_lists.oldest_first(db, selection, start):
                yield compact(to_json(match_log.load(db, seq)))

    return StreamingResponse(lines(), media_type=JSON_LINES)


@router.get("/live")
def list_tables(backend: TheArena, visitor: TheVisitor) -> shapes.LiveTables:
    """Up to 100 matches under way, oldest first."""
    return shapes.LiveTables(
        [shapes.LiveTable.of(table) for table in open_tables(backend, visitor)]
    )
