"""The checks that every call passes: who is calling, whether they may, and how often.

A service is a class with a method for each RPC, in snake case and marked with `@rpc(roles)`:

    one reply       async def name(self, request) -> Response
    many replies    async def name(self, request) -> AsyncIterator[Response]
    two-way         async def name(self, stream) -> None

All are served as streams of bytes, so that the token is checked before anything is read or parsed.
"""

import asyncio
import re
from collections.abc import Callable
from contextlib import AsyncExitStack, aclosing
from copy import copy
from functools import partial
from hmac import compare_digest
from typing import Any, ClassVar, Self, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import SITE_KEY, VISITOR
from arena.protocol.network.servers import PEER_GONE, Context, metadata_of, refuse
from arena.protocol.network.streams import Stream
from arena.queries.reader import Caller, Reader, Role, identify, peer_address
from arena.queries.replies import READS
from arena.server.app import Arena
from arena.server.tasks import log, to_its_end
from arena.storage import audit_log
from arena.storage.accounts import staff
from arena.storage.accounts.owners import NameTaken
from arena.storage.store import DiskError
from engine import InputError
from engine.text import snake_case

_PAUSE = 0.1
"""Seconds before a caller that fails the checks is refused, so that one in a loop costs little."""

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


def rpc(roles: Role, ends_with_call: bool = False) -> Callable[[F], F]:
    """Say who may call a method.

    One that has a single reply runs to its end even if its caller hangs up, or a change could be
    stored but never put in force. With `ends_with_call` it is cancelled, which suits a long wait.
    """

    def mark(method: F) -> F:
        vars(method).update(roles=roles, ends_with_call=ends_with_call)
        return method

    return mark


class Service:
    """Each call is answered by a shallow copy, which has that call's `caller`."""

    descriptor: ClassVar[ServiceDescriptor]
    caller: Caller

    def __init__(self, arena: Arena) -> None:
        self.arena = arena

    def handler(self) -> grpc.GenericRpcHandler:
        handlers: dict[str, Any] = {
            method.name: grpc.stream_stream_rpc_method_handler(
                partial(self._serve, method, self._answerer(method))
            )
            for method in self.descriptor.methods
        }
        return grpc.method_handlers_generic_handler(self.descriptor.full_name, handlers)

    def called_by(self, caller: Caller) -> Self:
        own = copy(self)
        own.caller = caller
        return own

    @property
    def reader(self) -> Reader:
        """For look-ups by key, which are quick enough for the event loop."""
        return Reader(self.arena.store.reader, self.arena.config, self.caller)

    async def read(self, kind: str, query: Callable[[Reader], T]) -> T:
        """For longer reads, which wait their turn."""
        reads, who = self.arena.reads, self.caller
        return await reads.run(who, kind, lambda db: query(Reader(db, self.arena.config, who)))

    def _answerer(self, method: MethodDescriptor) -> Any:
        """The service's method of that name, or else the reply in `READS`."""
        if own := getattr(type(self), snake_case(method.name), None):
            return own
        roles, reply = READS[method.name]

        @rpc(roles, ends_with_call=True)
        async def answer(service: Service, request: object) -> object:
            return await service.read(method.name, lambda reader: reply(reader, request))

        return answer

    async def turn_away(self, stream: Stream, why: Refusal) -> None:
        """What a caller that fails the checks is sent, before the status."""

    async def _serve(
        self, method: MethodDescriptor, answer: Any, _: object, context: Context
    ) -> None:
        try:
            async with AsyncExitStack() as held:
                try:
                    caller = self.identify(context)
                    caller.require(answer.roles)
                    held.enter_context(self.arena.quotas.calling(caller, method.full_name))
                except Refusal as why:
                    await asyncio.sleep(_PAUSE)
                    await self.turn_away(context, why)
                    raise
                if caller.staff:
                    await held.enter_async_context(self.arena.staff_calls.open(caller.staff))
                audit_log.actor.set(caller.in_log)
                await self._answer(method, answer, caller, context)
        except PEER_GONE:
            return
        except Exception as error:
            refuse(context, _as_refusal(error, method))

    async def _answer(
        self, method: MethodDescriptor, answer: Any, caller: Caller, stream: Context
    ) -> None:
        if method.client_streaming:
            await answer(self.called_by(caller), stream)
            return
        if (request := await self.next_request(method, stream)) is None:
            raise Refusal(Reason.BAD_REQUEST, f"no {method.input_type.name} was sent")
        if caller.member:  # who may have held the request back, and left their team meanwhile
            caller = self.identify(stream)
        if method.server_streaming:
            async with aclosing(answer(self.called_by(caller), request)) as replies:
                async for reply in replies:
                    await stream.write(reply.SerializeToString())
        else:
            answering = answer(self.called_by(caller), request)
            reply = await (answering if answer.ends_with_call else to_its_end(answering))
            await stream.write(reply.SerializeToString())

    async def next_request(self, method: MethodDescriptor, stream: Stream) -> object | None:
        """What the caller sends next, or None if it has finished. It may not take long over it."""
        seconds = self.arena.config.limits.silent_seconds
        try:
            async with asyncio.timeout(seconds):
                data = await stream.read()
            kind = GetMessageClass(method.input_type)
            return kind.FromString(data) if isinstance(data, bytes) else None
        except TimeoutError:
            raise Refusal(Reason.LIMIT_REACHED, f"no request came within {seconds:g} s") from None
        except DecodeError:
            raise Refusal(Reason.BAD_REQUEST, f"that is not a {method.input_type.name}") from None

    def identify(self, context: Context) -> Caller:
        metadata = metadata_of(context)
        token = re.sub(r"(?i)^bearer\s+", "", metadata.get("authorization", "").strip())
        address = metadata.get(VISITOR) or peer_address(context.peer())
        if VISITOR in metadata and not _is_key(metadata.get(SITE_KEY, ""), self.arena.site_key):
            raise Refusal(Reason.NOT_ALLOWED, "only the arena's site may call for a visitor")
        if _is_key(token, self.arena.site_key):
            return Caller(Role.SITE, address)
        if _is_key(token, self.arena.runner_key):
            return Caller(Role.RUNNER, address, staff=staff.LOCAL_RUNNER)
        closed = self.arena.config.access.sign_in_required
        return identify(self.arena.store.reader, token, address, closed)


def _is_key(given: str, key: str) -> bool:
    return bool(key) and compare_digest(given.encode(errors="replace"), key.encode())


def _as_refusal(error: Exception, method: MethodDescriptor) -> Refusal:
    match error:
        case Refusal():
            return error
        case NameTaken():
            return Refusal(Reason.NAME_TAKEN, str(error))
        case InputError():
            return Refusal(Reason.BAD_REQUEST, str(error))
        case DiskError():
            return Refusal(Reason.UNAVAILABLE, f"the arena cannot store this: {error}")
    log.error("%s failed", method.name, exc_info=error)
    return Refusal(Reason.INTERNAL, "the arena hit a fault of its own; its log has the details")
