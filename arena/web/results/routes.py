"""Results over HTTP."""

from dataclasses import fields
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import PositiveInt

from arena.queries import matches
from arena.queries.lookups import busiest_pool, find_bot
from arena.queries.matches import MatchFilter
from arena.records.match_json import to_json
from arena.storage.rows import LAST_SEQ
from arena.web.replay.pages import MatchReplay
from arena.web.replay.routes import replay_routes
from arena.web.results.pages import MatchList, board_page, bot_page
from arena.web.visits import TheVisit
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
    visit: TheVisit,
    pool: str = "",
    game: str = "",
    season: PositiveInt | None = None,
    snapshot: str = "",
    division: str = "",
    page: PageNumber = 1,
) -> Response:
    pool = pool or game or busiest_pool(visit.reader).name
    board = visit.board(pool, season, snapshot, division)
    presence = None if season or snapshot else visit.backend.presence(board.pool.name)
    return visit.show(board_page(visit.reader, board, presence, page))


@router.get("/bots/{pool}/{name:path}")
def bot(visit: TheVisit, pool: str, name: str) -> Response:
    version, board = find_bot(visit.reader, pool, name), visit.board(pool)
    presence = visit.backend.presence(pool, version.bot_id)
    return visit.show(bot_page(visit.reader, board, version, presence))


@router.get("/matches")
def history(
    visit: TheVisit,
    before: Annotated[int | None, Query(ge=1, le=LAST_SEQ)] = None,
    after: Annotated[int | None, Query(ge=0, le=LAST_SEQ)] = None,
) -> Response:
    wanted = MatchFilter(**{key.name: visit.typed[key.name].strip() for key in fields(MatchFilter)})
    try:
        listed = MatchList.read(visit.reader, wanted, before, after)
    except InputError as error:
        listed = MatchList(wanted=wanted, oldest_first=after is not None)
        return visit.refuse(listed.page(visit.reader), error)
    return visit.form(listed.page(visit.reader), visit.typed)


def _replay(visit: TheVisit, match_id: str) -> MatchReplay:
    record = matches.find_match(visit.reader, match_id)
    return MatchReplay(f"matches/{record.id}", to_json(record))


router.include_router(replay_routes("/matches/{match_id}", _replay))
