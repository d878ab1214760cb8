"""The arena's ports: TLS, the limits that gRPC itself keeps, and where its own machine finds it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from arena.files.text import write_private
from arena.protocol.network.channels import (
    LOOPBACK,
    SERVER_OPTIONS,
    Address,
    is_loopback,
)
from arena.protocol.network.servers import bind, name_for_others
from arena.server.app import Arena
from arena.settings.config import Limits, Listening
from arena.storage.accounts.admin_token import ADDRESS_FILE
from engine import InputError
from engine.text import printable


def server_options(limits: Limits) -> list[tuple[str, Any]]:
    silent_ms = round(1000 * limits.silent_seconds)
    return [
        *SERVER_OPTIONS,
        ("grpc.max_receive_message_length", limits.message_bytes),
        ("grpc.max_concurrent_streams", limits.streams_a_connection),
        ("grpc.max_allowed_incoming_connections", limits.connections),
        ("grpc.server_handshake_timeout_ms", silent_ms),
        ("grpc.max_connection_idle_ms", silent_ms),
    ]


def listen(server: grpc.aio.Server, settings: Listening) -> tuple[Address, Address]:
    """Open the port. Returns its address, and one on loopback without TLS, which may be it."""
    host = settings.host
    files = (settings.certificate, settings.key) if settings.certificate and settings.key else None
    if not (files or is_loopback(host) or settings.insecure):
        raise InputError(
            f"serving on {printable(host, 300)} without TLS would show every token to the network;"
            " set certificate and key under [server] in arena.toml, or add --insecure"
        )
    port = bind(server, host, settings.port, files, "--port or --host")
    public = Address(name_for_others(host), port, tls=bool(files))
    if is_loopback(host) and not public.tls:
        return public, public
    return public, Address(LOOPBACK, server.add_insecure_port(f"{LOOPBACK}:0"), tls=False)


@contextmanager
def published(arena: Arena) -> Iterator[None]:
    """Keep the local address in the data folder, for `arena admin --data`."""
    path = arena.store.folder / ADDRESS_FILE
    write_private(path, f"{arena.local_address}\n")
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
