"""The referee's end of the process that plays webhook bots. It is called as a bot would be."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import grpc

from arena.processes.child import Child
from arena.processes.pulse import Pulse
from arena.protocol.errors import Reason, Refusal, is_refusal
from arena.protocol.network.channels import LOOPBACK, Address
from arena.protocol.network.streams import Stream
from arena.protocol.network.web import WebAddress
from arena.settings.config import Endpoints

RELAY_METHOD = "/arena.WebhookRelay/Call"
_PROCESS = "arena.server.matches.endpoint_webhooks"
_START_TIME = 60.0
_NOT_RUNNING = "the arena's process for webhooks is not running"


class WebhookRelay:
    """The process starts with the first call, and again if it has ended."""

    def __init__(self, settings: Endpoints) -> None:
        self.pulse = Pulse()
        self._password = secrets.token_hex(20)  # since any program here can reach its port
        self._job = {"settings": settings.model_dump(mode="json"), "password": self._password}
        self._starting = asyncio.Lock()
        self._child: Child | None = None
        self._ended: asyncio.Future[int] | None = None
        self._port = 0

    @asynccontextmanager
    async def proven_call(
        self, url: WebAddress, key: bytes, owner_id: int
    ) -> AsyncIterator[Stream]:
        """A stream like a bot's, once the webhook has proved its key. Raises `Refusal`."""
        job = {"password": self._password, "url": url, "key": key.hex(), "owner": owner_id}
        metadata = [(name, str(value)) for name, value in job.items()]
        async with (await self._address()).aio_channel() as channel:
            call: Any = channel.stream_stream(RELAY_METHOD)(metadata=metadata)
            try:
                await call.read()
            except grpc.aio.AioRpcError as error:
                if is_refusal(error):
                    raise Refusal.from_rpc(error, url) from None
                raise Refusal(Reason.UNAVAILABLE, _NOT_RUNNING) from None
            yield call

    async def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            await child.stop()

    async def _address(self) -> Address:
        async with self._starting:
            if not self._ended or self._ended.done():
                await self.stop()
                try:
                    self._child = await Child.start(_PROCESS, self._job, answers=True)
                    self._port = int(await asyncio.wait_for(self._child.answer(), _START_TIME))
                except (OSError, ValueError):
                    raise Refusal(Reason.UNAVAILABLE, _NOT_RUNNING) from None
                self._ended = asyncio.ensure_future(self.pulse.follow(self._child).wait())
        return Address(LOOPBACK, self._port, tls=False)
