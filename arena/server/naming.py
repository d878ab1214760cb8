"""Finds the pool or the bot that a reader names, or says that there is none."""

from sqlite_utils import Database

from arena.protocol.errors import Reason, Refusal
from arena.server.config import Config
from arena.storage import accounts, ratings
from arena.storage.accounts import Version
from engine.errors import quote


def readable_pool(db: Database, config: Config, name: str) -> str:
    """A pool's name. One that the settings no longer have stays readable."""
    return name if ratings.live_edition(db, name) else config.pool(name).name


def named_bot(db: Database, pool: str, name: str) -> Version:
    """A bot's newest version."""
    if found := accounts.find_bot(db, pool, name):
        return found
    raise Refusal(Reason.NOT_FOUND, f"{pool} has no bot named {quote(name)}; see its leaderboard")
