"""A stream to an arena through its site, for where only HTTP/1.1 gets through."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import grpc
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import MAX_RESPONSE_BYTES, bearer, proxy_name
from arena.protocol.network.streams import Stream
from arena.protocol.network.web import PING_TIME, WebAddress, tls_context, why_unreachable
from engine.text import printable

CONNECTION_ERRORS = (OSError, EOFError, WebSocketException)
_CLOSE_TIMEOUT = 1.0


class _SocketStream:
    """A `Stream`. A broken one just ends, and the arena has said why in `Closing` if it knows."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket

    async def read(self) -> Any:
        try:
            return await self._socket.recv(decode=False)
        except ConnectionClosed:
            return grpc.aio.EOF

    async def write(self, message: bytes) -> None:
        with suppress(ConnectionClosed):
            await self._socket.send(message)


@asynccontextmanager
async def open_socket(site: WebAddress, method: str, token: str) -> AsyncIterator[Stream]:
    """Raises `Refusal` if it cannot be opened."""
    try:
        socket = await _Connect(**socket_options(site, method, token))
    except CONNECTION_ERRORS as error:
        raise no_socket(site, error) from None
    try:
        yield _SocketStream(socket)
    finally:
        await socket.close()


class NoRedirects:
    """For either of the library's clients. To follow one could hand the token to another host."""

    def process_redirect(self, exc: Exception) -> Exception | str:
        return exc


class _Connect(NoRedirects, connect):
    pass


def socket_options(site: WebAddress, method: str, token: str | None) -> dict[str, Any]:
    """For either of the library's clients."""
    return {
        "uri": "ws" + site.method_url(method).removeprefix("http"),
        "additional_headers": bearer(token),
        "ssl": tls_context(site.ca) if site.tls else None,
        "proxy": site.proxy,
        "compression": None,
        "max_size": MAX_RESPONSE_BYTES,
        "ping_interval": PING_TIME,
        "ping_timeout": PING_TIME,
        "close_timeout": _CLOSE_TIMEOUT,
    }


def no_socket(site: WebAddress, error: Exception) -> Refusal:
    """What it means that a WebSocket did not open."""
    if not isinstance(error, InvalidStatus):
        return no_answer(site, error)
    status, moved_to = error.response.status_code, error.response.headers.get_all("location")
    if moved_to or status >= 500:
        return wrong_answer(site, status, "".join(moved_to))
    return _no_arena(
        site,
        f"it answered {status} to a WebSocket; check the URL, and that any proxy in front of the"
        " site passes on the Upgrade and Connection headers",
    )


def no_answer(site: WebAddress, error: Exception) -> Refusal:
    why = why_unreachable(error, "its certificate is not trusted; give its CA with --ca")
    return _no_arena(site, why)


def wrong_answer(site: WebAddress, status: int, moved_to: str) -> Refusal:
    """Something answered, but not as an arena does."""
    if moved_to:
        new = printable(moved_to.partition("/rpc/")[0], 200)
        return _no_arena(site, f"it redirects to {new}; if that is the arena, use that URL")
    advice = "is `arena serve` running?" if status >= 500 else "give the URL of the site's top page"
    return _no_arena(site, f"it answered {status}; {advice}")


def _no_arena(site: WebAddress, why: str) -> Refusal:
    return Refusal(Reason.UNAVAILABLE, f"no arena answers at {site}{proxy_name(site.proxy)}: {why}")
