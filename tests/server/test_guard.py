"""Nothing here opens a socket: the guard only judges, and its resolver is a fake."""

from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import Address
from arena.server.matches.endpoint_policy import EndpointPolicy
from engine import InputError
from tests.texts import is_safe

PUBLIC, PUBLIC_V6 = "93.184.215.14", "2606:2800:21f::1"
PRIVATE_RANGES = ["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"]
PRIVATE_RANGES += ["172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3"]


def guard(*allowed, names=None, **more):
    async def resolver(host):
        if host not in (names or {}):
            raise OSError("no such name")
        return names[host]

    return EndpointPolicy([ip_network(text) for text in allowed], resolver=resolver, **more)


async def judge(guard, host, tls=True):
    return [str(ip) for ip in await guard.addresses(Address(host, 443, tls))]


async def refusal(guard, host, tls=True):
    with pytest.raises(Refusal) as refused:
        await judge(guard, host, tls)
    assert refused.value.reason is Reason.ENDPOINT_REFUSED
    return str(refused.value)


@pytest.mark.parametrize(
    "address",
    [
        *("192.0.0.9", "192.0.2.1", "192.88.99.1", "255.255.255.255"),
        *("::", "::1", "fe80::1", "fe80::1%eth0", "fec0::1", "fd12::1", "ff0e::1", "2001:db8::1"),
        *("64:ff9b:1::a00:1", "2001::f5ff:fffe", "::ffff:0:a00:1", "3fff::1"),
    ],
)
async def test_an_address_that_is_not_public_is_refused_as_itself_and_behind_a_name(address):
    judged = guard(names={"bot.example": [address]})
    assert "is not a public address" in await refusal(judged, address)
    assert address not in await refusal(judged, "bot.example")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(PRIVATE_RANGES).flatmap(lambda net: st.ip_addresses(network=net)))
async def test_a_private_ipv4_address_is_refused_in_every_ipv6_wrapping(ip):
    wrapped = [
        f"::ffff:{ip}",
        f"::{ip}",
        f"64:ff9b::{ip}",
        IPv6Address(0x2002 << 112 | int(ip) << 80),
    ]
    for address in (ip, *wrapped):
        assert "is not a public address" in await refusal(guard(), str(address))


@pytest.mark.parametrize(
    "host",
    ["2130706433", "0x7f000001", "0177.0.0.1", "127.1", "0x7f.1", "0", "127.0.0.1.", "1::2::3"],
)
async def test_an_odd_numeric_form_is_refused_whatever_a_resolver_would_make_of_it(host):
    assert "usual form" in await refusal(guard(names={host: [PUBLIC]}), host)


async def test_a_public_name_gives_the_addresses_to_connect_to():
    found = [PUBLIC, PUBLIC_V6, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"]
    nat64 = str(ip_address(f"64:ff9b::{PUBLIC}"))
    assert await judge(guard(names={"9.example": found}), "9.example") == [PUBLIC, PUBLIC_V6, nat64]


async def test_one_private_address_among_public_ones_refuses_the_name():
    names = {"bot.example": [PUBLIC] * 20 + ["10.0.0.1"]}
    assert "not a public address" in await refusal(guard(names=names), "bot.example")


@pytest.mark.parametrize("names", [{}, {"bot.example": []}])
async def test_a_name_with_no_address_is_refused(names):
    assert "is not known" in await refusal(guard(names=names), "bot.example")


async def test_the_organiser_allows_a_range_and_no_more():
    campus = guard("10.1.0.0/16")
    assert await judge(campus, "10.1.255.255", tls=False) == ["10.1.255.255"]
    assert await campus.addresses(Address("::ffff:10.1.0.1", 1, False)) == [IPv4Address("10.1.0.1")]
    for outside in ("10.2.0.0", "127.0.0.1", "::1"):
        await refusal(campus, outside)


async def test_a_public_address_needs_tls_unless_the_organiser_says_otherwise():
    assert "only over TLS" in await refusal(guard(), PUBLIC, tls=False)
    assert await judge(guard(require_tls=False), PUBLIC, tls=False) == [PUBLIC]


PIECES = [*"[]:./%@ -_0aé\n\0", "grpc://", "grpcs://", "::", "::ffff:", "0x7f", "10.0.0.1", PUBLIC]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=4), st.sampled_from(["{}", "{}:1", "[{}]:1"]))
async def test_any_endpoint_is_refused_or_reads_back_and_is_public(pieces, form):
    try:
        endpoint = Address.parse(form.format("".join(pieces)))
    except InputError as error:
        assert is_safe(str(error))
        return
    assert Address.parse(str(endpoint)) == endpoint
    with suppress(Refusal):
        assert all(ip.is_global for ip in await guard().addresses(endpoint))
