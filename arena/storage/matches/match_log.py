"""Matches that are over. `seq` numbers them in the order of their commits."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from sqlite_utils import Database, Migrations

from arena.competition.ratings.ledger import MatchPlayed
from arena.competition.ratings.rater import Rater, Rating
from arena.records import packing
from arena.referee.causes import OfferFailure
from arena.referee.notes import MoveNote
from arena.referee.results import Entrant, MatchRecord, TimeUse
from arena.referee.terms import Terms
from arena.storage.accounts.registry import Version, current_version
from arena.storage.matches import head_to_head, move_notes
from arena.storage.ratings import rating_log
from arena.storage.rows import insert
from engine import find_game

migrations = Migrations("matches")


@migrations()
def create_tables(db: Database) -> None:
    db.table("matches").create(
        {
            "seq": int,
            "id": str,
            "finished_at": float,
            "pool": str,
            "purpose": str,
            "tournament": str,
            "private": int,
            "rated": int,
            "void_reason": str,
            "game": str,
            "options": str,
            "deals": int,
            "move_time": float,
            "bank": float,
            "secret": bytes,
        },
        pk="seq",
        strict=True,
    )
    db.table("matches").create_index(["id"], unique=True)
    db.table("matches").create_index(["pool", "seq"])
    db.table("match_deals").create({"match_seq": int, "packed": bytes}, pk="match_seq", strict=True)
    # The stand-in and a person at the table have no bot_id or version_id.
    db.execute(
        """create table entrants (
            match_seq integer, position integer, bot_id integer, version_id integer,
            bot text, version integer, contribution blob,
            points real, place integer, forfeits integer, "left" integer,
            moves integer, total_ms integer, slowest_ms integer,
            primary key (match_seq, position)
        ) strict, without rowid"""
    )
    db.table("entrants").create_index(["bot_id", "match_seq"])
    db.table("incidents").create(
        {
            "id": int,
            "match_seq": int,
            "bot_id": int,
            "version": int,
            "deal": int,  # null if the match never began
            "kind": str,
            "detail": str,
        },
        pk="id",
        strict=True,
    )
    db.table("incidents").create_index(["bot_id", "id"])


@migrations()
def index_by_tournament(db: Database) -> None:
    db.table("matches").create_index(["tournament", "seq"])


@migrations()
def add_leeway_and_incident_times(db: Database) -> None:
    for table, column, kind in (
        ("entrants", "credited_ms", int),
        ("entrants", "away_ms", int),
        ("incidents", "at", float),  # null in older rows, whose match's end stands in for it
        ("incidents", "at_move", int),
    ):
        db.table(table).add_column(column, kind)


class Purpose(StrEnum):
    LADDER = "ladder"
    TOURNAMENT = "tournament"
    TRIAL = "trial"
    FRIENDLY = "friendly"
    """A challenge, a person's table, or `arena play`."""


@dataclass(frozen=True)
class FinishedMatch:
    """A match to store, with what its record does not say. The sequences are by entrant."""

    record: MatchRecord
    purpose: Purpose
    versions: Sequence[Version | None]
    time_use: Sequence[TimeUse]
    offer_failures: Sequence[OfferFailure] = ()
    private: bool = False
    incident_times: Sequence[float] = ()
    """In the order of the record's incidents."""
    notes: Sequence[MoveNote] = ()


def save(db: Database, rater: Rater, played: FinishedMatch) -> tuple[int, dict[int, Rating]]:
    """Store a match with its rating changes. Returns its `seq` and the changed ratings."""
    record = played.record
    assert record.pool is not None and record.finished_at is not None
    row = {
        "id": record.id,
        "finished_at": record.finished_at,
        "pool": record.pool,
        "purpose": played.purpose.value,
        "tournament": record.tournament,
        "private": played.private,
        "rated": record.rated,
        "void_reason": record.void_reason,
        **terms_row(record.terms),
        "secret": bytes.fromhex(record.secret),
    }
    seq = insert(db, "matches", [row])
    insert(db, "match_deals", [{"match_seq": seq, "packed": packing.pack(record.deals)}])
    insert(db, "entrants", list(_entrant_rows(seq, played)))
    insert(db, "incidents", list(_incident_rows(seq, played)))
    head_to_head.count(db, seq)
    move_notes.save(db, seq, played.versions, played.notes)
    if not record.rated:
        return seq, {}
    # The result follows the bot, or else an author could resubmit whenever a match looked lost.
    bots = [
        (current_version(db, version.bot_id).id, entrant)
        for version, entrant in zip(played.versions, record.entrants, strict=True)
        if version
    ]
    entry = MatchPlayed(
        tuple(version for version, _ in bots),
        tuple(entrant.place or 0 for _, entrant in bots),
        tuple(entrant.left for _, entrant in bots),
    )
    return seq, rating_log.append(db, rater, record.pool, entry, record.finished_at, seq)


def terms_row(terms: Terms) -> dict[str, object]:
    """All but the seats, which a match's entrants tell."""
    setup, clock = terms.setup, {"move_time": terms.move_time, "bank": terms.bank}
    options = json.dumps(dict(setup.options))
    return {"game": setup.game.id, "options": options, "deals": terms.deals, **clock}


def terms_from(row: Mapping[str, Any], seats: int) -> Terms:
    setup = find_game(row["game"]).setup(seats, json.loads(row["options"]))
    return Terms(setup, row["deals"], row["move_time"], row["bank"])


def find_seq(db: Database, match_id: str) -> int | None:
    row = db.execute("select seq from matches where id = ?", [match_id]).fetchone()
    return row[0] if row else None


def is_private(db: Database, seq: int) -> bool:
    return bool(db.execute("select private from matches where seq = ?", [seq]).fetchone()[0])


def load(db: Database, seq: int) -> MatchRecord:
    """A match, whole."""
    [row] = db.query(
        """select *, julianday(finished_at, 'unixepoch') < (
            select julianday(applied_at) from _sqlite_migrations
            where name = 'add_leeway_and_incident_times'  -- the upgrade from 0.1.0
        ) as old_shuffle
        from matches join match_deals on match_seq = seq where seq = ?""",
        [seq],
    )
    entrants = tuple(
        Entrant(bot, version, given.hex(), points, place, forfeits, bool(left))
        for bot, version, given, points, place, forfeits, left in db.execute(
            """select bot, version, contribution, points, place, forfeits, "left"
            from entrants where match_seq = ? order by position""",
            [seq],
        )
    )
    terms = terms_from(row, len(entrants))
    return MatchRecord(
        id=row["id"],
        terms=terms,
        rated=bool(row["rated"]),
        secret=row["secret"].hex(),
        entrants=entrants,
        deals=packing.unpack(row["packed"]),
        void_reason=row["void_reason"],
        pool=row["pool"],
        tournament=row["tournament"],
        finished_at=row["finished_at"],
        old_shuffle=bool(row["old_shuffle"]) and terms.setup.has_doubled_pack,
    )


def _entrant_rows(seq: int, played: FinishedMatch) -> Iterator[dict[str, object]]:
    for position, entrant in enumerate(played.record.entrants):
        version = played.versions[position]
        yield {
            "match_seq": seq,
            "position": position,
            "bot_id": version and version.bot_id,
            "version_id": version and version.id,
            **asdict(entrant),
            "contribution": bytes.fromhex(entrant.contribution),
            **asdict(played.time_use[position]),
        }


def _incident_rows(seq: int, played: FinishedMatch) -> Iterator[dict[str, object]]:
    record, times = played.record, iter(played.incident_times)
    found: list[tuple[int, str, str, int | None, int | None]] = [
        (deal.seats[incident.seat], incident.kind, incident.detail, number, incident.at_move)
        for number, deal in enumerate(record.deals)
        for incident in deal.incidents
    ]
    found += [
        (failure.entrant, failure.kind, f"It {failure.detail}.", None, None)
        for failure in played.offer_failures
        if failure.kind
    ]
    for entrant, kind, detail, deal, at_move in found:
        at = next(times, record.finished_at)
        if version := played.versions[entrant]:
            who = {"match_seq": seq, "bot_id": version.bot_id, "version": version.number}
            yield who | {"kind": kind, "detail": detail, "deal": deal, "at_move": at_move, "at": at}
