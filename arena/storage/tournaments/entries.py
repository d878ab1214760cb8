"""Who is in a tournament. Each function runs inside one transaction."""

from sqlite_utils import Database

from arena.storage.accounts.registry import Version
from arena.storage.rows import insert

_ONE = "where tournament_id = ? and bot_id = ?"


def add(db: Database, id: int, version: Version, owner: str | None, opponent: bool = False) -> None:
    row = {"tournament_id": id, "bot_id": version.bot_id, "version_id": version.id}
    insert(db, "tournament_members", [row | {"owner": owner, "opponent": opponent}])


def pin(db: Database, id: int, version: Version) -> None:
    sql = f"update tournament_members set version_id = ? {_ONE}"
    db.execute(sql, [version.id, id, version.bot_id])


def set_rank(db: Database, id: int, version: Version, rank: int) -> None:
    """Its rank on the leaderboard at the start, which seeds it."""
    db.execute(f"update tournament_members set rated = ? {_ONE}", [rank, id, version.bot_id])


def withdraw(db: Database, id: int, version: Version) -> None:
    db.execute(f"update tournament_members set withdrawn = 1 {_ONE}", [id, version.bot_id])


def remove(db: Database, id: int, version: Version) -> None:
    """Leave no trace of an entrant that has no fixtures."""
    db.execute(f"delete from tournament_members {_ONE}", [id, version.bot_id])
