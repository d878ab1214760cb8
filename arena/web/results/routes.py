"""Results over HTTP."""

from dataclasses import fields
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import PositiveInt

from arena.queries import matches
from arena.queries.lookups import busiest_pool, find_bot
from arena.queries.matches import MatchFilter
from arena.records.match_json import to_json
from arena.storage.rows import LAST_SEQ
from arena.web.backend import TheArena
from arena.web.forms import TheForm, show_form
from arena.web.http.app import show
from arena.web.http.visitors import TheReader
from arena.web.replay.pages import MatchReplay
from arena.web.replay.routes import replay_routes
from arena.web.results.pages import MatchList, board_page, bot_page
from engine import InputError

router = APIRouter(include_in_schema=False)

PageNumber = Annotated[int, Query(ge=1, le=100_000)]


@router.get("/")
@router.get("/leaderboard")
@router.get("/leaderboard/{pool}")
@router.get("/leaderboard/{pool}/divisions/{division}")
@router.get("/leaderboard/{pool}/seasons/{season}")
@router.get("/leaderboard/{pool}/seasons/{season}/divisions/{division}")
@router.get("/leaderboard/{pool}/snapshots/{snapshot}")
@router.get("/leaderboard/{pool}/snapshots/{snapshot}/divisions/{division}")
def leaderboard(
    request: Request,
    backend: TheArena,
    reader: TheReader,
    pool: str = "",
    game: str = "",
    season: PositiveInt | None = None,
    snapshot: str = "",
    division: str = "",
    page: PageNumber = 1,
) -> Response:
    pool = pool or game or busiest_pool(reader).name
    board = backend.board(reader, pool, season, snapshot, division)
    presence = None if season or snapshot else backend.presence(board.pool.name)
    return show(request, board_page(reader, board, presence, page))


@router.get("/bots/{pool}/{name:path}")
def bot(request: Request, backend: TheArena, reader: TheReader, pool: str, name: str) -> Response:
    version, board = find_bot(reader, pool, name), backend.board(reader, pool)
    return show(request, bot_page(reader, board, version, backend.presence(pool, version.bot_id)))


@router.get("/matches")
def history(
    request: Request,
    reader: TheReader,
    typed: TheForm,
    before: Annotated[int | None, Query(ge=1, le=LAST_SEQ)] = None,
    after: Annotated[int | None, Query(ge=0, le=LAST_SEQ)] = None,
) -> Response:
    wanted = MatchFilter(**{key.name: typed[key.name].strip() for key in fields(MatchFilter)})
    try:
        listed = MatchList.read(reader, wanted, before, after)
    except InputError as error:
        return show_form(
            request,
            MatchList(wanted=wanted, oldest_first=after is not None).page(reader),
            typed,
            error,
        )
    return show_form(request, listed.page(reader), typed)


def _replay(reader: TheReader, match_id: str) -> MatchReplay:
    record = matches.find_match(reader, match_id)
    return MatchReplay(f"matches/{record.id}", to_json(record))


router.include_router(replay_routes("/matches/{match_id}", _replay))
