"""Results over HTTP."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Path, Query, Request, Response

from arena.queries import matches
from arena.queries.lookups import busiest_pool, find_bot
from arena.records.match_json import to_json
from arena.storage.matches.match_lists import LAST_SEQ
from arena.web.backend import TheArena
from arena.web.http.app import show
from arena.web.replay.pages import MatchReplay
from arena.web.replay.routes import replay_routes
from arena.web.results.bot import bot_page
from arena.web.results.finding import TheReader, find_board
from arena.web.results.history import PAGE_SIZE, history_page
from arena.web.results.leaderboard import board_page

router = APIRouter(include_in_schema=False)

PageNumber = Annotated[int, Query(ge=1, le=100_000)]


@router.get("/")
@router.get("/leaderboard")
def home(
    request: Request,
    backend: TheArena,
    reader: TheReader,
    game: str | None = None,
    page: PageNumber = 1,
) -> Response:
    return leaderboard(request, backend, reader, game or busiest_pool(reader).name, page)


@router.get("/leaderboard/{pool}")
def leaderboard(
    request: Request, backend: TheArena, reader: TheReader, pool: str, page: PageNumber = 1
) -> Response:
    board = find_board(backend, reader, pool)
    return show(request, board_page(board, reader.config, backend.presence(board.pool.name), page))


@router.get("/leaderboard/{pool}/seasons/{season}")
def past_season(
    request: Request,
    backend: TheArena,
    reader: TheReader,
    pool: str,
    season: Annotated[int, Path(ge=1, le=100_000)],
    page: PageNumber = 1,
) -> Response:
    board = find_board(backend, reader, pool, season)
    return show(request, board_page(board, reader.config, None, page))


@router.get("/bots/{pool}/{name:path}")
def bot(request: Request, backend: TheArena, reader: TheReader, pool: str, name: str) -> Response:
    version, board = find_bot(reader, pool, name), find_board(backend, reader, pool)
    return show(request, bot_page(reader, board, version, backend.presence(pool, version.bot_id)))


@router.get("/matches")
def history(
    request: Request,
    reader: TheReader,
    pool: str | None = None,
    bot: str | None = None,
    before: Annotated[int | None, Query(ge=1, le=LAST_SEQ)] = None,
) -> Response:
    selection = matches.select(reader, pool, bot)
    version = find_bot(reader, pool, bot) if pool and bot else None
    found, older = matches.newest(reader, PAGE_SIZE, selection, before)
    query = {key: value for key, value in {"pool": pool, "bot": bot}.items() if value}
    link = urlencode(query | {"before": older}) if older else None
    page = history_page(reader.config, found, link, selection.pool, version, before is None)
    return show(request, page)


def _replay(reader: TheReader, match_id: str) -> MatchReplay:
    record = matches.find_match(reader, match_id)
    return MatchReplay(f"matches/{record.id}", to_json(record))


router.include_router(replay_routes("/matches/{match_id}", _replay))
