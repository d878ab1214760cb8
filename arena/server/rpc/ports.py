"""The arena's ports: TLS, the limits that gRPC itself keeps, and where its own machine finds it."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import grpc

from arena.files.text import source_name, write_private
from arena.protocol.network.channels import (
    LOOPBACK,
    SERVER_OPTIONS,
    Address,
    host_port,
    is_loopback,
    read_pem,
)
from arena.protocol.network.own_name import name_for_others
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
    host, target = settings.host, host_port(settings.host, settings.port)
    credentials = _credentials(settings)
    if not (credentials or is_loopback(host) or settings.insecure):
        raise InputError(
            f"serving on {printable(host, 300)} without TLS would show every token to the network;"
            " set certificate and key under [server] in arena.toml, or add --insecure"
        )
    name = name_for_others(host)
    try:
        if credentials:
            public = Address(name, server.add_secure_port(target, credentials), tls=True)
        else:
            public = Address(name, server.add_insecure_port(target), tls=False)
    except RuntimeError:
        raise InputError(
            f"cannot listen on {printable(target, 300)}: the port is in use, or the host is not"
            " this machine's; choose another with --port or --host"
        ) from None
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


def _credentials(settings: Listening) -> grpc.ServerCredentials | None:
    if not (settings.certificate and settings.key):
        return None
    chain, key = read_pem(settings.certificate, "certificate"), read_pem(settings.key, "key")
    _check_pair(settings.certificate, settings.key)
    return grpc.ssl_server_credentials([(key, chain)])


def _check_pair(certificate: Path, key: Path) -> None:
    """gRPC would only say that it cannot bind the port."""

    def ask_for_password() -> NoReturn:
        raise InputError(f"key {source_name(key)}: it has a password; remove it with openssl pkey")

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, ask_for_password)
    except ssl.SSLError:
        raise InputError(
            f"{source_name(certificate)} and {source_name(key)} are not a certificate and its"
            " private key; check which is which, and that they were made together"
        ) from None
