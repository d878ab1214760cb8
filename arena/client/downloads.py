"""Matches from an arena: a bot's list of them, and each one whole."""

import json
from collections.abc import Iterator

from tenacity import retry, retry_if_exception, stop_after_attempt, wait_fixed

from arena.client.arena_client import ArenaClient, paged
from arena.protocol.errors import Reason, Refusal
from arena.v1 import rankings_pb2 as pb
from engine.text import printable


def list_matches(client: ArenaClient, pool: str, bot: str) -> Iterator[pb.ListedMatch]:
    """Newest first. `pool` may be empty for a bot of the caller's own."""
    return paged(client.rankings.ListMatches, pb.ListMatchesRequest(pool=pool, bot=bot), "matches")


@retry(
    retry=retry_if_exception(lambda e: isinstance(e, Refusal) and e.reason is Reason.LIMIT_REACHED),
    wait=wait_fixed(1),
    stop=stop_after_attempt(5),
    reraise=True,
)
def download_match(client: ArenaClient, match_id: str) -> object:
    """As parsed JSON. If the arena asks for fewer calls a second, this waits."""
    request = pb.GetMatchRequest(id=printable(match_id.strip().casefold(), 100))
    return json.loads(client.rankings.GetMatch(request).json)
