"""When each pool stops taking versions, and which owners have longer."""

from datetime import UTC, datetime

from sqlite_utils import Database, Migrations

from arena.storage import audit_log
from arena.storage.accounts.owners import Owner
from arena.storage.rows import insert

_EVERYONE = 0

migrations = Migrations("deadlines")


@migrations()
def create_tables(db: Database) -> None:
    columns = {"owner_id": int, "pool": str, "at": float}
    db.table("deadlines").create(columns, pk=("owner_id", "pool"), strict=True)


def put(db: Database, pool: str, owner: Owner | None, at: float | None) -> None:
    """Set or lift a pool's deadline, or an owner's extension, and log the act."""
    owner_id = owner.id if owner else _EVERYONE
    db.execute("delete from deadlines where owner_id = ? and pool = ?", [owner_id, pool])
    if at:
        insert(db, "deadlines", [{"owner_id": owner_id, "pool": pool, "at": at}])
    when = in_words(at) if at else "lifted"
    if owner:
        audit_log.record(db, "extension", owner.name, f"{pool}: {when}")
    else:
        audit_log.record(db, "deadline", f"the pool {pool}", when)


def in_force(db: Database, owner: Owner | None) -> dict[str, float]:
    """By pool, in seconds since 1970. An extension never makes a deadline, or shortens one."""
    sql = """select pool, max(at) from deadlines where owner_id in (:everyone, :owner)
        group by pool having min(owner_id) = :everyone"""
    return dict(db.execute(sql, {"everyone": _EVERYONE, "owner": owner and owner.id}))


def of(db: Database, owner: Owner) -> dict[str, float]:
    """An owner's extensions, by pool."""
    return dict(db.execute("select pool, at from deadlines where owner_id = ?", [owner.id]))


def in_words(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"
