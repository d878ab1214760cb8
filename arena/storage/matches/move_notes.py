"""Bots' notes on their moves, by owner. They are apart from the deals, which anyone may read."""

import json
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple

from sqlite_utils import Database, Migrations

from arena.referee.notes import MoveNote
from arena.storage.accounts.registry import Version

MATCHES_AN_OWNER = 100
"""An owner's notes are kept for this many of their newest matches that have any."""

migrations = Migrations("move_notes")


@migrations()
def create_tables(db: Database) -> None:
    db.execute(
        """create table move_notes (
            owner_id integer, match_seq integer, packed blob, primary key (owner_id, match_seq)
        )"""
    )


def save(
    db: Database, match_seq: int, versions: Sequence[Version | None], notes: Sequence[MoveNote]
) -> None:
    """Store a match's notes, and delete those that they push over their owners' limit."""
    by_owner = defaultdict(list)
    for note in notes:
        if version := versions[note.entrant]:
            by_owner[version.owner.id].append(astuple(note))
    for owner_id, own in by_owner.items():
        packed = zlib.compress(json.dumps(own, ensure_ascii=False).encode(errors="replace"))
        db.execute("insert into move_notes values (?, ?, ?)", [owner_id, match_seq, packed])
        db.execute(
            """delete from move_notes where owner_id = :owner and match_seq <= (
                select match_seq from move_notes where owner_id = :owner
                order by match_seq desc limit 1 offset :kept
            )""",
            {"owner": owner_id, "kept": MATCHES_AN_OWNER},
        )


def load(db: Database, match_seq: int, owner_id: int) -> tuple[MoveNote, ...]:
    sql = "select packed from move_notes where owner_id = ? and match_seq = ?"
    row = db.execute(sql, [owner_id, match_seq]).fetchone()
    return tuple(MoveNote(*note) for note in json.loads(zlib.decompress(row[0]))) if row else ()
