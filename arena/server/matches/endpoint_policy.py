"""Which addresses the arena may call. A stranger chooses them, so only public ones, by default."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import TypeAlias

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import Address
from arena.protocol.network.web import WebAddress
from engine.text import quote

Ip: TypeAlias = IPv4Address | IPv6Address
Network: TypeAlias = IPv4Network | IPv6Network
Resolver: TypeAlias = Callable[[str], Awaitable[Sequence[str]]]
"""A host name's addresses. It raises `OSError` if there are none."""

LOOK_UP_TIME = 10.0
ADDRESSES_TRIED = 4

_NAT64 = ip_network("64:ff9b::/96")
_IPV6_IN_USE = ip_network("2000::/3")
_NOT_PUBLIC = [
    ip_network(text)
    for text in (  # that some versions of Python call global
        "168.63.129.16/32",  # Azure's link from a machine to its host
        "192.0.0.0/24",
        "192.88.99.0/24",  # 6to4 relays
        "2001::/23",  # Teredo, and other protocols' own use
        "2002::/16",  # 6to4, which can wrap any IPv4 address
        "3fff::/20",  # documentation
    )
]
# Some resolvers read 2130706433, 0x7f.1 or 0177.0.0.1 as an address, and others do not.
_ENDS_IN_A_NUMBER = re.compile(r"(^|\.)(\d+|0x[0-9a-f]*)\.*$")
# A look-up cannot be cancelled, so slow ones must not take the threads that other work needs.
# There are more than one owner's bots can keep waiting, and each starts only when it is needed.
_LOOK_UPS = ThreadPoolExecutor(256, "look-up")


async def look_up(host: str) -> list[str]:
    """The system's `Resolver`."""
    found = await asyncio.get_running_loop().run_in_executor(
        _LOOK_UPS, socket.getaddrinfo, host, None, socket.AF_UNSPEC, socket.SOCK_STREAM
    )
    return [str(entry[-1][0]) for entry in found]


class EndpointPolicy:
    """`allowed` ranges may be called though they are not public, and without TLS."""

    def __init__(
        self, allowed: Sequence[Network], require_tls: bool = True, resolver: Resolver = look_up
    ) -> None:
        self.resolver = resolver
        self._allowed, self._require_tls = allowed, require_tls

    async def addresses(self, endpoint: Address) -> list[Ip]:
        """Where to connect, with no further look-up. Refuses all if any one is not allowed."""
        found = list(dict.fromkeys(map(_unmapped, await self._resolve(endpoint.host))))
        outside = [ip for ip in map(_destination, found) if not self._is_allowed(ip)]
        if not all(map(_is_public, outside)):
            # It does not say which address: that would map the arena's network for a stranger.
            raise _refusal(
                f"{quote(endpoint.host)} is not a public address; let the bot dial in, or ask the"
                " organiser to add its range to `allow` under [endpoints] in arena.toml"
            )
        if outside and self._require_tls and not endpoint.tls:
            remedy = "serve the bot with --cert and --key, and leave grpc:// out of its endpoint"
            if isinstance(endpoint, WebAddress):
                remedy = "give a URL that begins with https://"
            raise _refusal(f"this arena calls public addresses only over TLS; {remedy}")
        return found

    def _is_allowed(self, ip: Ip) -> bool:
        return any(ip in network for network in self._allowed)

    async def _resolve(self, host: str) -> list[Ip]:
        try:
            return [ip_address(host)]
        except ValueError:
            if ":" in host or _ENDS_IN_A_NUMBER.search(host):
                why = f"{quote(host)} is neither a host name nor an IP address in its usual form"
                raise _refusal(why) from None
        try:
            async with asyncio.timeout(LOOK_UP_TIME):
                found = [ip_address(text) for text in await self.resolver(host)]
        except (OSError, ValueError):  # a time-out is the first, and an overlong label the second
            found = []
        if not found:
            raise _refusal(f"the host name {quote(host)} is not known")
        return found


def _unmapped(ip: Ip) -> Ip:
    return (isinstance(ip, IPv6Address) and ip.ipv4_mapped) or ip


def _destination(ip: Ip) -> Ip:
    """Where a packet ends up. On a network with only IPv6, every IPv4 host has a NAT64 address."""
    return IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip


def _is_public(ip: Ip) -> bool:
    if isinstance(ip, IPv6Address) and ip not in _IPV6_IN_USE:
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _NOT_PUBLIC)


def _refusal(why: str) -> Refusal:
    return Refusal(Reason.ENDPOINT_REFUSED, why)
