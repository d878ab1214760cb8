"""Web addresses, and what both ends must agree on when the services travel over HTTP/1.1."""

import json
import re
import socket
import ssl
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import HOST_PATTERN, Address, host_port, proxy_for, read_pem
from engine import InputError
from engine.text import printable, quote

RPC_PATH = "/rpc"
"""Under the site's URL. A method's gRPC path follows it."""
PROTOBUF = "application/proto"
SUBPROTOCOL, TOKEN_SUBPROTOCOL = "arena.v1", "bearer."
"""A browser cannot set a header on a WebSocket, so it offers its token as a second subprotocol."""
PING_TIME = 3.0
"""Seconds between a WebSocket's pings, and for the answer to one, as with gRPC's keepalive."""

_URL = re.compile(
    rf"(?P<scheme>https?)://{HOST_PATTERN}(?::(?P<port>[0-9]{{1,5}}))?"
    r"(?P<path>[/?][\w.~%!$&'()*+,;=:@/?-]{0,1000})?",
    re.ASCII | re.IGNORECASE,
)
_ERROR_LIMIT = 20_000


@dataclass(frozen=True)
class WebAddress(Address):
    """An arena's site, or a webhook bot. No gRPC channel leads there."""

    path: str = ""
    """With its query, if it has one."""

    @classmethod
    def parse(cls, text: str, ca: Path | None = None) -> "WebAddress":
        """Read `http(s)://HOST[:PORT][/PATH]`."""
        found = _URL.fullmatch(text.strip())
        tls = bool(found and found["scheme"].lower() == "https")
        if not found or not 0 < (port := int(found["port"] or _usual_port(tls))) < 65536:
            raise InputError(
                f"{quote(text)} is not a URL of the form https://HOST[:PORT]/PATH, in ASCII and"
                " with no user name, space or #"
            )
        return cls((found["v6"] or found["host"]).lower(), port, tls, ca, found["path"] or "")

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}{self.path}"

    @property
    def scheme(self) -> str:
        return "https" if self.tls else "http"

    @property
    def authority(self) -> str:
        """As in a `Host` header."""
        return host_port(self.host, self.port).removesuffix(f":{_usual_port(self.tls)}")

    @property
    def proxy(self) -> str | None:
        return proxy_for(self.host, [self.scheme], ("http", "https"))

    def method_url(self, method: str) -> str:
        """Where a site takes a method, such as `/arena.v1.PlayService/Play`."""
        return f"{self}{RPC_PATH}{method}"

    @property
    def _target(self) -> str:
        raise InputError(f"{self} is a web address; this needs the port for bots, as HOST:PORT")


def is_url(text: str) -> bool:
    return text.strip().lower().startswith(("http://", "https://"))


def endpoint_address(text: str, ca: Path | None = None) -> Address:
    """`HOST:PORT`, or a URL."""
    return (WebAddress if is_url(text) else Address).parse(text, ca)


def server_address(text: str, ca: Path | None = None) -> Address:
    """What `--server` takes: `HOST:PORT`, or the URL of the site's first page."""
    address = endpoint_address(text, ca)
    if isinstance(address, WebAddress):
        return replace(address, path=address.path.partition("?")[0].rstrip("/"))
    return address


def tls_context(ca: Path | None) -> ssl.SSLContext:
    """Trusts a private CA, or else the system's and the public ones."""
    try:
        return _trusting(read_pem(ca, "CA certificate") if ca else None)
    except (ssl.SSLError, ValueError):
        raise InputError(f"CA certificate {ca}: it holds no certificate") from None


@lru_cache(8)
def _trusting(pem: bytes | None) -> ssl.SSLContext:
    import certifi

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if pem:
        context.load_verify_locations(cadata=pem.decode("ascii", "ignore"))
    else:
        context.load_default_certs()  # a school may have added its own
        context.load_verify_locations(certifi.where())  # Python on macOS comes with none
    return context


def refusal_json(refusal: Refusal) -> str:
    reason = f"ERROR_REASON_{refusal.reason.name}"
    return json.dumps({"error": refusal.message, "reason": reason, "advice": refusal.advice})


def read_refusal(data: str | bytes) -> Refusal | None:
    """The reverse of `refusal_json`. None if it is something else, such as a proxy's page."""
    try:
        said = json.loads(data[:_ERROR_LIMIT])
        name = said["reason"].removeprefix("ERROR_REASON_")
        reason = Reason.__members__.get(name, Reason.INTERNAL)
        return Refusal.from_peer(reason, str(said["error"]), str(said["advice"]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def why_unreachable(error: BaseException, untrusted: str) -> str:
    """Why a connection failed, from the deepest cause that a library has wrapped."""
    cause: BaseException | None = error
    while cause:
        match cause:
            case ssl.SSLCertVerificationError() if "mismatch" in cause.verify_message:
                return "its certificate is for another host name"
            case ssl.SSLCertVerificationError() if "expired" in cause.verify_message:
                return "its certificate has expired"
            case ssl.SSLCertVerificationError():
                return untrusted
            case ssl.SSLError() if "WRONG_VERSION" in str(cause) or "RECORD_LAYER" in str(cause):
                return "it does not use TLS, so its address begins with http://"
            case ConnectionRefusedError():
                return "nothing listens there"
            case TimeoutError():
                return "it did not answer in time"
            case socket.gaierror():
                return "that host name is not known"
            case BaseExceptionGroup():  # one for each of a host's addresses
                return why_unreachable(cause.exceptions[0], untrusted)
        cause = cause.__cause__ or cause.__context__
    return f"the connection failed ({printable(str(error) or type(error).__name__, 100)})"


def _usual_port(tls: bool) -> int:
    return 443 if tls else 80
