"""Matches a page at a time, without their deals, and only those that the reader may see."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlite_utils import Database

from arena.storage.matches.match_log import Purpose
from arena.storage.rows import LAST_SEQ

_BATCH = 200


@dataclass(frozen=True, slots=True)
class EntrantScore:
    """How one entrant did. `version` is 0 for the stand-in and for a person."""

    bot: str
    version: int
    points: float
    place: int | None
    forfeits: int


@dataclass(frozen=True, slots=True)
class MatchSummary:
    """A match in a list. Its `entrants` are in order of place."""

    seq: int
    id: str
    finished_at: float
    pool: str
    purpose: Purpose
    tournament: str | None
    private: bool
    rated: bool
    void_reason: str | None
    entrants: tuple[EntrantScore, ...]


class MatchOutcome(StrEnum):
    """What a match came to. All but `VOID` are for one bot, against any opponent that is named."""

    WON = "won"
    LOST = "lost"
    FORFEITED = "forfeited"
    VOID = "void"


_OUTCOMES = {
    MatchOutcome.WON: "e.place = 1",
    MatchOutcome.LOST: "e.place > 1",
    MatchOutcome.FORFEITED: "e.forfeits > 0",
    MatchOutcome.VOID: "m.void_reason is not null",
}
_AGAINST_AN_OPPONENT = _OUTCOMES | {
    MatchOutcome.WON: "e.place < o.place",
    MatchOutcome.LOST: "e.place > o.place",
}


@dataclass(frozen=True, slots=True)
class Selection:
    """Which matches to list. What is None or empty does not narrow it."""

    private_too: bool = False
    pool: str | None = None
    bot_ids: Sequence[int] = ()
    """One name's bot in each pool, as are the opponents."""
    tournament: str | None = None
    opponent_ids: Sequence[int] = ()
    version: int | None = None
    """Of the bot."""
    outcome: MatchOutcome | None = None
    since: float | None = None
    until: float | None = None

    def seqs(self, db: Database, start: int, count: int, newest_first: bool) -> list[int]:
        """The next `count` beyond `start`, read along an index however many matches there are."""
        key, source = "m.seq", "matches m"
        if self.bot_ids:
            key, source = "e.match_seq", "entrants e cross join matches m on m.seq = e.match_seq"
        if self.opponent_ids:
            source += " cross join entrants o on o.match_seq = m.seq"
        narrowed = {
            "m.pool = ?": self.pool,
            "m.tournament = ?": self.tournament,
            "e.version = ?": self.version,
            "m.finished_at >= ?": self.since,
            "m.finished_at < ?": self.until,
        }
        given = {test: value for test, value in narrowed.items() if value is not None}
        beyond, order = ("<", "desc") if newest_first else (">", "asc")
        where = ["m.private <= ?", f"{key} {beyond} ?", *given]
        for seat, ids in (("e", self.bot_ids), ("o", self.opponent_ids)):
            if ids:
                where.append(f"{seat}.bot_id in ({', '.join(f'{id:d}' for id in ids)})")
        if self.outcome:
            where.append((_AGAINST_AN_OPPONENT if self.opponent_ids else _OUTCOMES)[self.outcome])
        sql = f"select distinct {key} from {source} where {' and '.join(where)}"
        values = [self.private_too, start, *given.values(), count]
        return [seq for (seq,) in db.execute(f"{sql} order by 1 {order} limit ?", values)]


def oldest_first(db: Database, selection: Selection, after: int = 0) -> Iterator[int]:
    """The `seq` of every match stored by now, in constant memory and with no long snapshot."""
    last = max(selection.seqs(db, LAST_SEQ, 1, newest_first=True), default=0)
    while after < last and (seqs := selection.seqs(db, after, _BATCH, newest_first=False)):
        yield from (seq for seq in seqs if seq <= last)
        after = seqs[-1]


def recent_ladder_tables(
    db: Database, bot_id: int, most: int
) -> list[tuple[float, frozenset[int]]]:
    """When each of a bot's last ladder matches ended, and the other owners in it. Oldest first."""
    rows = db.execute(
        """select m.finished_at, (
            select json_group_array(b.owner_id) from entrants o join bots b on b.id = o.bot_id
            where o.match_seq = m.seq and o.bot_id != e.bot_id
        ) from entrants e cross join matches m on m.seq = e.match_seq
        where e.bot_id = ? and m.purpose = 'ladder' and m.rated
        order by e.match_seq desc limit ?""",
        [bot_id, most],
    ).fetchall()
    return [(at, frozenset(json.loads(owners))) for at, owners in reversed(rows)]


def summary_of(db: Database, seq: int) -> MatchSummary:
    columns = "seq, id, finished_at, pool, purpose, tournament, private, rated, void_reason"
    [row] = db.query(f"select {columns} from matches where seq = ?", [seq])
    row |= {flag: bool(row[flag]) for flag in ("private", "rated")}
    row["purpose"] = Purpose(row["purpose"])
    scores = db.execute(
        """select bot, version, points, place, forfeits from entrants
        where match_seq = ? order by place, position""",
        [seq],
    )
    return MatchSummary(**row, entrants=tuple(EntrantScore(*score) for score in scores))
