"""The yardstick for throughput: gRPC alone, carrying turns and moves with no game behind them."""

import asyncio
from collections.abc import AsyncIterator
from time import monotonic

import grpc

from arena.processes.child import Child, receive_job
from arena.protocol.codec import find_codec
from arena.protocol.network.channels import SERVER_OPTIONS, Address
from arena.v1 import play_pb2 as pb
from arena.v1 import play_pb2_grpc as services
from engine import find_game

WARM_UP = 2.0


class _Echo(services.PlayServiceServicer):
    """Answers each list of moves with a list of as many turns."""

    def __init__(self, game: str, in_flight: int) -> None:
        self.decisions = self.connections = 0
        self._in_flight = in_flight
        state, codec = find_game(game).setup().start(), find_codec(game)
        for _ in range(8):
            state.play(state.legal[0])
        self._legal = state.legal
        self._type_url = codec.type_url
        self._view = codec.encode(state.view(0), state.events(0)[-4:])

    async def Play(
        self,
        requests: AsyncIterator[pb.PlayRequest],
        context: "grpc.aio.ServicerContext[pb.PlayRequest, pb.PlayResponse]",
    ) -> AsyncIterator[pb.PlayResponse]:
        self.connections += 1
        yield self._turns([(f"m{number:014x}", 1) for number in range(self._in_flight)])
        async for request in requests:
            self.decisions += len(request.messages)
            yield self._turns([(m.move.match_id, m.move.turn_id + 1) for m in request.messages])

    def _turns(self, ids: list[tuple[str, int]]) -> pb.PlayResponse:
        response = pb.PlayResponse()
        for match_id, turn_id in ids:
            turn = response.messages.add().turn
            turn.match_id, turn.turn_id, turn.time_left_ms = match_id, turn_id, 11_000
            turn.legal.extend(self._legal)
            turn.view.type_url, turn.view.value = self._type_url, self._view
        return response


async def measure(game: str, connections: int, in_flight: int, seconds: float) -> float:
    """Decisions a second, with a process for each connection and `in_flight` turns among them."""
    echo, server = _Echo(game, in_flight // connections), grpc.aio.server(options=SERVER_OPTIONS)
    services.add_PlayServiceServicer_to_server(echo, server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    children = [await Child.start("benchmarks.echo", {"port": port}) for _ in range(connections)]
    try:
        async with asyncio.timeout(60):
            while echo.connections < connections:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        await asyncio.sleep(min(WARM_UP, seconds))
        began, before = monotonic(), echo.decisions
        await asyncio.sleep(seconds)
        return (echo.decisions - before) / (monotonic() - began)
    finally:
        for child in children:
            await child.stop()
        await server.stop(1)


async def _answer(port: int) -> None:
    async with Address("127.0.0.1", port, tls=False).aio_channel() as channel:
        call = services.PlayServiceStub(channel).Play()
        async for response in call:
            request = pb.PlayRequest()
            for message in response.messages:
                turn, move = message.turn, request.messages.add().move
                move.match_id, move.turn_id, move.move = turn.match_id, turn.turn_id, turn.legal[0]
            await call.write(request)


if __name__ == "__main__":
    asyncio.run(_answer(receive_job()["port"]))
