"""What has gone wrong for a bot, and how it has used its time."""

import json
import time
from collections import Counter
from dataclasses import dataclass

from sqlite_utils import Database

from arena.referee.results import IncidentKind
from arena.storage.accounts.registry import Version
from arena.storage.matches.match_lists import Selection
from arena.storage.rows import LAST_SEQ

RECENT_MATCHES = 100
_INCIDENTS_LISTED = 5
_MOVE_TIMES = "total(total_ms) / sum(moves), max(iif(moves or slowest_ms, slowest_ms, null))"


@dataclass(frozen=True, slots=True)
class StoredIncident:
    """`Incident` in accounts.proto describes the fields."""

    id: int
    match_id: str
    at: float
    version: int
    deal: int | None
    at_move: int | None
    kind: str
    detail: str


@dataclass(frozen=True, slots=True)
class BotStats:
    matches: int
    moves: int
    mean_move_ms: float | None
    slowest_move_ms: int | None
    deals_forfeited: int
    matches_forfeited: int
    incidents: dict[str, int]
    """How many of each kind."""
    latest_incidents: list[StoredIncident]


_SELECT = """select i.id, iif(m.private <= :private_too, m.id, ''), ifnull(i.at, m.finished_at),
        i.version, i.deal, i.at_move, i.kind, i.detail
    from incidents i left join matches m on m.seq = i.match_seq where i.bot_id = :bot"""


def note_absence(db: Database, tournament_id: int, bot: str, cause: str) -> None:
    """For a forfeit that left too few to play, and so has no match."""
    detail = f"{cause} The match was not played."
    db.execute(
        """insert into incidents (bot_id, version, kind, detail, at)
        select b.id, v.number, ?, ?, ? from tournament_members t
        join bots b on b.id = t.bot_id join versions v on v.id = t.version_id
        where tournament_id = ? and b.name = ?""",
        [IncidentKind.ABSENT, detail, time.time(), tournament_id, bot],
    )


def newest_first(
    db: Database, bot_id: int, private_too: bool, limit: int, before: int | None = None
) -> list[StoredIncident]:
    """A page. Without `private_too`, one from a private match is listed, but not its match's id."""
    sql = f"{_SELECT} and i.id < :before order by i.id desc limit :limit"
    page = {"before": before or LAST_SEQ, "limit": limit}
    rows = db.execute(sql, {"bot": bot_id, "private_too": private_too} | page)
    return [StoredIncident(*row) for row in rows]


def _since(db: Database, bot_id: int, private_too: bool, seq: int) -> list[StoredIncident]:
    """Those of this match and later ones, newest first, and only of matches that may be seen."""
    earlier = "select id from incidents where bot_id = :bot and match_seq < :seq order by id desc"
    sql = f"""{_SELECT} and m.private <= :private_too and i.id > ifnull(({earlier} limit 1), 0)
        order by i.id desc"""
    rows = db.execute(sql, {"bot": bot_id, "private_too": private_too, "seq": seq})
    return [StoredIncident(*row) for row in rows]


def start_failure(db: Database, version: Version) -> str | None:
    """The error with which a version failed to start, if it has begun no match since."""
    row = db.execute(
        """select i.detail from (
            select match_seq from entrants where bot_id = :bot and version_id = :version
            order by match_seq desc limit 1
        ) e join (select * from incidents where bot_id = :bot order by id desc limit 20) i
        on i.match_seq = e.match_seq where i.deal is null and i.kind = 'error'""",
        {"bot": version.bot_id, "version": version.id},
    ).fetchone()
    return row[0] if row else None


def move_times(db: Database, version: Version) -> tuple[float | None, int | None]:
    """The mean and the most that a move was charged, in ms, in its bot's recent matches."""
    recent = "select * from entrants where bot_id = ? order by match_seq desc limit ?"
    sql = f"select {_MOVE_TIMES} from ({recent}) where version_id = ?"
    mean, slowest = db.execute(sql, [version.bot_id, RECENT_MATCHES, version.id]).fetchone()
    return mean, slowest


def bot_stats(db: Database, bot_id: int, private_too: bool) -> BotStats:
    seqs = Selection(private_too, bot_ids=[bot_id]).seqs(db, LAST_SEQ, RECENT_MATCHES, True)
    moves, mean, slowest, deals, left = db.execute(
        f"""select total(moves), {_MOVE_TIMES}, total(forfeits), total("left") from entrants
        where bot_id = ? and match_seq in (select value from json_each(?))""",
        [bot_id, json.dumps(seqs)],
    ).fetchone()
    found = _since(db, bot_id, private_too, min(seqs, default=LAST_SEQ))
    return BotStats(
        matches=len(seqs),
        moves=int(moves),
        mean_move_ms=mean,
        slowest_move_ms=slowest,
        deals_forfeited=int(deals),
        matches_forfeited=int(left),
        incidents=dict(Counter(incident.kind for incident in found).most_common()),
        latest_incidents=found[:_INCIDENTS_LISTED],
    )
