"""Being called: a server that plays a bot for each caller that proves itself."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.message import DecodeError

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network import handshake
from arena.protocol.network.channels import is_loopback
from arena.protocol.network.servers import PEER_GONE, Context, bind, stream_server
from arena.protocol.network.streams import abandon
from arena.sdk.seat import BotFactory, log
from arena.sdk.session import Session
from engine import InputError

CALLERS_LIMIT = 64
RETURN_TIME = 60.0
"""Seconds that a caller's open matches are kept after its call has ended."""
_QUIET = 60.0  # seconds before the same complaint is logged again


@dataclass(frozen=True)
class ListenSettings:
    """Where a bot listens, and whom it lets in."""

    host: str
    port: int
    token: str | None = None
    """With none, any caller gets in, so the host must be this machine."""
    endpoint: str | None = None
    """The HOST:PORT that was submitted. A call that was meant for another is refused."""
    certificate: tuple[Path, Path] | None = None
    """The chain and its key."""

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise InputError(
                "to listen beyond this machine, give the token from `arena submit` with --token,"
                " or set ARENA_TOKEN"
            )


@dataclass
class _Caller:
    session: Session
    talk: asyncio.Task[None] | None = None
    expiry: asyncio.TimerHandle | None = None


class Listener:
    """A `Host` that listens. Make it on the event loop; it takes its port at once."""

    def __init__(self, bot: BotFactory, settings: ListenSettings, matches_at_once: int = 1) -> None:
        self._bot, self._settings, self._matches_at_once = bot, settings, matches_at_once
        self._key = handshake.key_of(settings.token) if settings.token else None
        self._callers: dict[str, _Caller] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._leaving = False
        self._done = asyncio.Event()
        self._complained: dict[Reason, float] = {}
        self._server = stream_server(handshake.CALL, self._serve)
        self.port = bind(
            self._server, settings.host, settings.port, settings.certificate, "--listen"
        )

    async def run(self) -> None:
        await self._server.start()
        try:
            await self._done.wait()
            await asyncio.gather(*self._closing)
        finally:
            await self._server.stop(0.5 if self._done.is_set() else None)

    def leave(self) -> None:
        self._leaving = True
        for name, caller in list(self._callers.items()):
            caller.session.leave()
            self._forget_if_idle(name)
        self._end_if_left()

    def quit(self) -> None:
        for caller in self._callers.values():
            caller.session.quit()
        self.leave()

    async def _serve(self, context: Context) -> None:
        try:
            async with asyncio.timeout(handshake.HANDSHAKE_TIME):
                name = await handshake.answer_call(context, self._key, self._settings.endpoint)
            await self._talk(name, context)
        except Refusal as refusal:
            self._complain(refusal)
            raise
        except TimeoutError:
            return  # the caller never spoke

    async def _talk(self, name: str, context: Context) -> None:
        caller = self._admit(name)
        if caller.expiry:
            caller.expiry.cancel()
        if caller.talk:
            caller.talk.cancel()
        caller.talk = talk = asyncio.create_task(caller.session.converse(context))
        try:
            await asyncio.wait([talk])
            error = None if talk.cancelled() else talk.exception()
            if isinstance(error, Refusal):
                log.warning("The arena hung up: %s.", error)
            elif error and not isinstance(error, (*PEER_GONE, DecodeError)):
                raise error
        finally:
            abandon(talk)
            if caller.talk is talk:
                caller.talk = None
                loop = asyncio.get_running_loop()
                caller.expiry = loop.call_later(RETURN_TIME, self._forget, name)
                self._forget_if_idle(name)

    def _admit(self, name: str) -> _Caller:
        if name not in self._callers:
            if self._leaving:
                raise Refusal(Reason.UNAVAILABLE, "the bot is stopping")
            if len(self._callers) >= CALLERS_LIMIT:
                raise Refusal(Reason.LIMIT_REACHED, f"the limit is {CALLERS_LIMIT} callers at once")
            self._callers[name] = _Caller(Session(self._bot, self._matches_at_once))
        return self._callers[name]

    def _forget_if_idle(self, name: str) -> None:
        caller = self._callers[name]
        if not caller.talk and (caller.session.over.is_set() or not caller.session.open_matches):
            self._forget(name)

    def _forget(self, name: str) -> None:
        caller = self._callers.pop(name)
        if caller.expiry:
            caller.expiry.cancel()
        self._closing.add(closing := asyncio.create_task(caller.session.close()))
        closing.add_done_callback(self._closing.discard)
        self._end_if_left()

    def _end_if_left(self) -> None:
        if self._leaving and not self._callers:
            self._done.set()

    def _complain(self, refusal: Refusal) -> None:
        now = asyncio.get_running_loop().time()
        if now >= self._complained.get(refusal.reason, now):
            self._complained[refusal.reason] = now + _QUIET
            log.warning("Turned a call away: %s.", refusal)
