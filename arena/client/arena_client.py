"""Blocking calls to an arena, for the command line and the site."""

from collections.abc import Callable, Iterator
from typing import Any, Self, TypeVar
from urllib.parse import quote

import grpc

from arena.protocol.channels import Address, bearer
from arena.protocol.errors import Refusal

CALL_TIME = 30.0
_LARGE_PAGE = 200
SITE_KEY, VISITOR = "arena-site-key", "arena-visitor"

R = TypeVar("R")


class ArenaClient:
    """A channel and a token. A failed call raises `Refusal`.

    reply = client.call(AccountServiceStub(client.channel).Register, request)
    """

    def __init__(
        self, address: Address, token: str | None = None, *, site_key: str = "", visitor: str = ""
    ) -> None:
        """With the arena's `site_key`, calls count against the IP address `visitor`."""
        self.address = address
        self._metadata = bearer(token)
        if site_key and visitor:
            # Behind a proxy the address comes from a header, and so may hold anything.
            self._metadata += ((SITE_KEY, site_key), (VISITOR, quote(visitor[:64], safe=":")))
        self.channel = address.channel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.channel.close()

    def call(self, method: Callable[..., R], request: Any, timeout: float | None = CALL_TIME) -> R:
        try:
            return method(request, metadata=self._metadata, timeout=timeout)
        except grpc.RpcError as error:
            raise Refusal.from_rpc(error, self.address) from None

    def paged(self, method: Callable[..., Any], request: Any, field: str) -> Iterator[Any]:
        """The items in `field`, page after page, for as long as they are asked for."""
        request.page_size = _LARGE_PAGE
        while True:
            reply = self.call(method, request)
            yield from getattr(reply, field)
            request.page_token = reply.next_page_token
            if not request.page_token:
                return

    def follow(self, method: Callable[..., Iterator[R]], request: Any) -> Iterator[R]:
        """The replies of a streaming call."""
        try:
            yield from method(request, metadata=self._metadata)
        except grpc.RpcError as error:
            raise Refusal.from_rpc(error, self.address) from None
