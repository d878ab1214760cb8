"""A bot's conversation with an arena. It outlives any one stream, whichever end opened it."""

import asyncio
from contextlib import suppress
from typing import Any

import grpc

from arena.protocol import wire
from arena.protocol.codec import ViewCodec
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.streams import Outbox, Stream, abandon, until_one_ends
from arena.referee import messages as m
from arena.sdk.bot import MatchResult
from arena.sdk.runners import Work, runner_for
from arena.sdk.seat import BotFactory, Seat, log
from arena.v1 import play_pb2 as pb
from engine import InputError
from engine.text import listed, ordinal, printable

_CLOSE_TIMEOUT = 2.0  # seconds for a Goodbye to go out, or for the bot's last hooks to run
_MISSED_END = "the bot missed its end: it was disconnected, or the arena was restarted"


class Closed(Refusal):
    """The arena ended the stream, and said whether connecting again can help."""

    def __init__(self, closing: pb.Closing) -> None:
        super().__init__(Reason(closing.reason), printable(closing.message))
        self._retry = closing.retry

    @property
    def retryable(self) -> bool:
        return self._retry


class Session:
    """One version of a bot, and its open matches. Make it on the event loop."""

    def __init__(self, bot: BotFactory, matches_at_once: int = 1) -> None:
        self.welcome: pb.Welcome | None = None
        """From the newest stream, once the arena has accepted it."""
        self.over = asyncio.Event()
        """Set when the bot has left or quit. No stream is wanted after that."""
        self.further_trip = 0.0
        """For a relay: the round trip from here to the bot. Each `Pong` waits that long."""
        self._bot = bot
        self._capacity = matches_at_once
        self._leaving = False
        self._seats: dict[str, tuple[Seat, ViewCodec]] = {}
        self._outbox: Outbox[m.FromBot | pb.BotMessage] | None = None
        self._runner = runner_for(bot, self._send)

    @property
    def open_matches(self) -> int:
        return len(self._seats)

    async def converse(self, stream: Stream) -> None:
        """Play over a stream until it ends or the session is `over`. Raises `Closed`."""
        self.welcome = None
        self._outbox = outbox = Outbox(wire.pack_for_arena)
        outbox.put(pb.BotMessage(hello=pb.Hello(matches_at_once=self._capacity)))
        reader = asyncio.create_task(self._read(stream))
        writer = asyncio.create_task(outbox.write_to(stream))
        over = asyncio.create_task(self.over.wait())
        try:
            # A failed write is not waited on: the reader then learns the true cause.
            await until_one_ends(reader, over)
            if self.over.is_set():
                outbox.close()
                await asyncio.wait([reader], timeout=_CLOSE_TIMEOUT)
        finally:
            abandon(reader, writer, over)
            if self._outbox is outbox:
                self._outbox = None

    def leave(self) -> None:
        """Take no more matches, and be `over` when the open ones end."""
        self._leaving, self._capacity = True, 0
        self._send(pb.BotMessage(capacity=pb.Capacity(matches_at_once=0)))
        self._leave_if_idle()

    def quit(self) -> None:
        """Forfeit the open matches, so that the opponents need not wait."""
        if not self.over.is_set():
            self._send(pb.BotMessage(goodbye=pb.Goodbye()))
            self.over.set()

    async def close(self) -> None:
        """Let the bot hear the end of its last match, and stop its thread."""
        if not self._seats:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._runner.finish(), _CLOSE_TIMEOUT)
        self._runner.close()

    def _send(self, message: m.FromBot | pb.BotMessage) -> None:
        # With no stream it is dropped: the arena asks again on the next.
        if self._outbox:
            self._outbox.put(message)

    def _leave_if_idle(self) -> None:
        if self._leaving and not self._seats:
            self.quit()

    async def _read(self, stream: Stream) -> None:
        while (data := await stream.read()) is not grpc.aio.EOF:
            work: Work = []
            try:
                for message in pb.PlayResponse.FromString(data).messages:
                    if kind := message.WhichOneof("kind"):
                        self._take(getattr(message, kind), work)
            finally:
                if work:
                    self._runner.feed(work)

    def _take(self, body: Any, work: Work) -> None:
        match body:
            case pb.Turn() | pb.DealStart() | pb.DealEnd() | pb.MatchStart() | pb.MatchEnd():
                if open_match := self._seats.get(body.match_id):
                    self._queue(wire.read_for_bot(body, open_match[1]), work)
            case pb.Offer():
                self._take_offer(body, work)
            case pb.Ping():
                pong = pb.BotMessage(pong=pb.Pong(id=body.id))
                if self.further_trip:
                    asyncio.get_running_loop().call_later(self.further_trip, self._send, pong)
                else:
                    self._send(pong)
            case pb.Welcome():
                self.welcome = body
                name, pool = printable(body.bot), printable(body.pool)
                log.info("Connected as %s, version %d, in %s.", name, body.version, pool)
                for match_id in self._seats.keys() - set(body.open_match_ids):
                    self._queue(m.MatchEnd(match_id, _MISSED_END), work)
            case pb.Notice():
                log.info("%s", printable(body.text))
            case pb.Closing():
                raise Closed(body)

    def _take_offer(self, body: pb.Offer, work: Work) -> None:
        try:
            offer, codec = wire.read_offer(body)
        except InputError as error:
            log.warning("Declined a match: %s. Install the game, or a newer card-arena.", error)
            self._send(m.Decline(body.match_id, str(error)))
            return
        if offer.match_id not in self._seats:
            if self.over.is_set():
                return
            self._seats[offer.match_id] = Seat(self._bot), codec
        self._queue(offer, work)

    def _queue(self, message: m.ToBot, work: Work) -> None:
        seat = self._seats[message.match_id][0]
        seat.foresee(message)
        work.append((seat, message))
        if isinstance(message, m.DealEnd):
            for incident in message.incidents:
                log.warning("Deal %d: %s", message.deal + 1, printable(incident))
        elif isinstance(message, m.MatchEnd):
            del self._seats[message.match_id]
            result, replays = seat.result(message), self.welcome and self.welcome.replays_url
            link = f" {replays}{result.id}" if replays and result.place else ""
            log.info("%s", printable(_outcome(result) + link))
            self._leave_if_idle()


def _outcome(result: MatchResult) -> str:
    if result.place is None or not result.players:
        return f"Match {result.id} is void: {result.void_reason}."
    others = [name for entrant, name in enumerate(result.players) if entrant != result.me]
    return (
        f"Match {result.id}: {ordinal(result.place)} with {result.points[result.me]:g} points,"
        f" against {listed(others, 'and')}."
    )
