"""Where a bot dials in."""

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import VISITOR
from arena.protocol.network.servers import Context, metadata_of
from arena.protocol.network.streams import Stream
from arena.queries.reader import Caller, Role
from arena.server.matches.connection import Connection, turn_away
from arena.server.rpc.service import Service, rpc
from arena.server.tasks import steady_time
from arena.v1 import play_pb2 as pb


class PlayService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["PlayService"]

    @rpc(Role.BOT)
    async def play(self, stream: Context, caller: Caller) -> None:
        assert caller.version
        arena = self.arena
        try:
            if caller.version.pool not in arena.config.all_pools:
                raise Refusal(Reason.NOT_FOUND, f"the pool {caller.version.pool} has been closed")
            arena.quotas.connects.take(caller.version.bot_id, steady_time())
        except Refusal as refusal:
            await turn_away(stream, refusal)
            raise
        player = arena.lobby.player(caller.version.id)
        relay = arena.site_pulse if VISITOR in metadata_of(stream) else None
        connection = Connection(
            player, arena.lobby, arena.open_matches, arena.config.limits, relay, caller.token_hash
        )
        await connection.converse(stream)

    async def turn_away(self, stream: Stream, why: Refusal) -> None:
        await turn_away(stream, why)
