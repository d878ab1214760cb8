"""Matches from an arena: a bot's list of them, and each one whole."""

import json
import time
from collections.abc import Iterator

from arena.client.arena_client import ArenaClient, paged
from arena.protocol.errors import Reason, Refusal
from arena.v1 import rankings_pb2 as pb
from engine.text import printable

_TRIES = 5
_WAIT = 1.0


def list_matches(client: ArenaClient, pool: str, bot: str) -> Iterator[pb.ListedMatch]:
    """Newest first. `pool` may be empty for a bot of the caller's own."""
    return paged(client.rankings.ListMatches, pb.ListMatchesRequest(pool=pool, bot=bot), "matches")


def download_match(client: ArenaClient, match_id: str) -> object:
    """As parsed JSON. If the arena asks for fewer calls a second, this waits."""
    request = pb.GetMatchRequest(id=printable(match_id.strip().casefold(), 100))
    for _ in range(_TRIES - 1):
        try:
            return json.loads(client.rankings.GetMatch(request).json)
        except Refusal as refusal:
            if refusal.reason is not Reason.LIMIT_REACHED:
                raise
            time.sleep(_WAIT)
    return json.loads(client.rankings.GetMatch(request).json)
