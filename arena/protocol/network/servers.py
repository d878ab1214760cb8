"""What the arena's gRPC server shares with the small ones that relay or play for a bot."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeAlias

import grpc

from arena.protocol.errors import Refusal
from arena.protocol.network.channels import LOOPBACK, SERVER_OPTIONS, Address

Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"
Handler: TypeAlias = Callable[[Context], Awaitable[None]]

PEER_GONE = grpc.RpcError, grpc.aio.BaseError
"""What a read or a write raises once the other end has hung up."""


def grpc_server(options: Sequence[tuple[str, Any]]) -> grpc.aio.Server:
    """A server whose log no peer can fill with tracebacks by hanging up."""
    logging.getLogger("grpc._cython.cygrpc").addFilter(_is_no_hang_up)
    return grpc.aio.server(options=options)


def stream_server(method: str, handle: Handler, most_bytes: int = 4 << 20) -> grpc.aio.Server:
    """Serves one two-way method, `/SERVICE/NAME`, as bytes. A `Refusal` becomes the status."""

    async def serve(_: object, context: Context) -> None:
        try:
            await handle(context)
        except Refusal as refusal:
            refuse(context, refusal)
        except PEER_GONE:
            return

    _, service, name = method.split("/")
    methods: dict[str, Any] = {name: grpc.stream_stream_rpc_method_handler(serve)}
    server = grpc_server([*SERVER_OPTIONS, ("grpc.max_receive_message_length", most_bytes)])
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, methods)])
    return server


@asynccontextmanager
async def on_loopback(
    server: grpc.aio.Server, grace: float | None = None
) -> AsyncIterator[Address]:
    """Run a server on a free port. After the block, open calls have `grace` seconds to end."""
    port = server.add_insecure_port(f"{LOOPBACK}:0")
    await server.start()
    try:
        yield Address(LOOPBACK, port, tls=False)
    finally:
        await asyncio.shield(server.stop(grace))


def metadata_of(context: Context) -> dict[str, str]:
    return {key: str(value) for key, value in iter(context.invocation_metadata() or ())}


def refuse(context: Context, refusal: Refusal) -> None:
    """Set the status with which a call will end."""
    context.set_code(refusal.code)
    context.set_details(str(refusal))
    context.set_trailing_metadata(refusal.metadata)


def _is_no_hang_up(record: logging.LogRecord) -> bool:
    """gRPC logs an error if the peer goes just as a call's status is sent."""
    return not (record.exc_info and isinstance(record.exc_info[1], grpc.aio.InternalError))
