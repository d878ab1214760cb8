"""Results over HTTP."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Path, Query, Request, Response

from arena.records.match_json import to_json
from arena.storage.matches.match_lists import LAST_SEQ, Selection, newest
from arena.web.backend import TheArena
from arena.web.http.app import show
from arena.web.http.visitors import TheVisitor
from arena.web.replay.pages import MatchReplay
from arena.web.replay.routes import replay_routes
from arena.web.results.bot import RECENT_SHOWN, bot_page, profile
from arena.web.results.finding import find_board, find_bot, find_match, select_matches
from arena.web.results.history import PAGE_SIZE, history_page
from arena.web.results.leaderboard import busiest_pool

router = APIRouter(include_in_schema=False)

PageNumber = Annotated[int, Query(ge=1, le=100_000)]


@router.get("/")
@router.get("/leaderboard")
def home(
    request: Request, backend: TheArena, game: str | None = None, page: PageNumber = 1
) -> Response:
    with backend.reading() as db:
        pool = game or busiest_pool(db, backend.config).name
    return leaderboard(request, backend, pool, page)


@router.get("/leaderboard/{pool}")
def leaderboard(request: Request, backend: TheArena, pool: str, page: PageNumber = 1) -> Response:
    board = find_board(backend, pool)
    return show(request, board.page(backend.config, backend.presence(board.pool.name), page))


@router.get("/leaderboard/{pool}/seasons/{season}")
def past_season(
    request: Request,
    backend: TheArena,
    pool: str,
    season: Annotated[int, Path(ge=1, le=100_000)],
    page: PageNumber = 1,
) -> Response:
    return show(request, find_board(backend, pool, season).page(backend.config, None, page))


@router.get("/bots/{pool}/{name:path}")
def bot(request: Request, backend: TheArena, visitor: TheVisitor, pool: str, name: str) -> Response:
    version, board = find_bot(backend, visitor, pool, name), find_board(backend, pool)
    with backend.reading() as db:
        about = profile(db, version, board.rows, visitor.is_organiser)
        recent, _ = newest(db, Selection(visitor.is_organiser, bot_id=version.bot_id), RECENT_SHOWN)
    presence = backend.presence(version.pool, version.bot_id)
    return show(request, bot_page(board, about, recent, presence))


@router.get("/matches")
def history(
    request: Request,
    backend: TheArena,
    visitor: TheVisitor,
    pool: str | None = None,
    bot: str | None = None,
    before: Annotated[int | None, Query(ge=1, le=LAST_SEQ)] = None,
) -> Response:
    selection = select_matches(backend, visitor, pool, bot)
    version = find_bot(backend, visitor, pool, bot) if pool and bot else None
    with backend.reading() as db:
        found, older = newest(db, selection, PAGE_SIZE, before)
    query = {key: value for key, value in {"pool": pool, "bot": bot}.items() if value}
    link = urlencode(query | {"before": older}) if older else None
    page = history_page(backend.config, found, link, selection.pool, version, before is None)
    return show(request, page)


def _replay(backend: TheArena, visitor: TheVisitor, match_id: str) -> MatchReplay:
    record = find_match(backend, visitor, match_id)
    return MatchReplay(f"matches/{record.id}", to_json(record))


router.include_router(replay_routes("/matches/{match_id}", _replay))
