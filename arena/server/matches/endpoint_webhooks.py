"""The process that plays an arena's webhook bots. Both ends are here.

The referee calls it over gRPC as it would call a bot, and it turns each turn into a POST.
"""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc

from arena.processes.child import Child, allow_many_files, receive_job
from arena.protocol.errors import REASON_KEY, Reason, Refusal
from arena.protocol.network.channels import LOOPBACK, Address
from arena.protocol.network.servers import (
    Context,
    metadata_of,
    on_loopback,
    stream_server,
)
from arena.protocol.network.streams import Stream
from arena.protocol.network.web import WebAddress, tls_context
from arena.server.matches.endpoint_policy import ADDRESSES_TRIED, EndpointPolicy, Ip
from arena.settings.config import Endpoints

MOST_MATCHES = 16
"""At once, for one webhook."""
_METHOD = "/arena.WebhookRelay/Call"
_START_TIME = 60.0
_NOT_RUNNING = "the arena's process for webhooks is not running"


class WebhookRelay:
    """The referee's end. The process starts with the first call, and again if it has ended."""

    def __init__(self, settings: Endpoints) -> None:
        self._password = secrets.token_hex(20)  # since any program here can reach its port
        self._job = {"settings": settings.model_dump(mode="json"), "password": self._password}
        self._starting = asyncio.Lock()
        self._child: Child | None = None
        self._ended: asyncio.Future[int] | None = None
        self._port = 0

    @asynccontextmanager
    async def proven_call(self, url: WebAddress, key: bytes) -> AsyncIterator[Stream]:
        """A stream like a bot's, once the webhook has proved its key. Raises `Refusal`."""
        metadata = (("password", self._password), ("url", str(url)), ("key", key.hex()))
        async with (await self._address()).aio_channel() as channel:
            call: Any = channel.stream_stream(_METHOD)(metadata=metadata)
            try:
                await call.read()
            except grpc.aio.AioRpcError as error:
                if REASON_KEY in dict(iter(error.trailing_metadata() or ())):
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
                    self._child = await Child.start(__name__, self._job, answers=True)
                    self._port = int(await asyncio.wait_for(self._child.answer(), _START_TIME))
                except (OSError, ValueError):
                    raise Refusal(Reason.UNAVAILABLE, _NOT_RUNNING) from None
                self._ended = asyncio.ensure_future(self._child.wait())
        return Address(LOOPBACK, self._port, tls=False)


async def play_webhook(
    stream: Stream, url: WebAddress, key: bytes, policy: EndpointPolicy, settings: Endpoints
) -> None:
    """Write an empty list once the webhook has proved its key, and then play for it.

    If its host goes down it finishes its matches and hangs up, so that it is offered no more.
    """
    from arena.sdk.seat import Fault
    from arena.sdk.session import Session
    from arena.sdk.webhooks.calling import Webhook, WebhookLink

    async def addresses() -> list[Ip]:
        return (await policy.addresses(url))[:ADDRESSES_TRIED]

    await addresses()  # here, its refusal reaches only the author
    trips: list[float] = []
    webhook = Webhook(url, key, tls_context(settings.ca) if url.tls else None, addresses)
    webhook.on_round_trip = trips.append
    try:
        async with aclosing(WebhookLink(webhook)) as link:
            wanted = (await link.wake({})).get("matches_at_once")
    except Fault as fault:
        raise Refusal(Reason.UNAVAILABLE, str(fault)) from None
    at_once = min(wanted, MOST_MATCHES) if type(wanted) is int and wanted > 0 else 1
    session = Session(webhook.bot("webhook"), at_once)

    def credit(seconds: float) -> None:
        session.further_trip = min(session.further_trip, seconds)

    session.further_trip = min(trips)
    webhook.on_down, webhook.on_round_trip = session.leave, credit
    try:
        await stream.write(b"")
        await session.converse(stream)
    finally:
        await session.close()


async def _serve(settings: Endpoints, password: str) -> None:
    policy = EndpointPolicy(settings.allow, settings.require_tls)

    async def call(context: Context) -> None:
        given = metadata_of(context)
        if not secrets.compare_digest(given.get("password", ""), password):
            raise Refusal(Reason.NOT_ALLOWED, "only the arena may call this")
        url, key = WebAddress.parse(given["url"]), bytes.fromhex(given["key"])
        await play_webhook(context, url, key, policy, settings)

    async with on_loopback(server := stream_server(_METHOD, call)) as address:
        print(address.port, flush=True)
        await server.wait_for_termination()


def _main() -> None:
    job = receive_job()
    allow_many_files()
    logging.getLogger("arena.sdk").disabled = True  # a bot's faults go to its author
    asyncio.run(_serve(Endpoints.model_validate(job["settings"]), job["password"]))


if __name__ == "__main__":
    _main()
