"""Void matches: voiding one that has been counted, and finding those that a game has failed."""

from dataclasses import dataclass
from typing import Any

from sqlite_utils import Database

from arena.protocol.errors import Reason, Refusal
from arena.referee.causes import GAME_FAILED
from arena.storage import audit_log
from arena.storage.matches import head_to_head
from arena.storage.ratings import rebuilds
from engine import InputError
from engine.text import quote

_MATCHES_SEARCHED = 10_000


@dataclass(frozen=True, slots=True)
class Voided:
    """`VoidMatchResponse` in rating_admin.proto describes the fields."""

    pool: str
    rated: bool
    tournament: str | None = None


def game_failures(db: Database, since: float) -> list[dict[str, Any]]:
    """For each pool whose game has failed in a recent match: how often, and the last such match."""
    sql = """select pool, count(*) as times, max(seq), id, finished_at, void_reason from matches
        where seq > (select max(seq) from matches) - ? and finished_at > ?
            and instr(void_reason, ?) = 1 group by pool"""
    return list(db.query(sql, [_MATCHES_SEARCHED, since, GAME_FAILED]))


def void_match(db: Database, match_id: str, reason: str) -> Voided:
    """Void a match and log the act. Its deals are kept, so it still exports and verifies.

    If it was rated, this asks for a rebuild, which a running arena notices by itself.
    """
    if not (reason := " ".join(reason.split())):
        raise InputError("give a reason for voiding the match; it is shown with the match")
    sql = "select seq, pool, rated, tournament, void_reason from matches where id = ?"
    if not (row := db.execute(sql, [match_id]).fetchone()):
        raise Refusal(Reason.NOT_FOUND, f"there is no match {quote(match_id)}, or it is not over")
    seq, pool, rated, tournament, void_reason = row
    if void_reason is not None:
        raise Refusal(Reason.WRONG_STATE, f"match {quote(match_id)} is void already")
    audit_log.record(db, "void", match_id, reason)
    head_to_head.count(db, seq, times=-1)
    db.execute(
        "update matches set rated = 0, void_reason = ? where seq = ?",
        [f"the organiser voided it: {reason}", seq],
    )
    db.execute("update entrants set place = null where match_seq = ?", [seq])
    if rated:
        rebuilds.request(db, pool)
    return Voided(pool, bool(rated), tournament)
