"""`http(s)://…` as a `BOT`: each turn is a POST, and the answer is a move."""

import asyncio
import json
import os
import secrets
import ssl
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any, ClassVar

import httpx

from arena.protocol.network.channels import host_port
from arena.protocol.network.web import WebAddress, tls_context, why_unreachable
from arena.sdk.bot import Bot, DealResult, MatchInfo, MatchResult, Turn
from arena.sdk.bot_json import deal_end_json, match_end_json, match_json, turn_json
from arena.sdk.loading.sources import Source
from arena.sdk.seat import Fault
from arena.sdk.webhooks import signing
from engine import InputError

WAKE_TIME = 9.0
"""Seconds, of the 10 that an offer allows, for a cold start."""
RESULT_TIME = 1.0
"""Seconds to take a result. The next turn waits for it."""
MOST_ANSWER_BYTES = 16 * 1024
RETRY_WAITS = (0.0, 0.2)
"""A request is sent again after each, if its connection fails or its host is briefly away."""
_BRIEFLY_AWAY = (502, 503, 504)
_CONNECT_TIME = 3.0
_MARGIN = 0.05  # seconds, so that the referee is the one to call time
_HINTS = {
    401: "give it this version's secret, and check its clock",
    403: "give it this version's secret, and let anyone call its URL",
    404: "check the URL's path",
    405: "it must take a POST",
    500: "its own log has the cause",
}


class HostDown(Fault):
    """A webhook's host cannot be reached, or says that the bot is not running."""


@dataclass
class Webhook:
    """A URL, and how to call it. Faults are public, so they never quote the URL or an answer."""

    url: WebAddress
    key: bytes | None
    trust: ssl.SSLContext | None
    checked_addresses: Callable[[], Awaitable[Sequence[object]]] | None = None
    """An arena's guard. Only these addresses are called, and the bot must prove its key."""
    on_down: Callable[[], None] = lambda: None
    on_round_trip: Callable[[float], None] = lambda seconds: None
    """Told how long each new connection took, which no code of the bot's can change."""

    def bot(self, name: str) -> type[Bot]:
        return type(name, (_WebhookBot,), {"webhook": self})


def webhook_bot(source: Source) -> type[Bot]:
    """For a run on this machine, whose user chose the URL."""
    ca, token = os.environ.get("ARENA_ENDPOINT_CA"), os.environ.get("ARENA_ENDPOINT_TOKEN")
    url = WebAddress.parse(source.target)
    trust = tls_context(Path(ca) if ca else None) if url.tls else None
    return Webhook(url, signing.webhook_key(token) if token else None, trust).bot(source.name)


class WebhookLink:
    """One connection to a webhook, opened when it is needed. It follows no redirect."""

    def __init__(self, webhook: Webhook) -> None:
        self._webhook = webhook
        self._hosts: list[str] = []
        self._connecting_since = 0.0
        proxy = None if webhook.checked_addresses else webhook.url.proxy
        self._http = httpx.AsyncHTTPTransport(verify=webhook.trust or False, proxy=proxy)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def wake(self, details: dict[str, Any]) -> dict[str, Any]:
        """Returns the bot's wishes. Raises `Fault`."""
        webhook, challenge = self._webhook, secrets.token_hex(32)
        answer = await self.post({"type": "wake", **details, "challenge": challenge}, WAKE_TIME)
        if webhook.checked_addresses and webhook.key:
            if not answer.get("proof"):
                raise Fault("the webhook gave no `proof`; give it this version's secret")
            if not signing.same(answer["proof"], signing.proof_for(webhook.key, challenge)):
                raise Fault("the webhook's `proof` is wrong; give it this version's secret")
        return answer

    async def post(self, message: dict[str, Any], seconds: float) -> dict[str, Any]:
        """The answer, which is empty if it is not a JSON object. Raises `Fault`."""
        body, message_id = json.dumps(message).encode(), f"msg_{secrets.token_hex(12)}"
        try:
            async with asyncio.timeout(seconds):
                for wait in RETRY_WAITS:
                    with suppress(HostDown):
                        return await self._send(body, message_id)
                    await asyncio.sleep(wait)
                return await self._send(body, message_id)
        except TimeoutError:
            raise Fault(f"the webhook did not answer in {seconds:.1f} s") from None

    async def _send(self, body: bytes, message_id: str) -> dict[str, Any]:
        host = await self._host()
        try:
            reply = await self._http.handle_async_request(self._request(host, body, message_id))
            async with aclosing(reply):
                _check_status(reply.status_code)
                answer = await _read(reply)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, OSError) as error:
            self._hosts.remove(host)
            if isinstance(error, httpx.ProtocolError | httpx.ReadError):
                raise HostDown("the webhook hung up, or did not answer in HTTP") from None
            why = why_unreachable(error, "its certificate is not from a trusted CA")
            raise HostDown(f"the webhook cannot be reached: {why}") from None
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(answer), dict):
                return value
        return {}

    async def _host(self) -> str:
        """The first address that has not failed. When all have, the name is looked up again."""
        if not self._hosts:
            guard = self._webhook.checked_addresses
            try:
                self._hosts = [*map(str, await guard())] if guard else [self._webhook.url.host]
            except InputError:
                raise Fault("the webhook's host is unknown, or may not be called") from None
        return self._hosts[0]

    def _request(self, host: str, body: bytes, message_id: str) -> httpx.Request:
        url, key = self._webhook.url, self._webhook.key
        headers = {"host": url.authority, "content-type": "application/json"}
        headers |= {"user-agent": "card-arena", "accept-encoding": "identity"}
        if key:
            headers |= signing.signed_headers(key, message_id, time.time(), body)
        return httpx.Request(
            "POST",
            f"{url.scheme}://{host_port(host, url.port)}{url.path}",
            content=body,
            headers=headers,
            extensions={
                "sni_hostname": url.host,  # which the certificate must be for
                "timeout": {"connect": _CONNECT_TIME if len(self._hosts) > 1 else None},
                "trace": self._trace,
            },
        )

    async def _trace(self, event: str, _: object) -> None:
        if event == "connection.connect_tcp.started":
            self._connecting_since = time.monotonic()
        elif event == "connection.connect_tcp.complete":
            self._webhook.on_round_trip(time.monotonic() - self._connecting_since)


def _check_status(status: int) -> None:
    if 200 <= status < 300:
        return
    said = f"the webhook answered {status}"
    with suppress(ValueError):
        said += f" {HTTPStatus(status).phrase}"
    hint = "redirects are not followed, so give its final URL" if 300 <= status < 400 else None
    if hint := hint or _HINTS.get(status):
        said += f"; {hint}"
    raise (HostDown if status in _BRIEFLY_AWAY else Fault)(said)


async def _read(reply: httpx.Response) -> bytes:
    answer = b""
    async for part in reply.aiter_raw():  # never unpacked, so a small one cannot grow
        answer += part
        if len(answer) > MOST_ANSWER_BYTES:
            raise Fault(f"the webhook's answer is over {MOST_ANSWER_BYTES // 1024} KiB")
    return answer


class _WebhookBot(Bot):
    webhook: ClassVar[Webhook]
    skip_forced_moves = True

    def __init__(self) -> None:
        self._link = WebhookLink(self.webhook)
        self._instance = {"instance": secrets.token_hex(8)}
        self._wants_results = False

    async def on_match_start(self, match: MatchInfo) -> None:
        self._match = match
        try:
            wishes = await self._link.wake(match_json(match) | self._instance)
        except Fault:
            self.webhook.on_down()
            await self._link.aclose()
            raise
        self._wants_results = wishes.get("results") is True

    async def move(self, turn: Turn) -> str:
        message = turn_json(turn, turn.history) | self._instance
        try:
            answer = await self._link.post(message, turn.time_left + _MARGIN)
        except HostDown:
            self.webhook.on_down()
            raise
        if not isinstance(move := answer.get("move"), str):
            raise Fault('the webhook\'s answer is not JSON of the form {"move": "7H"}')
        if isinstance(note := answer.get("note"), str):
            turn.note = note
        return move

    async def on_deal_end(self, result: DealResult) -> None:
        if self._wants_results:
            await self._tell(deal_end_json(self._match, result))

    async def on_match_end(self, result: MatchResult) -> None:
        async with aclosing(self._link):
            if self._wants_results:
                await self._tell(match_end_json(self._match, result))

    async def _tell(self, message: dict[str, Any]) -> None:
        with suppress(Fault):  # it costs the bot only the news
            await self._link.post(message | self._instance, RESULT_TIME)
