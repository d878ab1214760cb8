"""The commands through a real nginx and a real HTTP proxy."""

import asyncio
import shlex
import socket
import subprocess
import sys
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from arena.client.arena_client import ArenaClient
from arena.protocol.errors import Reason
from arena.protocol.network.web import server_address
from arena.referee.results import IncidentKind
from arena.v1 import accounts_pb2
from tests.private_ca import issue
from tests.rig import refused
from tests.server.bad_network import BadNetwork
from tests.waiting import PATIENCE, soon
from tests.ways_in.servers import documented, documented_location, http_proxy, nginx
from tests.ways_in.test_one_address import call

pytestmark = pytest.mark.slow

LOOPBACK_BY_ANOTHER_NAME = "127.1"
"""The client never uses a proxy for an address that it knows to be its own machine."""
NGINX_READ_TIMEOUT = 60
CUP = """
name = "Cup"
game = "handmaiden"
format = "round-robin"
deals = 2
entrants = ["low", "high", "random", "counter"]
"""


def test_an_author_and_an_organiser_need_only_https_through_nginx(shell):
    served, tls = shell.serve("--no-house-bots"), issue(shell.folder / "tls", "localhost")
    with nginx(shell.folder, documented_location(served.site), tls) as port:
        url = f"https://localhost:{port}/"
        assert "give its CA with --ca" in shell.refused("register", "ada", "--server", url)
        shell.run("register", "ada", "--server", url, "--ca", tls.ca)
        shell.run("submit", "first", "--game", "handmaiden")
        inner = f"cmd:{shlex.quote(sys.executable)} -P -m arena.cli run low"
        shell.start("run", inner, "--name", "first").expect("Trial passed")
        assert "first" in shell.run("bots").stdout
        admin = "--server", url, "--token", served.admin_token
        cup = shell.json("tournament", "run", shell.write("cup.toml", CUP), *admin)
        assert len(cup["standings"]) == 4


def test_the_documented_certificate_works_behind_the_documented_nginx(shell):
    (data := shell.folder / "data").mkdir()
    subprocess.run(["sh", "-ec", documented("sh", "openssl req")], cwd=data, check=True)
    toml = documented("toml", 'certificate = "arena.crt"')
    served = shell.serve("--no-house-bots", "--host", "127.0.0.1", toml=toml)
    tls = SimpleNamespace(cert=data / "arena.crt", key=data / "arena.key")
    with nginx(shell.folder, documented_location(served.site), tls) as port:
        url = f"https://localhost:{port}/"
        shell.run("register", "ada", "--server", url, "--ca", data / "ca.crt")
        shell.run("submit", "first", "--game", "handmaiden")
        shell.start("run", "low", "--name", "first").expect("Trial passed")


def test_a_proxys_password_is_decoded_for_a_websocket(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy, ThreadPoolExecutor() as thread:
        monkeypatch.setenv("http_proxy", f"http://ada:p%40ss@127.0.0.1:{proxy.getsockname()[1]}")
        with ArenaClient(server_address(f"http://{LOOPBACK_BY_ANOTHER_NAME}:1")) as client:
            thread.submit(client.accounts.GetArena, accounts_pb2.GetArenaRequest(), None)
            with proxy.accept()[0] as caller:
                assert b64encode(b"ada:p@ss") in caller.recv(4096)


@pytest.mark.parametrize("way", ["site", "grpc"])
def test_an_author_plays_from_behind_an_http_proxy(shell, way):
    served = shell.serve("--no-house-bots")
    with (
        nginx(shell.folder, documented_location(served.site)) as port,
        http_proxy(shell.folder) as (proxy, log),
    ):
        scheme, port = ("http", port) if way == "site" else ("grpc", served.port)
        server = f"{scheme}://{LOOPBACK_BY_ANOTHER_NAME}:{port}"
        env = {"HTTP_PROXY": proxy}
        shell.run("register", "ada", "--server", server, env=env)
        shell.run("submit", "first", "--game", "handmaiden", env=env)
        shell.start("run", "low", "--name", "first", env=env).expect("Trial passed")
        assert f"CONNECT {LOOPBACK_BY_ANOTHER_NAME}:{port}" in log.read_text()
        assert (f"POST {server}/rpc/" in log.read_text()) == (way == "site")
    error = shell.refused("bots", env=env)
    assert "through the proxy 127.0.0.1:" in error
    assert "hidden" not in error


async def test_an_idle_bot_outlasts_the_time_out_of_nginx(rig, tmp_path):
    player, token = await rig.enter("ada")
    with nginx(tmp_path, documented_location(str(rig.site))) as port:
        rig.dial(token, address=replace(rig.site, port=port))
        first = await soon(lambda: player.transport)
        await asyncio.sleep(NGINX_READ_TIMEOUT + 5)
        assert player.transport is first
        record = await rig.table(player, None, None, None).result()
    assert [deal.incidents for deal in record.deals] == [(), ()]


async def test_a_badly_set_nginx_is_named_as_the_cause(rig, tmp_path):
    for location, timeout, words in [
        (f"proxy_pass {rig.site};", None, "passes on the Upgrade and Connection headers"),
        (f"return 301 {rig.site}$request_uri;", 30, f"redirects to {rig.site};"),
        (f"return 301 {rig.site}$request_uri;", None, f"redirects to {rig.site};"),
    ]:
        with (
            nginx(tmp_path, f"location / {{ {location} }}") as port,
            refused(Reason.UNAVAILABLE, words),
        ):
            request = accounts_pb2.GetArenaRequest()
            await call(
                replace(rig.site, port=port),
                None,
                lambda client, r=request, t=timeout: client.accounts.GetArena(r, t),
            )


async def test_a_silent_link_is_noticed_and_the_match_goes_on(rig):
    player, token = await rig.enter("ada")
    async with BadNetwork(rig.site.port, round_trip=0) as network:
        rig.dial(token, address=replace(rig.site, port=network.address.port))
        await soon(lambda: player.transport)
        table = rig.table(player, None, None, None, deals=12)
        await soon(lambda: table.match.deal)
        dark = asyncio.create_task(network.black_out(PATIENCE))
        await soon(lambda: not player.transport)
        dark.cancel()
        await network.black_out(0)
        record = await table.result()
    assert [i.kind for deal in record.deals for i in deal.incidents] == [IncidentKind.DISCONNECT]
