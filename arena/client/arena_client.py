"""Blocking calls to an arena, for the command line and the site."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, cast

import grpc

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import Address, bearer, for_visitor
from arena.protocol.network.web import WebAddress
from arena.v1.accounts_pb2_grpc import AccountServiceStub
from arena.v1.admin_pb2_grpc import AdminServiceStub
from arena.v1.operations_pb2_grpc import OperationsServiceStub
from arena.v1.rankings_pb2_grpc import RankingServiceStub
from arena.v1.rating_admin_pb2_grpc import RatingAdminServiceStub
from arena.v1.site_pb2_grpc import SiteServiceStub
from arena.v1.tournaments_pb2_grpc import TournamentServiceStub
from arena.v1.uploads_pb2_grpc import UploadServiceStub

if TYPE_CHECKING:
    from arena.client.folder_channel import FolderChannel

CALL_TIME = 30.0
_LARGE_PAGE = 200


class ArenaClient:
    """Every service, with a token: `client.accounts.Register(request)`. Use it in a `with`.

    A failed call raises `Refusal`. A call takes a `timeout`: by default `CALL_TIME`, and none for
    a stream.
    """

    def __init__(
        self,
        where: "Address | FolderChannel",
        token: str | None = None,
        *,
        site_key: str = "",
        visitor: str = "",
        bad_token_advice: str = "",
    ) -> None:
        """With the arena's `site_key`, calls count against the IP address `visitor`."""
        self._where, self._bad_token_advice = where, bad_token_advice
        self._metadata = bearer(token)
        if site_key and visitor:
            self._metadata += for_visitor(site_key, visitor)
        self._channel = _channel_to(where, token)
        channel = cast(grpc.Channel, self)  # a stub needs only the three kinds of call below
        self.accounts = AccountServiceStub(channel)
        self.admin = AdminServiceStub(channel)
        self.operations = OperationsServiceStub(channel)
        self.rankings = RankingServiceStub(channel)
        self.rating_admin = RatingAdminServiceStub(channel)
        self.site = SiteServiceStub(channel)
        self.tournaments = TournamentServiceStub(channel)
        self.uploads = UploadServiceStub(channel)

    @property
    def address(self) -> Address:
        return self._where if isinstance(self._where, Address) else self._where.address

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """It also ends any stream that is open."""
        self._channel.close()

    def unary_unary(self, path: str, **codecs: Any) -> Callable[..., Any]:
        def call(request: object, timeout: float | None = CALL_TIME) -> Any:
            with self._refusals():
                method = self._channel.unary_unary(path, **codecs)
                return method(request, metadata=self._metadata, timeout=timeout)

        return call

    def unary_stream(self, path: str, **codecs: Any) -> Callable[..., Iterator[Any]]:
        def call(request: object, timeout: float | None = None) -> Iterator[Any]:
            with self._refusals():
                method = self._channel.unary_stream(path, **codecs)
                yield from method(request, metadata=self._metadata, timeout=timeout)

        return call

    def stream_unary(self, path: str, **codecs: Any) -> Callable[..., Any]:
        def call(requests: Iterator[object]) -> Any:
            with self._refusals():
                return self._channel.stream_unary(path, **codecs)(requests, metadata=self._metadata)

        return call

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            refusal = Refusal.from_rpc(error, self.address)
            if refusal.reason is Reason.BAD_TOKEN and self._bad_token_advice:
                refusal = Refusal(refusal.reason, refusal.message, self._bad_token_advice)
            raise refusal from None


def _channel_to(where: "Address | FolderChannel", token: str | None) -> Any:
    if isinstance(where, WebAddress):
        from arena.client.web_channel import WebChannel

        return WebChannel(where, token)
    return where.channel() if isinstance(where, Address) else where


def paged(method: Callable[..., Any], request: Any, field: str) -> Iterator[Any]:
    """The items in `field`, page after page, for as long as they are asked for."""
    request.page_size = _LARGE_PAGE
    while True:
        reply = method(request)
        yield from getattr(reply, field)
        request.page_token = reply.next_page_token
        if not request.page_token:
            return
