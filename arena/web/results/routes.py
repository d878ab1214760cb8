"""Results over HTTP."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Query, Request, Response
from sqlite_utils import Database

from arena.referee.match_json import to_json
from arena.referee.results import MatchRecord
from arena.server.config import Pool
from arena.storage import accounts, match_lists, matches
from arena.storage.accounts import BotKind, Version
from arena.storage.leaderboard import Row, leaderboard
from arena.storage.match_lists import LAST_SEQ, Selection, Sight
from arena.web.app import show
from arena.web.backend import Backend, TheArena
from arena.web.replay.pages import MatchReplay
from arena.web.replay.routes import replay_routes
from arena.web.results.history import PAGE_SIZE, history_page
from arena.web.results.leaderboard import busiest_pool, leaderboard_page
from arena.web.site import slug
from arena.web.visitors import TheVisitor
from engine.errors import quote

router = APIRouter(include_in_schema=False)


def ranked(backend: Backend, pool: Pool) -> list[Row]:
    def read() -> list[Row]:
        with backend.reading() as db:
            return leaderboard(db, pool.name)

    return backend.recent.get(("rows", pool.name), read)


def visible_match(backend: Backend, sight: Sight, match_id: str) -> MatchRecord:
    """A stored match. A private one is refused in the same words as one that does not exist."""
    with backend.reading() as db:
        if (seq := match_lists.visible_seq(db, sight, match_id)) is None:
            raise HTTPException(404, "No finished match has that id. A private one needs sign-in.")
        return matches.load(db, seq)


def visible_bot(db: Database, sight: Sight, pool: Pool, name: str) -> Version:
    """A bot's newest version, by its name or its `slug`."""
    found = accounts.find_bot(db, pool.name, name)
    if not found and name.startswith("~"):
        spelt = next((n for n in accounts.bot_names(db, pool.name) if slug(n) == name), None)
        found = accounts.find_bot(db, pool.name, spelt) if spelt else None
    # A local entrant may exist only for a private tournament.
    if found and found.kind is BotKind.LOCAL:
        seen = Selection(sight, bot_id=found.bot_id).seqs(db, LAST_SEQ, 1, newest_first=True)
        found = found if seen else None
    if not found:
        raise HTTPException(404, f"{pool.name} has no bot named {quote(name)}.")
    return found


@router.get("/")
@router.get("/leaderboard")
def home(request: Request, backend: TheArena, game: str | None = None) -> Response:
    with backend.reading() as db:
        pool = game or busiest_pool(db, backend.config).name
    return pool_leaderboard(request, backend, pool)


@router.get("/leaderboard/{name}")
def pool_leaderboard(request: Request, backend: TheArena, name: str) -> Response:
    pool = backend.config.pool(name)
    rows, presence = ranked(backend, pool), backend.presence(pool.name)
    return show(request, leaderboard_page(backend.config, pool, rows, presence))


@router.get("/matches")
def history(
    request: Request,
    backend: TheArena,
    visitor: TheVisitor,
    pool: str | None = None,
    bot: str | None = None,
    before: Annotated[int | None, Query(ge=1, le=LAST_SEQ)] = None,
) -> Response:
    with backend.reading() as db:
        selection, version = select(backend, db, visitor.sight, pool, bot)
        found, older = match_lists.newest(db, selection, PAGE_SIZE, before)
    query = {key: value for key, value in {"pool": pool, "bot": bot}.items() if value}
    link = urlencode(query | {"before": older}) if older else None
    page = history_page(backend.config, found, link, selection.pool, version, before is None)
    return show(request, page)


def select(
    backend: Backend, db: Database, sight: Sight, pool: str | None, bot: str | None
) -> tuple[Selection, Version | None]:
    """The matches that a query's `pool` and `bot` mean, and that bot."""
    if not pool:
        if bot:
            raise HTTPException(400, "A bot belongs to a pool; give pool as well as bot.")
        return Selection(sight), None
    chosen = backend.config.pool(pool)
    version = visible_bot(db, sight, chosen, bot) if bot else None
    return Selection(sight, chosen.name, version.bot_id if version else None), version


def _replay(backend: TheArena, visitor: TheVisitor, match_id: str) -> MatchReplay:
    record = visible_match(backend, visitor.sight, match_id)
    return MatchReplay(f"matches/{record.id}", to_json(record))


router.include_router(replay_routes("/matches/{match_id}", _replay))
