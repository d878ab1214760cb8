"""The arena's end of one stream to one bot, whichever of them opened it."""

import asyncio
from collections import deque
from collections.abc import Iterable
from math import inf
from statistics import median_low

import grpc
from google.protobuf.message import DecodeError

from arena.processes.pulse import Pulse
from arena.protocol import wire
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.rate_limits import BURST_SECONDS, Bucket
from arena.protocol.network.servers import PEER_GONE
from arena.protocol.network.streams import Outbox, Stream, abandon, discard, linger, until_one_ends
from arena.referee.messages import Turn
from arena.server.core import Core
from arena.server.matches.participants import CROWDED, LONGEST_HOLD, Player
from arena.v1 import play_pb2 as pb

HELLO_TIME = 10.0
PING_EVERY = 20.0
"""Seconds. A ping rides with other messages, so an idle bot costs none."""
QUEUE_LIMIT = 1_000
QUEUE_LIMIT_A_MATCH = 50
"""Messages that may wait for a bot to read them: the first, and this many for each open match."""
_BYTES_A_MESSAGE = 1024
_CLOSE_TIMEOUT = 2.0


class Connection:
    """A `Transport` over a gRPC stream."""

    def __init__(
        self, core: Core, player: Player, relay: Pulse | None = None, token_hash: bytes = b""
    ) -> None:
        self.round_trip, self.relay = 0.0, relay
        self._player, self._token_hash = player, token_hash
        self._lobby, self._open_matches = core.lobby, core.open_matches
        self._limits = limits = core.config.limits
        self._outbox: Outbox[wire.WireMessage] = Outbox(self._pack)
        self._closed: asyncio.Future[Refusal | None] = asyncio.get_running_loop().create_future()
        self._greeted = False
        self._heard = asyncio.Event()
        self._chatter = Bucket(limits.messages_a_second, BURST_SECONDS * limits.messages_a_second)
        self._answers_owed = 0
        self._ping_id, self._pinged_at, self._pong_owed = 0, -inf, False
        self._trips: deque[float] = deque(maxlen=3)

    async def converse(self, stream: Stream) -> None:
        """Play until the stream ends. Raises the `Refusal` with which the arena ended it."""
        reader = asyncio.create_task(self._read(stream))
        writer = asyncio.create_task(self._write(stream))
        hello_timer = asyncio.get_running_loop().call_later(HELLO_TIME, self._insist_on_hello)
        try:
            await until_one_ends(reader, writer, self._closed)
            self._end(None)
            await asyncio.wait([writer], timeout=_CLOSE_TIMEOUT)
            if self._closed.result():
                await linger(reader, self._heard)
        finally:
            hello_timer.cancel()
            self._end(None)
            abandon(reader, writer)
        if refusal := self._closed.result():
            raise refusal

    def send(self, message: wire.WireMessage) -> None:
        self._outbox.put(message)
        waiting = len(self._outbox.waiting)
        if waiting > QUEUE_LIMIT:
            self._check_queue(waiting)

    def close(self, why: Refusal) -> None:
        if not self._closed.done():
            self._outbox.put(wire.closing(why))
            self._end(why)

    def _end(self, why: Refusal | None, for_good: bool = False) -> None:
        if not self._closed.done():
            self._closed.set_result(why)
            self._outbox.close()
            self._lobby.disconnect(self._player, self, for_good, why)

    def _check_queue(self, waiting: int) -> None:
        if waiting > QUEUE_LIMIT + QUEUE_LIMIT_A_MATCH * len(self._player.seats):
            self._outbox.waiting.clear()
            why = Refusal(Reason.NOT_READING, f"{waiting:,} messages wait unread; read the stream")
            # Later, because this is in the middle of a match's step.
            asyncio.get_running_loop().call_soon(self.close, why)

    def _insist_on_hello(self) -> None:
        if not self._greeted:
            why = f"no Hello came within {HELLO_TIME:g} s; send it first"
            self.close(Refusal(Reason.LIMIT_REACHED, why))

    async def _write(self, stream: Stream) -> None:
        try:
            await self._outbox.write_to(stream)
        except (*PEER_GONE, asyncio.InvalidStateError):
            return

    def _pack(self, batch: list[wire.WireMessage]) -> Iterable[bytes]:
        now = self._open_matches.now()
        if batch and now >= self._pinged_at + PING_EVERY and not self._closed.done():
            self._ping_id, self._pinged_at, self._pong_owed = self._ping_id + 1, now, True
            # After a Welcome, but before turns, whose thinking would count as travel.
            at = len(batch) if self._ping_id == 1 else 0
            batch.insert(at, pb.ArenaMessage(ping=pb.Ping(id=self._ping_id)))
        most = QUEUE_LIMIT + len(self._player.seats)
        self._answers_owed = min(self._answers_owed + len(batch), most)
        if len(self._player.seats) >= CROWDED and any(map(_is_turn, batch)):
            self._outbox.hold(LONGEST_HOLD)
        return wire.pack_for_bot(batch)

    async def _read(self, stream: Stream) -> None:
        try:
            try:
                while not self._closed.done():
                    if (data := await stream.read()) is grpc.aio.EOF:
                        return
                    self._take_list(data)
            except Refusal as refusal:
                self.close(refusal)
            self._heard.set()
            await discard(stream, self._heard)
        except PEER_GONE:
            return

    def _take_list(self, data: bytes) -> None:
        try:
            messages = pb.PlayRequest.FromString(data).messages
        except DecodeError:
            raise Refusal(Reason.BAD_REQUEST, "that message is not a PlayRequest") from None
        now = self._open_matches.now()
        self._outbox.release()
        self._charge(max(1, len(messages), len(data) // _BYTES_A_MESSAGE), now)
        for message in messages:
            if self._closed.done():
                return
            kind = message.WhichOneof("kind")
            body = getattr(message, kind) if kind else None
            if not self._greeted:
                self._greet(body)
            elif said := wire.read_for_arena(body):
                self._open_matches.hear(self._player, said, now)
            else:
                self._take(body, now)

    def _charge(self, count: int, now: float) -> None:
        """Each message to the bot pays for one from it, so no honest speed is too fast."""
        answers = min(count, self._answers_owed)
        self._answers_owed -= answers
        if count > answers and not self._chatter.take(count - answers, now):
            limit = f"{self._limits.messages_a_second:,} a second besides answers"
            raise Refusal(Reason.LIMIT_REACHED, f"too many messages; the limit is {limit}")

    def _greet(self, body: object) -> None:
        if not isinstance(body, pb.Hello):
            raise Refusal(Reason.BAD_REQUEST, "the first message on a stream must be Hello")
        self._greeted = True
        wanted = body.matches_at_once if body.HasField("matches_at_once") else 1
        capacity = min(wanted, self._limits.matches_a_bot)
        self._lobby.connect(self._player, self, capacity, self._token_hash)

    def _take(self, body: object, now: float) -> None:
        match body:
            case pb.Pong() if self._pong_owed and body.id == self._ping_id:
                self._pong_owed = False
                self._trips.append(now - self._pinged_at)
                self.round_trip = median_low(self._trips)
                self._open_matches.measured(self._player)
            case pb.Capacity():
                capacity = min(body.matches_at_once, self._limits.matches_a_bot)
                self._lobby.set_capacity(self._player, capacity)
            case pb.Goodbye():
                self._end(None, for_good=True)


async def turn_away(stream: Stream, why: Refusal) -> None:
    """Tell a bot why it may not play, whatever it has written meanwhile."""
    heard = asyncio.Event()
    reader = asyncio.create_task(discard(stream, heard))
    try:
        await stream.write(pb.PlayResponse(messages=[wire.closing(why)]).SerializeToString())
        await linger(reader, heard)
    finally:
        abandon(reader)


def _is_turn(message: wire.WireMessage) -> bool:
    return isinstance(message, tuple) and isinstance(message[0], Turn)
