"""Matches a page at a time, without their deals, and only those that the reader may see."""

from dataclasses import dataclass

from sqlite_utils import Database

from arena.storage.matches import Purpose

LAST_SEQ = 2**63 - 1


@dataclass(frozen=True, slots=True)
class Sight:
    """Which private matches a reader sees: all, or those of one owner's bots."""

    everything: bool = False
    owner_id: int | None = None

    @property
    def sql(self) -> str:
        """A condition on `matches m`."""
        if self.everything:
            return "1"
        return f"""(not m.private or exists (
            select 1 from entrants own join bots on bots.id = own.bot_id
            where own.match_seq = m.seq and bots.owner_id = {self.owner_id or 0:d}))"""


PUBLIC = Sight()


@dataclass(frozen=True, slots=True)
class Score:
    """How one entrant did. `version` is 0 for the stand-in and for a person."""

    bot: str
    version: int
    points: float
    place: int | None
    forfeits: int


@dataclass(frozen=True, slots=True)
class Summary:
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
    entrants: tuple[Score, ...]


@dataclass(frozen=True, slots=True)
class Selection:
    """Which matches to list. What is None does not narrow it."""

    sight: Sight = PUBLIC
    pool: str | None = None
    bot_id: int | None = None
    tournament: str | None = None

    def seqs(self, db: Database, start: int, count: int, newest_first: bool) -> list[int]:
        """The next `count` beyond `start`, read along an index however many matches there are."""
        key, source = "m.seq", "matches m"
        if self.bot_id is not None:
            key, source = "e.match_seq", "entrants e cross join matches m on m.seq = e.match_seq"
        narrowed = {"m.pool": self.pool, "e.bot_id": self.bot_id, "m.tournament": self.tournament}
        given = {column: value for column, value in narrowed.items() if value is not None}
        beyond, order = ("<", "desc") if newest_first else (">", "asc")
        where = [self.sight.sql, f"{key} {beyond} ?", *(f"{column} = ?" for column in given)]
        sql = f"select {key} from {source} where {' and '.join(where)} order by 1 {order} limit ?"
        return [seq for (seq,) in db.execute(sql, [start, *given.values(), count])]


def newest(
    db: Database, selection: Selection, count: int, before: int | None = None
) -> tuple[list[Summary], int | None]:
    """A page of matches, and the `before` of the next page if there is one."""
    seqs = selection.seqs(db, LAST_SEQ if before is None else before, count + 1, newest_first=True)
    return [_summary(db, seq) for seq in seqs[:count]], seqs[count - 1] if seqs[count:] else None


def visible_seq(db: Database, sight: Sight, match_id: str) -> int | None:
    """A match's `seq`, if it exists for this reader."""
    sql = f"select seq from matches m where id = ? and {sight.sql}"
    row = db.execute(sql, [match_id]).fetchone()
    return row[0] if row else None


def _summary(db: Database, seq: int) -> Summary:
    match_id, at, pool, purpose, tournament, private, rated, void_reason = db.execute(
        """select id, finished_at, pool, purpose, tournament, private, rated, void_reason
        from matches where seq = ?""",
        [seq],
    ).fetchone()
    scores = db.execute(
        """select bot, version, points, place, forfeits from entrants
        where match_seq = ? order by place, position""",
        [seq],
    )
    return Summary(
        *(seq, match_id, at, pool, Purpose(purpose), tournament, bool(private), bool(rated)),
        void_reason,
        tuple(Score(*score) for score in scores),
    )
