"""`http(s)://…` as a `BOT`: each turn is a POST, and the answer is a move."""

import asyncio
import json
import os
import secrets
import ssl
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any, ClassVar

import httpcore
import httpx
from tenacity import AsyncRetrying, retry_if_exception_type

from arena.protocol.network.handshake import same_proof
from arena.protocol.network.streams import abandon
from arena.protocol.network.web import WebAddress, tls_context, why_unreachable
from arena.sdk.bot import Bot, DealResult, MatchInfo, MatchResult, Turn
from arena.sdk.bot_json import deal_end_json, match_end_json, match_json, turn_json
from arena.sdk.loading.sources import Source
from arena.sdk.seat import Fault
from arena.sdk.webhooks import signing
from arena.sdk.webhooks.connecting import GuardedNetwork
from engine import InputError

WAKE_TIME = 9.0
"""Seconds, of the 10 that an offer allows, for a cold start."""
RESULT_TIME = 1.0
"""Seconds to take a result. The next turn waits for it."""
MOST_ANSWER_BYTES = 16 * 1024
TRIES = 3
"""For a host that is down. One that only asks for fewer requests is tried while there is time."""
RETRY_WAIT = 0.2
"""Seconds, times the retries so far, unless `Retry-After` says more."""
_BRIEFLY_AWAY = (502, 503, 504)
_MARGIN = 0.05  # seconds, so that the referee is the one to call time
_HINTS = {
    401: "give it this version's secret, and check its clock",
    403: "give it this version's secret, and let anyone call its URL",
    404: "check the URL's path",
    405: "it must take a POST",
    500: "its own log has the cause",
}


class _Passing(Fault):
    """The same request may work later."""

    def __init__(self, why: str, retry_after: float = 0.0) -> None:
        super().__init__(why)
        self.retry_after = retry_after


class HostDown(_Passing):
    """A webhook's host cannot be reached, or says that the bot is not running."""


@dataclass
class Webhook:
    """A URL, and how to call it. Faults are public, so they never quote the URL or an answer."""

    url: WebAddress
    key: bytes | None
    trust: ssl.SSLContext | None
    guard: GuardedNetwork | None = None
    """An arena's. With it no proxy is used, and the bot must prove its key."""
    clock: Callable[[], float] = time.monotonic
    on_down: Callable[[], None] = lambda: None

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
        proxy = None
        if not webhook.guard and webhook.url.proxy:
            named = httpx.Proxy(webhook.url.proxy)
            proxy = httpcore.Proxy(str(named.url), named.raw_auth)
        self._http = httpcore.AsyncConnectionPool(
            webhook.trust, proxy, keepalive_expiry=5.0, network_backend=webhook.guard
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    async def wake(self, details: dict[str, Any]) -> dict[str, Any]:
        """Returns the bot's wishes. Raises `Fault`."""
        webhook, challenge = self._webhook, secrets.token_hex(32)
        answer = await self.post({"type": "wake", **details, "challenge": challenge}, WAKE_TIME)
        if webhook.guard and webhook.key:
            if not answer.get("proof"):
                raise Fault("the webhook gave no `proof`; give it this version's secret")
            if not same_proof(answer["proof"], signing.proof_for(webhook.key, challenge)):
                raise Fault("the webhook's `proof` is wrong; give it this version's secret")
        return answer

    async def post(self, message: dict[str, Any], seconds: float) -> dict[str, Any]:
        """The answer, which is empty if it is not a JSON object. Raises `Fault`."""
        clock = self._webhook.clock
        deadline = clock() + seconds
        asking = asyncio.create_task(self._ask(json.dumps(message).encode(), deadline))
        try:
            while not asking.done():
                if clock() >= deadline:
                    raise Fault(f"the webhook did not answer in {seconds:.1f} s")
                await asyncio.wait([asking], timeout=deadline - clock())
        finally:
            abandon(asking)
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(asking.result()), dict):
                return value
        return {}

    async def _ask(self, body: bytes, deadline: float) -> bytes:
        def wait(tried: Any) -> float:
            asked: float = tried.outcome.exception().retry_after
            return max(asked, RETRY_WAIT * int(tried.attempt_number - 1))

        def stop(tried: Any) -> bool:
            is_down = tried.attempt_number >= TRIES and type(tried.outcome.exception()) is HostDown
            return is_down or self._webhook.clock() + wait(tried) >= deadline

        passing = retry_if_exception_type(_Passing)
        retrying = AsyncRetrying(retry=passing, wait=wait, stop=stop, reraise=True)
        return await retrying(self._send, body, f"msg_{secrets.token_hex(12)}")

    async def _send(self, body: bytes, message_id: str) -> bytes:
        url, key = self._webhook.url, self._webhook.key
        headers = {"host": url.authority, "content-type": "application/json"}
        headers |= {"user-agent": "card-arena", "accept-encoding": "identity"}
        if key:
            headers |= signing.signed_headers(key, message_id, body)
        try:
            posting = self._http.stream("POST", str(url), headers=[*headers.items()], content=body)
            async with posting as reply:
                _check_status(reply)
                return await _read(reply)
        except InputError:
            raise Fault("the webhook's host is unknown, or may not be called") from None
        except (httpcore.ProtocolError, httpcore.ReadError):
            raise HostDown("the webhook hung up, or did not answer in HTTP") from None
        except (httpcore.NetworkError, httpcore.ProxyError, UnicodeError, OSError) as error:
            why = why_unreachable(error, "its certificate is not from a trusted CA")
            raise HostDown(f"the webhook cannot be reached: {why}") from None


def _check_status(reply: httpcore.Response) -> None:
    if 200 <= (status := reply.status) < 300:
        return
    said = f"the webhook answered {status}"
    with suppress(ValueError):
        said += f" {HTTPStatus(status).phrase}"
    hint = "redirects are not followed, so give its final URL" if 300 <= status < 400 else None
    if wait := _retry_after(httpx.Headers(reply.headers).get("retry-after", "")):
        hint = f"it asks for a wait of {wait:,.0f} s"
    if hint := hint or _HINTS.get(status):
        said += f"; {hint}"
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        raise _Passing(said, wait)
    raise HostDown(said, wait) if status in _BRIEFLY_AWAY else Fault(said)


def _retry_after(header: str) -> float:
    """It holds seconds or a date. Anything else asks for no wait."""
    try:
        if header.isdecimal():
            return float(int(header))
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0.0


async def _read(reply: httpcore.Response) -> bytes:
    answer = b""
    async for part in reply.aiter_stream():  # never unpacked, so a small one cannot grow
        answer += part
        if len(answer) > MOST_ANSWER_BYTES:
            raise Fault(f"the webhook's answer is over {MOST_ANSWER_BYTES // 1024} KiB")
    return answer


class _WebhookBot(Bot):
    webhook: ClassVar[Webhook]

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
        self.skip_forced_moves = wishes.get("skip_forced_moves") is True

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
