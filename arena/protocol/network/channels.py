"""Addresses, and the gRPC options that both ends must agree on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib import parse

import grpc

from engine import InputError
from engine.text import quote

SITE_KEY, VISITOR = "arena-site-key", "arena-visitor"
"""Metadata with which the site makes a call count against a visitor's address."""
LOOPBACK = "127.0.0.1"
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

HOST_PATTERN = (
    r"(?:\[(?P<v6>[0-9a-f]{0,4}:[0-9a-f:.]{1,44})\]|(?P<host>[a-z0-9_][a-z0-9_.-]{0,252}))"
)
_ADDRESS = re.compile(
    rf"(?:(?P<scheme>grpcs?)://)?{HOST_PATTERN}:(?P<port>[0-9]{{1,5}})/?",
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


def proxy_for(host: str, variables: Sequence[str], usable: Sequence[str]) -> str | None:
    """The proxy in the first of these `…_proxy` variables that is set, in either letter case.

    This machine is never reached through one. Its scheme must be `usable`.
    """
    if is_loopback(host):
        return None
    from urllib.request import getproxies_environment, proxy_bypass

    proxies = getproxies_environment()
    variable = next((name for name in variables if name in proxies), None)
    if not variable or proxy_bypass(host):
        return None
    proxy = proxies[variable] if "://" in proxies[variable] else f"http://{proxies[variable]}"
    try:
        parts = parse.urlsplit(proxy)
        is_usable = parts.scheme in usable and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        kinds = " or ".join(f"{scheme}://HOST:PORT" for scheme in usable)
        raise InputError(
            f"the proxy in {variable}_proxy cannot be used to reach {host}; it must be {kinds}."
            " Change it, or add the host to no_proxy"
        )
    return proxy


def proxy_name(proxy: str | None) -> str:
    """Words to follow an address in an error. They leave out the proxy's password."""
    return f" through the proxy {proxy.split('://')[1].rpartition('@')[2]}" if proxy else ""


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
    def proxy(self) -> str | None:
        """The proxy that the environment names for it. Raises `InputError` if that cannot work."""
        return proxy_for(self.host, ("grpc", "https", "http"), ("http",))

    @property
    def _target(self) -> str:
        # Without a scheme, gRPC would take a host named "unix" for one.
        return f"dns:///{host_port(self.host, self.port)}"

    @property
    def _options(self) -> list[tuple[str, Any]]:
        proxy = self.proxy  # gRPC itself would miss HTTPS_PROXY, and ignore what it cannot use
        route = ("grpc.http_proxy", proxy) if proxy else ("grpc.enable_http_proxy", 0)
        return [*CLIENT_OPTIONS, route]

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


def for_visitor(site_key: str, address: str) -> tuple[tuple[str, str], ...]:
    """The metadata with which the site makes a call count against a visitor's IP address."""
    # Behind a proxy the address comes from a header, and so may hold anything.
    return (SITE_KEY, site_key), (VISITOR, parse.quote(address[:64], safe=":"))


def bearer(token: str | None) -> tuple[tuple[str, str], ...]:
    """The metadata that carries a token."""
    if not token:
        return ()
    if not re.fullmatch(r"[!-~]{1,200}", token := token.strip()):
        raise InputError("that is not a token; paste it whole, with nothing round it")
    return (("authorization", f"Bearer {token}"),)
