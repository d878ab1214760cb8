"""Addresses, and the gRPC options that both ends must agree on."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import grpc

from engine import InputError
from engine.text import quote

SITE_KEY, VISITOR = "arena-site-key", "arena-visitor"
"""Metadata with which the site makes a call count against a visitor's address."""
MAX_REQUEST_BYTES = 256 * 1024
MAX_RESPONSE_BYTES = 64 * 1024 * 1024

# A dead link is noticed within 6 s: a ping after 3 s of silence, and 3 s for its answer.
_KEEPALIVE: list[tuple[str, Any]] = [
    ("grpc.keepalive_time_ms", 3000),
    ("grpc.keepalive_timeout_ms", 3000),
    ("grpc.http2.ping_timeout_ms", 3000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
]
SERVER_OPTIONS: list[tuple[str, Any]] = [
    *_KEEPALIVE,
    ("grpc.http2.min_ping_interval_without_data_ms", 500),
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
]
CLIENT_OPTIONS: list[tuple[str, Any]] = [
    *_KEEPALIVE,
    ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.use_local_subchannel_pool", 1),  # or channels in one process would share a socket
    ("grpc.enable_retries", 0),
]

_ADDRESS = re.compile(
    r"(?:(?P<scheme>grpcs?)://)?"
    r"(?:\[(?P<v6>[0-9a-f]{0,4}:[0-9a-f:.]{1,44})\]|(?P<host>[a-z0-9_][a-z0-9_.-]{0,252}))"
    r":(?P<port>[0-9]{1,5})/?",
    re.ASCII | re.IGNORECASE,
)


def is_loopback(host: str) -> bool:
    """Whether a host is this machine, judged without a look-up."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_port(host: str, port: int) -> str:
    """`HOST:PORT`, with brackets round an IPv6 address."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@dataclass(frozen=True)
class Address:
    """Where a gRPC server is, and how to trust it."""

    host: str
    port: int
    tls: bool
    ca: Path | None = None

    @classmethod
    def parse(cls, text: str, ca: Path | None = None) -> "Address":
        """Read `HOST:PORT`. It means TLS unless the host is this machine and there is no `ca`.

        `grpc://` before it means no TLS, and `grpcs://` means TLS, whatever the host.
        """
        found = _ADDRESS.fullmatch(text.strip())
        if not found or not 0 < int(found["port"]) < 65536:
            raise InputError(f"{quote(text)} is not HOST:PORT, such as localhost:50051")
        host, scheme = (found["v6"] or found["host"]).lower(), (found["scheme"] or "").lower()
        tls = scheme == "grpcs" if scheme else ca is not None or not is_loopback(host)
        return cls(host, int(found["port"]), tls, ca)

    def __str__(self) -> str:
        """The shortest text that `parse` reads back, with no `ca`."""
        scheme = "" if self.tls != is_loopback(self.host) else ("grpc://", "grpcs://")[self.tls]
        return scheme + host_port(self.host, self.port)

    def channel(self) -> grpc.Channel:
        """A channel for blocking calls."""
        if self.tls:
            return grpc.secure_channel(self._target, self._credentials(), self._options)
        return grpc.insecure_channel(self._target, self._options)

    def aio_channel(self) -> grpc.aio.Channel:
        """A channel for `async` calls."""
        if self.tls:
            return grpc.aio.secure_channel(self._target, self._credentials(), self._options)
        return grpc.aio.insecure_channel(self._target, self._options)

    @property
    def _target(self) -> str:
        # Without a scheme, gRPC would take a host named "unix" for one.
        return f"dns:///{host_port(self.host, self.port)}"

    @property
    def _options(self) -> list[tuple[str, Any]]:
        return [*CLIENT_OPTIONS, ("grpc.enable_http_proxy", int(not is_loopback(self.host)))]

    def _credentials(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(
            read_pem(self.ca, "CA certificate") if self.ca else None
        )


def read_pem(path: Path, what: str) -> bytes:
    """A certificate or key file."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{what} {path}: {error.strerror}") from None
    if b"-----BEGIN " not in data:
        raise InputError(f"{what} {path}: it is not in PEM form (-----BEGIN …)")
    return data


def bearer(token: str | None) -> tuple[tuple[str, str], ...]:
    """The metadata that carries a token."""
    if not token:
        return ()
    if not re.fullmatch(r"[!-~]{1,200}", token := token.strip()):
        raise InputError("that is not a token; paste it whole, with nothing round it")
    return (("authorization", f"Bearer {token}"),)
