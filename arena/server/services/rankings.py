"""Who is best, and the matches that show it."""

import json
from dataclasses import asdict

from sqlite_utils import Database

from arena.protocol.channels import MAX_RESPONSE_BYTES
from arena.protocol.errors import Reason, Refusal
from arena.referee.match_json import to_json
from arena.server.callers import Caller, Role
from arena.server.rpc import Service, rpc
from arena.storage import matches
from arena.storage.leaderboard import leaderboard
from arena.v1 import rankings_pb2 as pb
from engine.errors import quote


class RankingService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["RankingService"]

    @rpc(Role.READER)
    async def get_leaderboard(
        self, request: pb.GetLeaderboardRequest, caller: Caller
    ) -> pb.GetLeaderboardResponse:
        rows = await self.arena.store.read(leaderboard, self.arena.config.pool(request.pool).name)
        return pb.GetLeaderboardResponse(rows=[pb.Row(**asdict(row)) for row in rows])

    @rpc(Role.READER)
    async def get_match(self, request: pb.GetMatchRequest, caller: Caller) -> pb.GetMatchResponse:
        return await self.arena.store.read(_match, request.id, caller.role is Role.ADMIN)


def _match(db: Database, match_id: str, private_too: bool) -> pb.GetMatchResponse:
    seq = matches.find_seq(db, match_id)
    if seq is None or (matches.is_private(db, seq) and not private_too):
        raise Refusal(
            Reason.NOT_FOUND, f"there is no match {quote(match_id)}, or it is private or not over"
        )
    reply = pb.GetMatchResponse(json=json.dumps(to_json(matches.load(db, seq))))
    if reply.ByteSize() > MAX_RESPONSE_BYTES:
        raise Refusal(Reason.LIMIT_REACHED, "that match is too large to send; use `arena export`")
    return reply
