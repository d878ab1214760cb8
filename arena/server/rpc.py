"""The one door for every call: who is calling, whether they may, and what a refusal looks like.

A service is a class with a method for each RPC, in snake case and marked with `@rpc(roles)`:

    one reply       async def name(self, request, caller) -> Response
    many replies    async def name(self, request, caller) -> AsyncIterator[Response]
    two-way         async def name(self, stream, caller) -> None

All are served as streams of bytes, so that the token is checked before anything is read or parsed.
"""

import asyncio
import re
from collections.abc import Callable
from contextlib import aclosing
from functools import partial
from hmac import compare_digest
from typing import Any, ClassVar, TypeAlias, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from arena.protocol.errors import Reason, Refusal
from arena.server.arena import Arena
from arena.server.callers import Caller, Role, identify, peer_address
from arena.server.tasks import log
from arena.storage.accounts import NameTaken
from arena.storage.store import DiskError
from engine import InputError

REQUEST_TIME = 10.0
"""Seconds that a caller has to send its request."""

F = TypeVar("F", bound=Callable[..., Any])
_Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"


def rpc(roles: Role) -> Callable[[F], F]:
    """Say who may call a method."""

    def mark(method: F) -> F:
        vars(method)["roles"] = roles
        return method

    return mark


class Service:
    descriptor: ClassVar[ServiceDescriptor]

    def __init__(self, arena: Arena) -> None:
        self.arena = arena

    def handler(self) -> grpc.GenericRpcHandler:
        handlers: dict[str, Any] = {
            method.name: grpc.stream_stream_rpc_method_handler(partial(self._serve, method))
            for method in self.descriptor.methods
            if hasattr(self, method_name(method))
        }
        return grpc.method_handlers_generic_handler(self.descriptor.full_name, handlers)

    async def _serve(self, method: MethodDescriptor, _: object, context: _Context) -> None:
        try:
            answer = getattr(self, method_name(method))
            caller = self._identify(context)
            caller.require(answer.roles)
            if method.client_streaming:
                await answer(context, caller)
            elif method.server_streaming:
                async with aclosing(answer(await _request(method, context), caller)) as replies:
                    async for reply in replies:
                        await context.write(reply.SerializeToString())
            else:
                reply = await answer(await _request(method, context), caller)
                await context.write(reply.SerializeToString())
        except (grpc.RpcError, grpc.aio.BaseError):
            return  # the caller has gone
        except Exception as error:
            refusal = _as_refusal(error, method)
            context.set_code(refusal.code)
            context.set_details(str(refusal))
            context.set_trailing_metadata(refusal.metadata)

    def _identify(self, context: _Context) -> Caller:
        metadata = dict(iter(context.invocation_metadata() or ()))
        token = re.sub(r"(?i)^bearer\s+", "", str(metadata.get("authorization", "")).strip())
        if compare_digest(token.encode(errors="replace"), self.arena.site_key.encode()):
            return Caller(Role.SITE, peer_address(context.peer()))
        closed = self.arena.config.access.sign_in_required
        return identify(self.arena.store.reader, token, peer_address(context.peer()), closed)


def method_name(method: MethodDescriptor) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower()


async def _request(method: MethodDescriptor, context: _Context) -> object:
    try:
        async with asyncio.timeout(REQUEST_TIME):
            data = await context.read()
        if isinstance(data, bytes):
            return GetMessageClass(method.input_type).FromString(data)
    except TimeoutError:
        raise Refusal(Reason.LIMIT_REACHED, f"no request came within {REQUEST_TIME:g} s") from None
    except DecodeError:
        pass
    raise Refusal(Reason.BAD_REQUEST, f"the request is not a {method.input_type.name}")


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
