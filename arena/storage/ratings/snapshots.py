"""Named copies of a pool's leaderboard, and of its versions and teams at that moment.

Unlike a closed season's, the figures are copied, so no void or rebuild changes them. Bots and
people are kept by id, so an erased name is gone from here too.
"""

from dataclasses import dataclass

from sqlite_utils import Database, Migrations

from arena.competition.names import check_name, name_key
from arena.storage import audit_log
from arena.storage.accounts import teams
from arena.storage.accounts.owners import Owner, owners_where
from arena.storage.ratings.leaderboard import Row, in_order, leaderboard
from arena.storage.rows import insert
from engine import InputError
from engine.text import quote

SNAPSHOT_LIMIT = 1_000
"""In one pool."""

migrations = Migrations("snapshots")


@migrations()
def create_tables(db: Database) -> None:
    db.table("snapshots").create(
        {"id": int, "pool": str, "name": str, "taken_at": float, "due_at": float, "newest": int},
        pk="id",
        strict=True,
    )
    versions = {"owner_id": int, "version_id": int, "latest_id": int, "retired": int}
    figures = {"mu": float, "sigma": float, "matches": int, "trend": float}
    db.table("snapshot_bots").create(
        {"snapshot_id": int, "bot_id": int, **versions, **figures, "away": int, "seen_at": float},
        pk=("snapshot_id", "bot_id"),
        strict=True,
    )
    db.table("snapshot_bots").create_index(["snapshot_id", "owner_id"])
    db.table("snapshot_teams").create(
        {"snapshot_id": int, "team_id": int, "member_id": int},
        pk=("snapshot_id", "member_id"),
        strict=True,
    )
    db.table("snapshot_teams").create_index(["snapshot_id", "team_id"])


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: int
    pool: str
    name: str
    taken_at: float
    due_at: float | None
    """When the schedule should have taken it, if it was late."""


@dataclass(frozen=True, slots=True)
class Held:
    """A bot's versions at one moment, by id."""

    bot_id: int
    version_id: int
    latest_id: int
    """The one that its owner had last chosen, which may still have been waiting for its trial."""
    retired: bool
    newest: int
    """Any version with a higher id came later."""


_HELD = "id, version_id, ifnull(next_version_id, version_id), state = 'retired'"
_NEWEST = "(select ifnull(max(id), 0) from versions)"


def take(db: Database, pool: str, name: str, at: float, due_at: float | None = None) -> Snapshot:
    name, earlier = check_name(name, "snapshot name"), of_pool(db, pool)
    if any(name_key(old.name) == name_key(name) for old in earlier):
        raise InputError(f"{pool} has a snapshot named {quote(name)} already; give another name")
    if len(earlier) >= SNAPSHOT_LIMIT:
        raise InputError(f"{pool} has {SNAPSHOT_LIMIT:,} snapshots, which is the limit")
    (newest,) = db.execute(f"select {_NEWEST}").fetchone()
    row = {"pool": pool, "name": name, "taken_at": at, "due_at": due_at, "newest": newest}
    id = insert(db, "snapshots", [row])
    db.execute(
        f"""insert into snapshot_bots
            (snapshot_id, owner_id, bot_id, version_id, latest_id, retired)
        select ?, owner_id, {_HELD} from bots where pool = ?""",
        [id, pool],
    )
    sql = "insert into snapshot_teams select ?, team_id, id from owners where team_id not null"
    db.execute(sql, [id])
    ids = dict(db.execute("select name, id from bots where pool = ?", [pool]))
    db.conn.executemany(
        """update snapshot_bots set mu = ?, sigma = ?, matches = ?, trend = ?, away = ?, seen_at = ?
        where snapshot_id = ? and bot_id = ?""",
        [
            (r.mu, r.sigma, r.matches, r.trend, r.away, r.seen_at, id, ids[r.bot])
            for r in leaderboard(db, pool)
        ],
    )
    audit_log.record(db, "snapshot", f"{pool}: {name}")
    return Snapshot(id, pool, name, at, due_at)


def of_pool(db: Database, pool: str) -> list[Snapshot]:
    """Oldest first."""
    sql = "select id, pool, name, taken_at, due_at from snapshots where pool = ? order by id"
    return [Snapshot(*row) for row in db.execute(sql, [pool])]


def rows_of(db: Database, snapshot: Snapshot) -> list[Row]:
    sql = """select b.name, mu, sigma, matches, v.number, trend, away, seen_at
        from snapshot_bots s join bots b on b.id = s.bot_id join versions v on v.id = s.version_id
        where snapshot_id = ? and mu not null order by b.id"""
    return in_order(db.execute(sql, [snapshot.id]))


def held_by(db: Database, pool: str, owner_id: int, snapshot: Snapshot | None) -> list[Held]:
    """An owner's bots in a pool, rated or not, at a snapshot or else now."""
    sql = f"select {_HELD}, {_NEWEST} from bots where owner_id = :owner and pool = :pool"
    if snapshot:
        sql = """select bot_id, version_id, latest_id, retired, newest
            from snapshot_bots join snapshots on id = snapshot_id
            where snapshot_id = :id and owner_id = :owner"""
    found = db.execute(sql, {"owner": owner_id, "pool": pool, "id": snapshot and snapshot.id})
    return [Held(*row) for row in found]


def owner_of(db: Database, pool: str, bot: str, snapshot: Snapshot | None) -> Owner:
    """At a snapshot, or else now."""
    where = """id = (select ifnull(s.owner_id, b.owner_id) from bots b
        left join snapshot_bots s on s.bot_id = b.id and snapshot_id = ?
        where b.pool = ? and b.key = ?)"""
    return owners_where(db, where, snapshot and snapshot.id, pool, name_key(bot))[0]


def has_teams(db: Database, snapshot: Snapshot | None) -> bool:
    """Now, or at the snapshot."""
    sql = """select 1 from owners where team_id not null
        union all select 1 from snapshot_teams where snapshot_id = ?"""
    return bool(db.execute(sql, [snapshot and snapshot.id]).fetchone())


def came_later(db: Database, owner: Owner, snapshot: Snapshot | None) -> bool:
    return bool(snapshot and db.table("owners").get(owner.id)["created_at"] > snapshot.taken_at)


def members_of(db: Database, owner: Owner, snapshot: Snapshot | None) -> list[Owner]:
    """At a snapshot, or else now. Whoever has come since was in no team."""
    if not snapshot:
        return teams.members_of(db, owner)
    then = "select member_id from snapshot_teams where snapshot_id = ?"
    where = f"""id in ({then} and team_id = ?)
        or id = ? and token_hash not null and not exists ({then} and member_id = owners.id)"""
    return owners_where(db, where, snapshot.id, owner.id, owner.id, snapshot.id)
