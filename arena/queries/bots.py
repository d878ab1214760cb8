"""What is shown of bots."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.queries.reader import Reader
from arena.storage.accounts import registry, roster
from arena.storage.accounts.registry import BotKind, BotState, Version
from arena.storage.matches import head_to_head
from arena.storage.matches.head_to_head import HeadToHead
from arena.storage.matches.incidents import BotStats, bot_stats
from arena.storage.ratings.history import History, bot_history
from arena.storage.ratings.leaderboard import Row

RIVALS = 20


@dataclass(frozen=True)
class Profile:
    """What is shown of a bot. It is built field by field, so it holds no token and no endpoint."""

    bot: str
    pool: str
    version: int
    kind: BotKind
    state: BotState
    description: str
    passed_trial: bool
    uploaded: bool
    owner: str | None
    """Only for an organiser."""
    makers: list[roster.Maker]
    """Likewise."""
    row: Row | None
    history: list[History]
    rivals: list[HeadToHead]
    conduct: BotStats


def profile(reader: Reader, bot: Version, rows: Sequence[Row]) -> Profile:
    """`rows` is the leaderboard of its pool."""
    return Profile(
        bot=bot.bot,
        pool=bot.pool,
        version=bot.number,
        kind=bot.kind,
        state=bot.state,
        description="" if bot.owner.banned and not reader.sees_people else bot.description,
        passed_trial=bot.passed_trial,
        uploaded=bot.uploaded,
        owner=bot.owner.name if reader.sees_people and bot.kind is BotKind.SUBMITTED else None,
        makers=roster.makers(reader.db, bot.bot_id) if reader.sees_people else [],
        row=next((row for row in rows if row.bot == bot.bot), None),
        history=bot_history(reader.db, bot),
        rivals=head_to_head.rivals(reader.db, bot, RIVALS, reader.sees_private),
        conduct=bot_stats(reader.db, bot.bot_id, reader.sees_private),
    )


def in_pool(reader: Reader, pool: str) -> list[Version]:
    found = registry.versions_where(reader.db, "b.pool = ? and v.id = b.version_id", pool)
    return [bot for bot in found if reader.knows(bot)]


def names_in_pool(reader: Reader, pool: str) -> set[str]:
    """Much quicker than `in_pool`, since it loads only the bots that may be hidden."""
    where = "b.pool = ? and v.id = b.version_id and b.kind = ?"
    local = registry.versions_where(reader.db, where, pool, BotKind.LOCAL)
    return {*registry.bot_names(reader.db, pool)} - {v.bot for v in local if not reader.knows(v)}


def own(reader: Reader) -> list[Version]:
    """The viewer's bots, retired ones too."""
    return registry.bots_of(reader.db, reader.viewer.owner.id) if reader.viewer.owner else []


def house_and_own(reader: Reader, pool: str) -> list[Version]:
    """The house bots in a pool, and the viewer's."""
    where = "b.pool = ? and v.id = b.version_id and (b.kind = 'house' or b.owner_id = ?)"
    owner = reader.viewer.owner
    return registry.versions_where(reader.db, where, pool, owner and owner.id)
