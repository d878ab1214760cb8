"""Makes pages queue while WebSockets are open, so that readers cannot run down a bot's clock.

Each page is made on a thread, and the event loop, which carries the moves, must share one
interpreter with all of them. Forty threads make no more pages a second than two do.
"""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.protocol.network.web import RPC_PATH

PAGES_AT_ONCE = 2
LONGEST_TURN = 1.0
"""Seconds after which a slow page no longer holds up the queue."""


class BotsFirst:
    """ASGI middleware. A page's turn ends when it begins to answer, or waits for its client."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._sockets = 0
        self._turns = asyncio.Semaphore(PAGES_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            self._sockets += 1
            try:
                await self._app(scope, receive, send)
            finally:
                self._sockets -= 1
        elif self._sockets and not scope.get("path", RPC_PATH).startswith(RPC_PATH):
            await self._in_turn(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _in_turn(self, scope: Scope, receive: Receive, send: Send) -> None:
        def end_turn() -> None:
            if not timer.cancelled():
                timer.cancel()
                self._turns.release()

        async def receiving() -> Message:
            end_turn()
            return await receive()

        async def sending(message: Message) -> None:
            end_turn()
            await send(message)

        await self._turns.acquire()
        timer = asyncio.get_running_loop().call_later(LONGEST_TURN, end_turn)
        try:
            await asyncio.sleep(0)  # a refusal never waits, so many could come before one move
            await self._app(scope, receiving, sending)
        finally:
            end_turn()
