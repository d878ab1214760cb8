"""Any SDK bot as a webhook, for an ASGI server or a serverless host."""

import asyncio
import json
import os
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from inspect import isawaitable, iscoroutinefunction
from typing import Any

from standardwebhooks import Webhook, WebhookVerificationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from arena.protocol.network.channels import is_loopback
from arena.referee.notes import cut
from arena.sdk import bot_json
from arena.sdk.bot import Bot, MatchInfo, has_chosen, hears_results
from arena.sdk.seat import BotFactory, show_traceback
from arena.sdk.webhooks import signing
from arena.sdk.webhooks.signing import SECRET_VARIABLE
from engine import InputError

MOST_REQUEST_BYTES = 8 << 20
INSTANCES_KEPT = 64
"""The bots of the matches that were heard from last. An older one is made again if need be."""


@dataclass
class _Instance:
    bot: Bot | None = None
    deal: int = -1
    told: int = 0
    """How many of that deal's events the bot has been shown."""
    answer: tuple[str, dict[str, str]] | None = None
    """The last turn's `webhook-id` and move, since a request may come twice."""
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)


class WebhookApp:
    """An ASGI app, which `arena.sdk.webhook_app` makes. It answers at any path."""

    def __init__(self, bot: BotFactory, secret: str | None, matches_at_once: int) -> None:
        secret = secret or os.environ.get(SECRET_VARIABLE)
        self._factory, self._matches_at_once = bot, matches_at_once
        self._key = signing.webhook_key(secret) if secret else None
        self._instances: OrderedDict[str, _Instance] = OrderedDict()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        try:
            response = JSONResponse(await self._answer(request))
        except HTTPException as rejected:
            response = JSONResponse({"error": rejected.detail}, rejected.status_code)
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> dict[str, Any]:
        if request.method != "POST":
            return {"about": "A Card Arena webhook bot. The arena POSTs each turn here."}
        body = await self._trusted_body(request)
        try:
            said = json.loads(body)
            if "legal" in said:
                return await self._move(said, request.headers.get("webhook-id", ""))
            return await self._hear(said)
        except (*bot_json.MALFORMED, InputError, RecursionError) as error:
            raise HTTPException(
                400, f"that is not a request from an arena: {error!r:.200}"
            ) from None

    async def _trusted_body(self, request: Request) -> bytes:
        if not self._key and not (request.client and is_loopback(request.client.host)):
            raise HTTPException(403, f"set {SECRET_VARIABLE} to take calls from other machines")
        body = b""
        async for part in request.stream():
            if len(body := body + part) > MOST_REQUEST_BYTES:
                raise HTTPException(413, f"the limit is {MOST_REQUEST_BYTES >> 20} MiB")
        try:
            if self._key:
                Webhook(self._key).verify(body, dict(request.headers), json_parse=False)
        except WebhookVerificationError:
            raise HTTPException(401, "the signature is wrong, or too old") from None
        return body

    async def _move(self, said: dict[str, Any], message_id: str) -> dict[str, str]:
        instance = self._instance(said)
        async with instance.busy:
            if not (message_id and instance.answer and instance.answer[0] == message_id):
                turn = bot_json.read_turn(bot_json.read_match(said), said)
                turn.events = turn.history[instance.told * (turn.deal == instance.deal) :]
                bot = await self._started(instance, turn.match)
                instance.deal, instance.told = turn.deal, len(turn.history)
                answer = {"move": str(await _run(bot.move, turn))}
                if turn.note:
                    answer["note"] = cut(str(turn.note))
                instance.answer = message_id, answer
            return instance.answer[1]

    async def _hear(self, said: dict[str, Any]) -> dict[str, Any]:
        """Anything but a turn."""
        kind, reply = said.get("type"), dict[str, Any]()
        if kind == "wake":
            reply["matches_at_once"] = self._matches_at_once
            if self._key:
                reply["proof"] = signing.proof_for(self._key, said["challenge"])
        if "match" not in said or kind not in ("wake", "deal_end", "match_end"):
            return reply
        instance = self._instance(said)
        async with instance.busy:
            bot = await self._started(instance, match := bot_json.read_match(said))
            if kind == "wake":
                reply["skip_forced_moves"] = has_chosen(bot, "skip_forced_moves")
                reply["results"] = hears_results(bot)
            elif kind == "deal_end":
                await _run(bot.on_deal_end, bot_json.read_deal_end(match, said))
            else:
                self._instances.pop(said["instance"], None)
                await _run(bot.on_match_end, bot_json.read_match_end(said))
        return reply

    def _instance(self, said: dict[str, Any]) -> _Instance:
        instance = self._instances.setdefault(said["instance"], _Instance())
        self._instances.move_to_end(said["instance"])
        if len(self._instances) > INSTANCES_KEPT:
            self._instances.popitem(last=False)
        return instance

    async def _started(self, instance: _Instance, match: MatchInfo) -> Bot:
        """A host may start a new process at any time, so any request may be the first."""
        if not instance.bot:
            bot: Bot = await _run(self._factory)
            await _run(bot.on_match_start, match)
            instance.bot = bot
        return instance.bot


async def _run(method: Callable[..., Any], *arguments: object) -> Any:
    """The author's code, on a thread unless it is `async`."""
    try:
        if iscoroutinefunction(method):
            return await method(*arguments)
        value = await asyncio.to_thread(method, *arguments)
        return await value if isawaitable(value) else value
    except (Exception, SystemExit) as error:
        show_traceback(error)
        raise HTTPException(500, f"the bot raised {type(error).__name__}") from None
