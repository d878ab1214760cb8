"""How a bot has used its time and what has gone wrong for it, over its recent matches."""

import json
from collections import Counter
from dataclasses import dataclass

from sqlite_utils import Database

from arena.storage.match_lists import LAST_SEQ, Selection

RECENT_MATCHES = 100
_INCIDENTS_LISTED = 5


@dataclass(frozen=True, slots=True)
class Mishap:
    """An incident. `deal` counts from 0, and is None if the match never began."""

    match_id: str
    at: float
    version: int
    deal: int | None
    kind: str
    detail: str


@dataclass(frozen=True, slots=True)
class Conduct:
    matches: int
    moves: int
    mean_move_ms: float | None
    slowest_move_ms: int | None
    deals_forfeited: int
    matches_forfeited: int
    incidents: dict[str, int]
    """How many of each kind."""
    latest_incidents: list[Mishap]


def conduct(db: Database, bot_id: int, private_too: bool) -> Conduct:
    seqs = Selection(private_too, bot_id=bot_id).seqs(db, LAST_SEQ, RECENT_MATCHES, True)
    own = {"bot": bot_id, "seqs": json.dumps(seqs)}
    among = "bot_id = :bot and match_seq in (select value from json_each(:seqs))"
    moves, mean, slowest, deals, left = db.execute(
        f"""select total(moves), total(total_ms) / sum(moves), max(iif(moves, slowest_ms, null)),
            total(forfeits), total("left")
        from entrants where {among}""",
        own,
    ).fetchone()
    rows = db.execute(
        """select m.id, m.finished_at, i.version, i.deal, i.kind, i.detail, i.match_seq
        from incidents i cross join matches m on m.seq = i.match_seq
        where i.bot_id = :bot order by i.id desc""",
        own,
    )
    found, wanted = [], set(seqs)
    for *fields, seq in rows:
        if seq < min(seqs, default=LAST_SEQ):
            break
        if seq in wanted:
            found.append(Mishap(*fields))
    rows.close()
    kinds = dict(Counter(mishap.kind for mishap in found).most_common())
    return Conduct(
        len(seqs),
        int(moves),
        mean,
        slowest,
        int(deals),
        int(left),
        kinds,
        found[:_INCIDENTS_LISTED],
    )
