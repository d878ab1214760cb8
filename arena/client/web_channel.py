"""The services through an arena's site: a POST for a short call, and a WebSocket for a long one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from math import inf
from typing import Any

import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, reconnect

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import MAX_RESPONSE_BYTES
from arena.protocol.network.web import PROTOBUF, WebAddress, read_refusal, tls_context
from arena.sdk.transport import websocket

LONGEST_POST = 45.0
"""Seconds. A proxy often ends a request that is silent for 60, but a WebSocket has pings."""
REUSE = httpx.Limits(keepalive_expiry=2.0)
"""The site closes a connection that is idle for 5 s, and a call sent just then would be lost."""


class _Connect(websocket.NoRedirects, reconnect):
    """In a `with`, it connects once."""


class WebChannel:
    """Stands in for a gRPC channel, with serialised messages. A failed call raises `Refusal`."""

    def __init__(self, site: WebAddress, token: str | None) -> None:
        self._site, self._token = site, token
        self._sockets: set[ClientConnection] = set()
        verify = tls_context(site.ca) if site.tls else False
        self._http = httpx.Client(verify=verify, proxy=site.proxy, trust_env=False, limits=REUSE)

    def close(self) -> None:
        self._http.close()
        for socket in list(self._sockets):
            socket.close()

    def unary_unary(
        self, path: str, request_serializer: Any, response_deserializer: Any, **_: object
    ) -> Callable[..., Any]:
        def call(request: object, metadata: Any, timeout: float | None) -> Any:
            data = request_serializer(request)
            if (timeout or inf) <= LONGEST_POST:
                return response_deserializer(self._post(path, data, dict(metadata), timeout))
            return response_deserializer(self._reply(path, [data], timeout))

        return call

    def stream_unary(
        self, path: str, request_serializer: Any, response_deserializer: Any, **_: object
    ) -> Callable[..., Any]:
        def call(requests: Iterable[object], metadata: Any) -> Any:
            return response_deserializer(self._reply(path, map(request_serializer, requests), None))

        return call

    def unary_stream(
        self, path: str, request_serializer: Any, response_deserializer: Any, **_: object
    ) -> Callable[..., Iterator[Any]]:
        def call(request: object, metadata: Any, timeout: float | None) -> Iterator[Any]:
            replies = self._replies(path, [request_serializer(request)], timeout)
            yield from map(response_deserializer, replies)

        return call

    def _post(
        self, path: str, data: bytes, headers: dict[str, str], timeout: float | None
    ) -> bytes:
        url, body = self._site.method_url(path), bytearray()
        headers["content-type"] = PROTOBUF
        try:
            asking = self._http.stream("POST", url, content=data, headers=headers, timeout=timeout)
            with asking as reply:
                for part in reply.iter_bytes():
                    body += part
                    if len(body) > MAX_RESPONSE_BYTES:
                        why = f"the answer is over {MAX_RESPONSE_BYTES >> 20} MiB"
                        raise Refusal(Reason.LIMIT_REACHED, why)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise websocket.no_answer(self._site, error) from None
        if reply.status_code == 200 and reply.headers.get("content-type") == PROTOBUF:
            return bytes(body)
        raise read_refusal(bytes(body)) or websocket.wrong_answer(
            self._site, reply.status_code, reply.headers.get("location", "")
        )

    def _reply(self, path: str, requests: Iterable[bytes], timeout: float | None) -> bytes:
        for reply in list(self._replies(path, requests, timeout)):
            return reply
        raise self._lost()

    def _replies(
        self, path: str, requests: Iterable[bytes], timeout: float | None
    ) -> Iterator[bytes]:
        try:
            with _Connect(**websocket.socket_options(self._site, path, self._token)) as socket:
                self._sockets.add(socket)
                try:
                    with suppress(ConnectionClosed):  # reading then gives the refusal
                        for data in requests:
                            socket.send(data)
                    while isinstance(reply := socket.recv(timeout), bytes):
                        yield reply
                finally:
                    self._sockets.discard(socket)
            raise read_refusal(reply) or self._lost()
        except ConnectionClosed as closed:
            if not (closed.rcvd and closed.rcvd.code == 1000):
                raise self._lost() from None
        except websocket.CONNECTION_ERRORS as error:
            raise websocket.no_socket(self._site, error) from None

    def _lost(self) -> Refusal:
        return Refusal(Reason.UNAVAILABLE, f"the connection to {self._site} was lost")
