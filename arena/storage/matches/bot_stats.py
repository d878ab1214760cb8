"""How a bot has used its time and what has gone wrong for it, over its recent matches."""

import json
from collections import Counter
from dataclasses import dataclass

from sqlite_utils import Database

from arena.storage.matches import incidents
from arena.storage.matches.incidents import StoredIncident
from arena.storage.matches.match_lists import Selection
from arena.storage.rows import LAST_SEQ

RECENT_MATCHES = 100
_INCIDENTS_LISTED = 5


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


def bot_stats(db: Database, bot_id: int, private_too: bool) -> BotStats:
    seqs = Selection(private_too, bot_ids=[bot_id]).seqs(db, LAST_SEQ, RECENT_MATCHES, True)
    own = {"bot": bot_id, "seqs": json.dumps(seqs)}
    among = "bot_id = :bot and match_seq in (select value from json_each(:seqs))"
    moves, mean, slowest, deals, left = db.execute(
        f"""select total(moves), total(total_ms) / sum(moves),
            max(iif(moves or slowest_ms, slowest_ms, null)), total(forfeits), total("left")
        from entrants where {among}""",
        own,
    ).fetchone()
    found = incidents.since(db, bot_id, private_too, min(seqs, default=LAST_SEQ))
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
