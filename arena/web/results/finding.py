"""Look-ups for the pages and the API. Here, and only here, it is decided who may see a result."""

from fastapi import HTTPException
from sqlite_utils import Database

from arena.queries.lookups import is_known
from arena.referee.results import MatchRecord
from arena.storage.accounts import registry
from arena.storage.accounts.registry import Version
from arena.storage.matches import match_log
from arena.storage.matches.match_lists import Selection
from arena.storage.ratings.seasons import NoSuchSeason
from arena.web.backend import Backend
from arena.web.http.visitors import Visitor
from arena.web.results.leaderboard import Board
from arena.web.site import sentence, slug
from engine.text import quote

NO_MATCH = "There is no match with that id, or it is private or not over."


def find_board(backend: Backend, pool_name: str, season: int | None = None) -> Board:
    pool = backend.config.pool(pool_name)

    def read() -> Board:
        with backend.reading() as db:
            return Board.read(db, pool, season)

    try:
        return backend.recent.get(("board", pool.name, season), read)
    except NoSuchSeason as error:
        raise HTTPException(404, sentence(str(error))) from None


def find_seq(db: Database, visitor: Visitor, match_id: str) -> int:
    """A private match is refused in the same words as one that does not exist."""
    seq = match_log.find_seq(db, match_id)
    if seq is None or (match_log.is_private(db, seq) and not visitor.is_organiser):
        raise HTTPException(404, NO_MATCH)
    return seq


def find_match(backend: Backend, visitor: Visitor, match_id: str) -> MatchRecord:
    with backend.reading() as db:
        return match_log.load(db, find_seq(db, visitor, match_id))


def find_bot(backend: Backend, visitor: Visitor, pool_name: str, name: str) -> Version:
    """A bot's newest version, by its name or its `slug`."""
    pool = backend.config.pool(pool_name).name
    with backend.reading() as db:
        names = registry.bot_names(db, pool) if name.startswith("~") else []
        found = registry.find_bot(db, pool, next((n for n in names if slug(n) == name), name))
        if not found or not is_known(db, found, visitor.is_organiser):
            raise HTTPException(404, f"The pool {pool} has no bot named {quote(name)}.")
    return found


def select_matches(
    backend: Backend,
    visitor: Visitor,
    pool: str | None,
    bot: str | None = None,
    tournament: str | None = None,
) -> Selection:
    """The matches that a query means."""
    if bot and not pool:
        raise HTTPException(400, "A bot belongs to a pool; give pool as well as bot.")
    return Selection(
        visitor.is_organiser,
        backend.config.pool(pool).name if pool else None,
        find_bot(backend, visitor, pool, bot).bot_id if pool and bot else None,
        tournament or None,
    )
