"""The arena's services over HTTP/1.1: a POST for one reply, or a WebSocket for any method.

It only carries messages. The referee checks tokens, roles and rates, as for any other caller.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import grpc
from fastapi import Request, Response, WebSocket, WebSocketDisconnect
from google.protobuf import json_format
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass
from starlette.requests import ClientDisconnect, HTTPConnection

from arena import v1
from arena.protocol import wire
from arena.protocol.codec import find_codec
from arena.protocol.errors import Reason, Refusal, is_refusal
from arena.protocol.network.channels import bearer, for_visitor
from arena.protocol.network.rate_limits import ConcurrencyLimit
from arena.protocol.network.streams import abandon
from arena.protocol.network.web import PROTOBUF, SUBPROTOCOL, TOKEN_SUBPROTOCOL, refusal_json
from arena.queries.reader import Caller, Role
from arena.v1.play_pb2 import PlayResponse
from arena.web.backend import Backend
from arena.web.http.app import status_of
from arena.web.http.gate import is_cross_site
from arena.web.http.visitors import bearer_token
from engine import InputError
from engine.text import printable, quote

MOST_SOCKETS, SOCKETS_AN_ADDRESS = 600, 250
"""Of the site's connections. The rest are kept for its pages."""
MOST_JSON_BYTES = 32 * 1024
"""JSON is slow to read, and this process's one event loop reads it."""
_JSON = "application/json"
_CLOSE_TIMEOUT = 1.0
_REFUSED = 4000
"""A WebSocket's close code is this plus the number of the `ErrorReason`."""


class RpcRelay:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._sockets = ConcurrencyLimit(MOST_SOCKETS, f"{MOST_SOCKETS} WebSockets in the arena")
        self._sockets_from = ConcurrencyLimit(
            SOCKETS_AN_ADDRESS, f"{SOCKETS_AN_ADDRESS} WebSockets from one address"
        )
        for pool in backend.config.all_pools.values():
            find_codec(pool.terms.setup.game.id)  # so that JSON can spell out its views

    async def post(self, request: Request) -> Response:
        # Another site's page cannot send either type, so it cannot call for a visitor.
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        try:
            method = _method(request)
            if method.client_streaming or method.server_streaming:
                raise Refusal(Reason.BAD_REQUEST, f"{method.name} is a stream; use a WebSocket")
            if kind not in (PROTOBUF, _JSON):
                raise Refusal(Reason.BAD_REQUEST, f"Content-Type must be {_JSON} or {PROTOBUF}")
            body = await request.body()
            data = self._to_referee(method, body if kind == PROTOBUF else body or b"{}", kind)
            async with self._call(request, method) as call:
                await _write(call, data, last=True)
                replies = [reply async for reply in call]
            return Response(_from_referee(method, replies[0], kind), media_type=kind)
        except Refusal as refusal:
            return Response(refusal_json(refusal), status_of(refusal), media_type=_JSON)
        except ClientDisconnect:
            return Response(status_code=400)

    async def socket(self, socket: WebSocket) -> None:
        offered = socket.scope["subprotocols"]
        with suppress(WebSocketDisconnect):
            await socket.accept(SUBPROTOCOL if SUBPROTOCOL in offered else None)
            network = Caller(Role.VISITOR, _address(socket)).network
            method, kind = None, _JSON
            try:
                with self._sockets.hold(None), self._sockets_from.hold(network):
                    method = _method(socket)
                    if is_cross_site(socket) and not _token(socket):
                        raise Refusal(Reason.NOT_ALLOWED, "another site's page must give a token")
                    first, kind = await self._first_message(socket)
                    await self._carry(socket, method, self._to_referee(method, first, kind), kind)
                await _tell(socket, {"type": "websocket.close", "code": 1000})
            except Refusal as refusal:
                await _refuse(socket, method, kind, refusal)

    async def _first_message(self, socket: WebSocket) -> tuple[bytes, str]:
        """Its kind is the kind of every reply."""
        seconds = self._backend.config.limits.silent_seconds
        try:
            return await asyncio.wait_for(_receive(socket), seconds)
        except TimeoutError:
            raise Refusal(Reason.LIMIT_REACHED, f"no message came within {seconds:g} s") from None

    async def _carry(
        self, socket: WebSocket, method: MethodDescriptor, first: bytes, kind: str
    ) -> None:
        async def inward() -> None:
            await _write(call, first, last=not method.client_streaming)
            try:
                while True:
                    data = self._to_referee(method, *await _receive(socket))
                    if not method.client_streaming:
                        raise Refusal(Reason.BAD_REQUEST, f"{method.name} takes one message")
                    await _write(call, data)
            except WebSocketDisconnect:
                if method.client_streaming:  # so that a last Goodbye is heard
                    await call.done_writing()
                    await asyncio.wait([replies], timeout=_CLOSE_TIMEOUT)
                raise

        async def outward() -> None:
            while isinstance(data := await call.read(), bytes):
                await _send(socket, _from_referee(method, data, kind))

        async with self._call(socket, method) as call:
            requests, replies = asyncio.create_task(inward()), asyncio.create_task(outward())
            try:
                await asyncio.wait([requests, replies], return_when=asyncio.FIRST_COMPLETED)
                (replies if replies.done() else requests).result()
            finally:
                abandon(requests, replies)

    @asynccontextmanager
    async def _call(self, caller: HTTPConnection, method: MethodDescriptor) -> AsyncIterator[Any]:
        """A call to the referee, on a connection of its own. Its failure is a `Refusal`."""
        backend = self._backend
        try:
            metadata = bearer(_token(caller)) + for_visitor(backend.key, _address(caller))
        except InputError as error:
            raise Refusal(Reason.BAD_TOKEN, str(error)) from None
        async with backend.address.aio_channel() as channel:
            path = f"/{method.containing_service.full_name}/{method.name}"
            try:
                yield channel.stream_stream(path)(metadata=metadata)
            except grpc.aio.AioRpcError as error:
                if is_refusal(error):
                    raise Refusal.from_rpc(error, "") from None
                raise Refusal(Reason.UNAVAILABLE, "the referee is not answering") from None

    def _to_referee(self, method: MethodDescriptor, data: bytes, kind: str) -> bytes:
        most = self._backend.config.limits.message_bytes
        if kind == _JSON:
            most = min(most, MOST_JSON_BYTES)
        if len(data) > most:
            raise Refusal(Reason.LIMIT_REACHED, f"the limit is {most:,} bytes for such a message")
        if kind == PROTOBUF:
            return data
        try:
            return json_format.Parse(data, GetMessageClass(method.input_type)()).SerializeToString()
        except (json_format.ParseError, ValueError, TypeError, RecursionError) as error:
            why = printable(" ".join(str(error).split()), 300)
            name = method.input_type.name
            raise Refusal(Reason.BAD_REQUEST, f"that is not a {name} in JSON: {why}") from None


@cache
def _methods() -> dict[tuple[str, str], Any]:
    names = [module.name for module in iter_modules(v1.__path__) if module.name.endswith("_pb2")]
    return {
        (service.full_name, method.name): method
        for name in names
        if name != "called_pb2"  # which a bot serves
        for service in import_module(f"arena.v1.{name}").DESCRIPTOR.services_by_name.values()
        for method in service.methods
    }


def _method(caller: HTTPConnection) -> MethodDescriptor:
    name = caller.path_params["service"], caller.path_params["method"]
    method: MethodDescriptor | None = _methods().get(name)
    if not method:
        raise Refusal(Reason.NOT_FOUND, f"this arena has no method {quote('/'.join(name))}")
    return method


def _address(caller: HTTPConnection) -> str:
    return caller.client.host if caller.client else "unknown"


def _token(caller: HTTPConnection) -> str:
    """Never from a cookie, which a browser would send for any page."""
    for offered in caller.scope.get("subprotocols", ()):
        if offered.startswith(TOKEN_SUBPROTOCOL):
            return str(offered.removeprefix(TOKEN_SUBPROTOCOL))
    return bearer_token(caller) or ""


def _from_referee(method: MethodDescriptor, data: bytes, kind: str) -> bytes | str:
    if kind == PROTOBUF:
        return data
    message = GetMessageClass(method.output_type).FromString(data)
    return json_format.MessageToJson(
        message, indent=None, always_print_fields_with_no_presence=True
    )


async def _write(call: Any, data: bytes, last: bool = False) -> None:
    with suppress(grpc.RpcError, asyncio.InvalidStateError):  # reading then gives the true cause
        await call.write(data)
        if last:
            await call.done_writing()


async def _receive(socket: WebSocket) -> tuple[bytes, str]:
    event = await socket.receive()
    if event["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    text = event.get("text")
    return (event["bytes"], PROTOBUF) if text is None else (text.encode(), _JSON)


async def _send(socket: WebSocket, data: bytes | str) -> None:
    key = "text" if isinstance(data, str) else "bytes"
    await _tell(socket, {"type": "websocket.send", key: data})


async def _tell(socket: WebSocket, event: dict[str, Any]) -> None:
    try:
        await socket.send(event)
    except (RuntimeError, OSError):  # it has closed
        raise WebSocketDisconnect from None


async def _refuse(
    socket: WebSocket, method: MethodDescriptor | None, kind: str, refusal: Refusal
) -> None:
    """A bot is told in `Closing`, even if that repeats the referee's. Others get the error JSON."""
    if method and method.output_type.name in ("PlayResponse", "RunResponse"):
        closing = PlayResponse(messages=[wire.closing(refusal)])
        await _send(socket, _from_referee(method, closing.SerializeToString(), kind))
    else:
        await _send(socket, refusal_json(refusal))
    await _tell(socket, {"type": "websocket.close", "code": _REFUSED + refusal.reason.value})
