"""What owners and organisers look up and change, once a bot is entered."""

from dataclasses import dataclass

from sqlite_utils import Database

from arena.competition.names import name_key
from arena.storage.accounts.registry import BotState, Version, new_token, versions_where

RECENT_MATCHES = 100


@dataclass(frozen=True, slots=True)
class MoveTimes:
    mean_ms: float | None
    slowest_ms: float


def count(db: Database) -> int:
    """Those who registered or are on the roster."""
    return db.table("owners").count_where("key is not null")


def set_banned(db: Database, owner_id: int, banned: bool) -> None:
    db.table("owners").update(owner_id, {"banned": banned})


def replace_token(db: Database, owner_id: int) -> str:
    token, hashed = new_token("owner")
    db.table("owners").update(owner_id, {"token_hash": hashed})
    return token


def bots_of(db: Database, owner_id: int) -> list[Version]:
    """The current version of each."""
    return versions_where(db, "b.owner_id = ? and v.id = b.version_id", owner_id)


def bots_in_use(db: Database, owner_id: int) -> list[Version]:
    return [bot for bot in bots_of(db, owner_id) if bot.state is not BotState.RETIRED]


def bots_named(db: Database, name: str) -> list[Version]:
    """The current version of each, whatever its pool and owner."""
    return versions_where(db, "b.key = ? and v.id = b.version_id", name_key(name))


def submission_times(db: Database, owner_id: int, since: float) -> list[float]:
    """Oldest first."""
    found = versions_where(db, "b.owner_id = ? and v.created_at > ?", owner_id, since)
    return [version.created_at for version in found]


def update_bot(db: Database, bot_id: int, state: BotState | None, description: str | None) -> None:
    """What is None stays as it is."""
    db.execute(
        """update bots set state = coalesce(?, state), description = coalesce(?, description)
        where id = ?""",
        [state, description, bot_id],
    )


def move_times(db: Database, version: Version) -> MoveTimes | None:
    """The time that a version was charged for a move, in its bot's recent matches."""
    moves, total, slowest = db.execute(
        """select sum(moves), sum(total_ms), max(slowest_ms)
        from (select * from entrants where bot_id = ? order by match_seq desc limit ?)
        where version_id = ?""",
        [version.bot_id, RECENT_MATCHES, version.id],
    ).fetchone()
    return MoveTimes(total / moves if moves else None, slowest) if moves or slowest else None
