"""Finds the pool or the bot that a reader names, or says that there is none."""

from sqlite_utils import Database

from arena.protocol.errors import Reason, Refusal
from arena.settings.config import Config
from arena.storage.accounts import registry
from arena.storage.accounts.registry import BotKind, Version
from arena.storage.matches.match_lists import LAST_SEQ, Selection
from arena.storage.ratings import history, rating_log
from engine.text import quote


def readable_pool(db: Database, config: Config, name: str) -> str:
    """A pool's name. One that the settings no longer have stays readable."""
    return name if rating_log.live_edition(db, name) else config.pool(name).name


def is_known(db: Database, bot: Version, organiser: bool) -> bool:
    """Whether a reader may know of a bot. A local entrant may exist only for a private event.

    Once it is rated it is on a leaderboard, and those are public.
    """
    if organiser or bot.kind is not BotKind.LOCAL:
        return True
    in_public = Selection(bot_id=bot.bot_id).seqs(db, LAST_SEQ, 1, newest_first=True)
    return bool(in_public) or history.was_ever_rated(db, bot)


def named_bot(db: Database, pool: str, name: str, organiser: bool) -> Version:
    """A bot's current version."""
    if (found := registry.find_bot(db, pool, name)) and is_known(db, found, organiser):
        return found
    raise Refusal(Reason.NOT_FOUND, f"{pool} has no bot named {quote(name)}; see its leaderboard")
