"""The rating log, and the ratings and history that are a fold over it.

Each fold of a pool's log is an *edition*. One is live. A rebuild fills another beside it, so that
swapping them is the change of one row. The view `ratings` shows the live ones.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple, get_args

from sqlite_utils import Database, Migrations

from arena.competition.ratings.ledger import Ledger, LogEntry, MatchPlayed, VersionAdded
from arena.competition.ratings.rater import Rater, Rating
from arena.storage.rows import insert

migrations = Migrations("ratings")
_KINDS = {kind.__name__: kind for kind in get_args(LogEntry)}
_BEFORE_A_FIELD_EXISTED = {"MatchPlayed": {"leavers_count": False}}
"""What an older entry means, so that it is folded under the rule that it was written under."""


@migrations()
def create_tables(db: Database) -> None:
    db.table("rating_log").create(
        {"seq": int, "pool": str, "at": float, "match_seq": int, "kind": str, "entry": str},
        pk="seq",
        strict=True,
    )
    db.table("rating_log").create_index(["pool", "seq"])
    db.execute(
        """create table editions (
            id integer primary key autoincrement, pool text, system text,
            state text check (state in ('building', 'live', 'stale')),
            through integer default 0 -- the last log entry folded in, while it is building
        ) strict"""
    )
    db.execute(
        """create table edition_ratings (
            version_id integer, edition integer,
            mu real, sigma real, matches integer, drift real, changed_at real,
            primary key (version_id, edition)
        ) strict, without rowid"""
    )
    db.create_view(
        "ratings",
        """select * from edition_ratings
        where +edition in (select id from editions where state = 'live')""",
    )
    db.execute(
        """create table rating_history (
            edition integer, version_id integer, log_seq integer,
            at real, mu real, sigma real, matches integer,
            primary key (edition, version_id, log_seq)
        ) strict, without rowid"""
    )


class Logged(NamedTuple):
    seq: int
    at: float
    entry: LogEntry


class Change(NamedTuple):
    """One version's rating after one log entry. It is flat, so that it travels as JSON."""

    version_id: int
    log_seq: int
    at: float
    mu: float
    sigma: float
    matches: int
    drift: float

    @property
    def rating(self) -> Rating:
        return Rating(self.mu, self.sigma, self.matches, self.drift)


def append(
    db: Database, rater: Rater, pool: str, entry: LogEntry, at: float, match_seq: int | None = None
) -> dict[int, Rating]:
    """Log an entry and apply it, in the caller's transaction. Returns the changed ratings."""
    logged = {"kind": type(entry).__name__, "entry": json.dumps(asdict(entry))}
    seq = insert(db, "rating_log", [{"pool": pool, "at": at, "match_seq": match_seq} | logged])
    edition = live_edition(db, pool) or insert(
        db, "editions", [{"pool": pool, "system": rater.system, "state": "live"}]
    )
    ledger = Ledger(rater, current(db, _versions_read(db, pool, entry)))
    changes = list(fold(ledger, [Logged(seq, at, entry)]))
    save(db, edition, changes)
    return {change.version_id: change.rating for change in changes}


def current(db: Database, versions: Iterable[int]) -> dict[int, Rating]:
    """The ratings of these versions."""
    rows = db.execute(
        """select version_id, mu, sigma, matches, drift from ratings
        where version_id in (select value from json_each(?))""",
        [json.dumps(list(versions))],
    )
    return {version: Rating(*rating) for version, *rating in rows}


def live_edition(db: Database, pool: str) -> int | None:
    """None until a bot is entered in the pool."""
    sql = "select max(id) from editions where pool = ? and state = 'live'"
    edition: int | None = db.execute(sql, [pool]).fetchone()[0]
    return edition


def last_seq(db: Database, pool: str) -> int:
    """The number of the pool's newest log entry, or 0."""
    return db.execute("select max(seq) from rating_log where pool = ?", [pool]).fetchone()[0] or 0


def read_log(db: Database, pool: str, after: int, limit: int) -> list[Logged]:
    """A page of the log, oldest first, without the matches that have been voided since."""
    rows = db.execute(
        """select l.seq, l.at, l.kind, l.entry
        from rating_log l left join matches m on m.seq = l.match_seq
        where l.pool = ? and l.seq > ? and m.void_reason is null order by l.seq limit ?""",
        [pool, after, limit],
    )
    return [Logged(seq, at, _entry(kind, text)) for seq, at, kind, text in rows]


def fold(ledger: Ledger, log: Iterable[Logged]) -> Iterator[Change]:
    for seq, at, entry in log:
        for version, new in ledger.apply(entry).items():
            yield Change(version, seq, at, new.mu, new.sigma, new.matches, new.drift)


def save(db: Database, edition: int, changes: Sequence[Change]) -> None:
    """Add changes, oldest first, to an edition's ratings and history."""
    newest = {change.version_id: change for change in changes}
    rows = [
        {"version_id": version, "edition": edition, "changed_at": change.at} | asdict(change.rating)
        for version, change in newest.items()
    ]
    insert(db, "edition_ratings", rows, replace=True)
    points = [{"edition": edition} | change._asdict() for change in changes]
    for point in points:
        del point["drift"]
    insert(db, "rating_history", points)


def _entry(kind: str, text: str) -> LogEntry:
    fields = {k: tuple(v) if isinstance(v, list) else v for k, v in json.loads(text).items()}
    entry: LogEntry = _KINDS[kind](**_BEFORE_A_FIELD_EXISTED.get(kind, {}) | fields)
    return entry


def _versions_read(db: Database, pool: str, entry: LogEntry) -> Iterable[int]:
    match entry:
        case MatchPlayed():
            return entry.versions
        case VersionAdded():
            return [entry.previous] if entry.previous else []
    sql = "select v.id from versions v join bots b on b.id = v.bot_id where b.pool = ?"
    return [version for (version,) in db.execute(sql, [pool])]
