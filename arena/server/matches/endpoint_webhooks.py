"""The process that plays an arena's webhook bots. It turns each turn into a POST."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from contextlib import aclosing
from time import monotonic
from weakref import WeakValueDictionary

from arena.processes.child import allow_many_files, receive_job
from arena.processes.pulse import Heart
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.servers import Context, metadata_of, on_loopback, stream_server
from arena.protocol.network.streams import Stream
from arena.protocol.network.web import WebAddress, tls_context
from arena.sdk.seat import Fault
from arena.sdk.session import Session
from arena.sdk.webhooks.calling import Webhook, WebhookLink
from arena.sdk.webhooks.connecting import GuardedNetwork, ReadPace
from arena.server.matches.endpoint_policy import ADDRESSES_TRIED, EndpointPolicy, Ip
from arena.server.matches.webhook_relay import RELAY_METHOD
from arena.settings.config import Endpoints

MOST_MATCHES = 16
"""At once, for one webhook."""


async def play_webhook(
    stream: Stream,
    url: WebAddress,
    key: bytes,
    policy: EndpointPolicy,
    settings: Endpoints,
    pace: ReadPace,
    clock: Callable[[], float] = monotonic,
) -> None:
    """Write an empty list once the webhook has proved its key, and then play for it.

    If its host goes down it finishes its matches and hangs up, so that it is offered no more.
    """

    async def addresses() -> list[Ip]:
        return (await policy.addresses(url))[:ADDRESSES_TRIED]

    await addresses()  # here, its refusal reaches only the author
    trips: list[float] = []
    guard = GuardedNetwork(addresses, pace, trips.append)
    webhook = Webhook(url, key, tls_context(settings.ca) if url.tls else None, guard, clock)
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
    webhook.on_down, guard.on_round_trip = session.leave, credit
    try:
        await stream.write(b"")
        await session.converse(stream)
    finally:
        await session.close()


async def _serve(settings: Endpoints, password: str) -> None:
    policy = EndpointPolicy(settings.allow, settings.require_tls)
    paces = WeakValueDictionary[str, ReadPace]()

    async def call(context: Context) -> None:
        given = metadata_of(context)
        if not secrets.compare_digest(given.get("password", ""), password):
            raise Refusal(Reason.NOT_ALLOWED, "only the arena may call this")
        url, key = WebAddress.parse(given["url"]), bytes.fromhex(given["key"])
        pace = paces.setdefault(given["owner"], ReadPace())
        await play_webhook(context, url, key, policy, settings, pace, heart.now)

    async with on_loopback(server := stream_server(RELAY_METHOD, call)) as address:
        print(address.port, flush=True)
        heart = Heart()
        await server.wait_for_termination()


def _main() -> None:
    job = receive_job()
    allow_many_files()
    logging.getLogger("arena.sdk").disabled = True  # a bot's faults go to its author
    asyncio.run(_serve(Endpoints.model_validate(job["settings"]), job["password"]))


if __name__ == "__main__":
    _main()
