"""Who is best, and the matches that show it."""

import json
from dataclasses import asdict

from sqlite_utils import Database

from arena.protocol.channels import MAX_RESPONSE_BYTES
from arena.protocol.errors import Reason, Refusal
from arena.queries.callers import Caller, Role
from arena.queries.lookups import named_bot, readable_pool
from arena.records.match_json import to_json
from arena.server.rpc.service import Service, rpc
from arena.storage.accounts.registry import Version
from arena.storage.matches import head_to_head, match_log
from arena.storage.ratings import history, seasons
from arena.v1 import rankings_pb2 as pb
from engine.text import quote


class RankingService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["RankingService"]

    @rpc(Role.READER)
    async def get_leaderboard(
        self, request: pb.GetLeaderboardRequest, caller: Caller
    ) -> pb.GetLeaderboardResponse:
        try:
            return await self.arena.leaderboards.get(self._pool(request.pool), request.season)
        except seasons.NoSuchSeason as error:
            raise Refusal(Reason.NOT_FOUND, str(error)) from None

    @rpc(Role.READER)
    async def list_seasons(
        self, request: pb.ListSeasonsRequest, caller: Caller
    ) -> pb.ListSeasonsResponse:
        closed = seasons.closed(self.arena.store.reader, self._pool(request.pool))
        return pb.ListSeasonsResponse(seasons=[pb.Season(**asdict(season)) for season in closed])

    @rpc(Role.READER)
    async def get_head_to_head(
        self, request: pb.GetHeadToHeadRequest, caller: Caller
    ) -> pb.GetHeadToHeadResponse:
        bot, other = (
            self._bot(caller, request.pool, name) for name in (request.bot, request.other)
        )
        found = head_to_head.head_to_head(
            self.arena.store.reader, bot, other, caller.role is Role.ADMIN
        )
        return pb.GetHeadToHeadResponse(head_to_head=pb.HeadToHead(**asdict(found)))

    @rpc(Role.READER)
    async def get_rating_history(
        self, request: pb.GetRatingHistoryRequest, caller: Caller
    ) -> pb.GetRatingHistoryResponse:
        bot = self._bot(caller, request.pool, request.bot)

        def read(db: Database) -> pb.GetRatingHistoryResponse:
            most = request.points or history.POINTS
            found = history.bot_history(db, bot, request.version or None, most)
            return pb.GetRatingHistoryResponse(
                versions=[pb.VersionHistory(**asdict(version)) for version in found]
            )

        return await self.arena.reads.run(caller, read)

    @rpc(Role.READER)
    async def get_match(self, request: pb.GetMatchRequest, caller: Caller) -> pb.GetMatchResponse:
        return await self.arena.reads.run(caller, _match, request.id, caller.role is Role.ADMIN)

    def _pool(self, name: str) -> str:
        return readable_pool(self.arena.store.reader, self.arena.config, name)

    def _bot(self, caller: Caller, pool: str, name: str) -> Version:
        return named_bot(self.arena.store.reader, self._pool(pool), name, caller.role is Role.ADMIN)


def _match(db: Database, match_id: str, private_too: bool) -> pb.GetMatchResponse:
    seq = match_log.find_seq(db, match_id)
    if seq is None or (match_log.is_private(db, seq) and not private_too):
        raise Refusal(
            Reason.NOT_FOUND, f"there is no match {quote(match_id)}, or it is private or not over"
        )
    reply = pb.GetMatchResponse(json=json.dumps(to_json(match_log.load(db, seq))))
    if reply.ByteSize() > MAX_RESPONSE_BYTES:
        raise Refusal(Reason.LIMIT_REACHED, "that match is too large to send; use `arena export`")
    return reply
