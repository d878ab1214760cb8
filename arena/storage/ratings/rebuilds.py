"""Folding a pool's log again, into an edition beside the live one.

Every step is a short transaction that records how far it got, so a rebuild survives a crash.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlite_utils import Database

from arena.competition.ratings.ledger import Ledger
from arena.competition.ratings.rater import Rater, Rating
from arena.storage import audit_log
from arena.storage.ratings import rating_log
from arena.storage.ratings.rating_log import Change

STEP = 200
"""Log entries in one transaction."""
TAIL = 32
"""The most entries that the writer rates itself as it swaps, at about a millisecond each."""
_SWEPT_AT_ONCE = 5000


@dataclass(frozen=True, slots=True)
class Rebuild:
    edition: int
    pool: str
    through: int
    """The last log entry that it has folded in."""


def request(db: Database, pool: str, system: str | None = None) -> None:
    """Ask for a rebuild, by default in the pool's present system. One under way starts over."""
    if present := _systems(db).get(pool):
        db.execute(
            "update editions set state = 'stale' where pool = ? and state = 'building'", [pool]
        )
        db.table("editions").insert(
            {"pool": pool, "system": system or present, "state": "building"}
        )


def order(db: Database, pool: str) -> None:
    """The organiser's `request`, which is logged."""
    request(db, pool)
    audit_log.record(db, "rebuild", pool)


def use_system(db: Database, system: str) -> None:
    """Ask for a rebuild of each pool that another rating system rated."""
    for pool, present in _systems(db).items():
        if present != system:
            request(db, pool, system)


def pending(db: Database) -> list[Rebuild]:
    """The rebuilds that have not been swapped in, oldest first."""
    sql = "select id, pool, through from editions where state = 'building' order by id"
    return [Rebuild(*row) for row in db.execute(sql)]


def is_pending(db: Database, pool: str) -> bool:
    return any(rebuild.pool == pool for rebuild in pending(db))


def steps(db: Database, rater: Rater, rebuild: Rebuild) -> Iterator[tuple[int, list[Change]]]:
    """The slow part, which only reads: arguments for `advance`, up to the end of the log."""
    ledger, through = _ledger(db, rater, rebuild), rebuild.through
    while log := rating_log.read_log(db, rebuild.pool, through, STEP):
        through = log[-1].seq
        yield through, list(rating_log.fold(ledger, log))


def advance(db: Database, edition: int, through: int, changes: Sequence[Change]) -> bool:
    """Store a step. Returns False, and stores nothing, if the rebuild has started over."""
    sql = "update editions set through = ? where id = ? and state = 'building'"
    if wanted := bool(db.execute(sql, [through, edition]).rowcount):
        rating_log.save(db, edition, changes)
    return wanted


def swap(db: Database, rater: Rater, rebuild: Rebuild) -> bool:
    """Catch up and go live, unless it is more than `TAIL` entries behind or has started over."""
    log = rating_log.read_log(db, rebuild.pool, rebuild.through, TAIL + 1)
    if len(log) > TAIL or rebuild not in pending(db):
        return False
    rating_log.save(db, rebuild.edition, list(rating_log.fold(_ledger(db, rater, rebuild), log)))
    db.execute(
        "update editions set state = iif(id = ?, 'live', 'stale') where pool = ?",
        [rebuild.edition, rebuild.pool],
    )
    return True


def has_stale(db: Database) -> bool:
    return _stale(db) is not None


def sweep(db: Database) -> None:
    """Delete a little of an edition that has been replaced."""
    edition = _stale(db)
    deleted = db.execute(
        """delete from rating_history where (edition, version_id, log_seq) in (
            select edition, version_id, log_seq from rating_history where edition = ? limit ?
        )""",
        [edition, _SWEPT_AT_ONCE],
    ).rowcount
    if deleted < _SWEPT_AT_ONCE:
        db.execute("delete from edition_ratings where edition = ?", [edition])
        db.execute("delete from editions where id = ?", [edition])


def _stale(db: Database) -> int | None:
    sql = "select min(id) from editions where state = 'stale'"
    edition: int | None = db.execute(sql).fetchone()[0]
    return edition


def _systems(db: Database) -> dict[str, str]:
    """Each pool's rating system, once any rebuild is done."""
    return dict(db.execute("select pool, system from editions where state != 'stale' order by id"))


def _ledger(db: Database, rater: Rater, rebuild: Rebuild) -> Ledger:
    sql = "select version_id, mu, sigma, matches, drift from edition_ratings where edition = ?"
    return Ledger(rater, {v: Rating(*rest) for v, *rest in db.execute(sql, [rebuild.edition])})
