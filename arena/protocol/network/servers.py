"""What the arena's gRPC server shares with the small ones that relay or play for a bot."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import grpc

from arena.protocol.errors import Refusal
from arena.protocol.network.channels import LOOPBACK, SERVER_OPTIONS, Address, host_port, read_pem
from engine import InputError
from engine.text import printable

Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"
Handler: TypeAlias = Callable[[Context], Awaitable[None]]

PEER_GONE = grpc.RpcError, grpc.aio.BaseError
"""What a read or a write raises once the other end has hung up."""


def grpc_server(options: Sequence[tuple[str, Any]]) -> grpc.aio.Server:
    """A server whose log no peer can fill with tracebacks by hanging up."""
    logging.getLogger("grpc._cython.cygrpc").addFilter(_is_no_hang_up)
    return grpc.aio.server(options=options)


def bind(
    server: grpc.aio.Server, host: str, port: int, tls: tuple[Path, Path] | None, flags: str
) -> int:
    """Take a port, with TLS if given a certificate and its key. `flags` would choose another."""
    target = host_port(host, port)
    try:
        if tls:
            return server.add_secure_port(target, _credentials(*tls))
        return server.add_insecure_port(target)
    except RuntimeError:
        raise InputError(
            f"cannot listen on {printable(target, 300)}: the port is in use, or the host is not"
            f" this machine's; choose another with {flags}"
        ) from None


def _credentials(certificate: Path, key: Path) -> grpc.ServerCredentials:
    """Of a bad pair, gRPC would only say that it cannot bind the port."""

    def ask_for_password() -> NoReturn:
        raise InputError(f"key {key}: it has a password; remove it with openssl pkey")

    chain, secret = read_pem(certificate, "certificate"), read_pem(key, "key")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, ask_for_password)
    except ssl.SSLError:
        raise InputError(
            f"{certificate} and {key} are not a certificate and its private key; check which is"
            " which, and that they were made together"
        ) from None
    return grpc.ssl_server_credentials([(secret, chain)])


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


def name_for_others(host: str) -> str:
    """For a server that listens on `host`, which may mean every address of this machine."""
    if host not in ("0.0.0.0", "::"):
        return host
    name = socket.gethostname()
    try:
        socket.getaddrinfo(name, None)
    except (OSError, UnicodeError):  # a Mac or a laptop often has a name that nothing resolves
        return _network_address() or "localhost"
    return name


def _network_address() -> str | None:
    import psutil

    working = {name for name, state in psutil.net_if_stats().items() if state.isup}
    for name, addresses in psutil.net_if_addrs().items():
        for found in addresses:
            if name in working and found.family == socket.AF_INET:
                address = ip_address(found.address)
                if not (address.is_loopback or address.is_link_local):
                    return found.address
    return None
