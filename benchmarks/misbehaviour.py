"""What one bad bot costs an arena: `python -m benchmarks.misbehaviour`.

It starts an arena of its own, in which the house bots play flat out. One more bot then misbehaves
in each way in turn, over connection after connection. Needs psutil.
"""

import argparse
import asyncio
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from itertools import chain, count, repeat
from pathlib import Path
from typing import TypeAlias

import grpc
import psutil

from arena.client.arena_client import ArenaClient
from arena.protocol.network.channels import MAX_REQUEST_BYTES, Address, bearer
from arena.protocol.network.streams import abandon
from arena.sdk.transport.dial import PLAY
from arena.storage.store import open_reader
from arena.v1 import accounts_pb2, play_pb2
from engine import game_names

Call: TypeAlias = "grpc.aio.StreamStreamCall[bytes, bytes]"

SETTINGS = "[ladder]\nsettled_every = 0\nprovisional_every = 0\nhouse_alone = true\n"
SIDE_BY_SIDE = 4
"""Connections that the bad bot keeps trying at once."""

_HELLO = play_pb2.PlayRequest(
    messages=[play_pb2.BotMessage(hello=play_pb2.Hello(matches_at_once=256))]
).SerializeToString()
_CHATTER = play_pb2.PlayRequest(
    messages=[play_pb2.BotMessage(capacity=play_pb2.Capacity(matches_at_once=256))] * 200
).SerializeToString()
_chance = random.Random(1)


async def _write_until_cut_off(call: Call, messages: Iterator[bytes]) -> None:
    async def write() -> None:
        for message in messages:
            await call.write(message)

    writing = asyncio.create_task(write())
    try:
        # gRPC reports the end of a call only once all that came before it has been read.
        while await call.read() is not grpc.aio.EOF:
            pass
    finally:
        abandon(writing)


async def floods(call: Call) -> None:
    await _write_until_cut_off(call, chain([_HELLO], repeat(_CHATTER)))


async def reconnects(call: Call) -> None:
    await call.write(_HELLO)
    await call.read()


async def never_reads(call: Call) -> None:
    await call.write(_HELLO)
    await call.code()


async def sends_noise(call: Call) -> None:
    sizes = (_chance.choice([3, 1_000, MAX_REQUEST_BYTES + 1]) for _ in count())
    greeting = [_HELLO] * _chance.randrange(2)
    await _write_until_cut_off(call, chain(greeting, map(_chance.randbytes, sizes)))


async def _on_streams(act: Callable[[Call], Awaitable[None]], server: Address, token: str) -> None:
    async with server.aio_channel() as channel:
        with suppress(grpc.RpcError, asyncio.InvalidStateError):
            await act(channel.stream_stream(PLAY)(metadata=bearer(token)))


async def _noise_on_the_socket(server: Address, token: str) -> None:
    reader, writer = await asyncio.open_connection(server.host, server.port)
    with suppress(ConnectionError):
        writer.write(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" * _chance.randrange(2))
        writer.write(_chance.randbytes(20_000))
        await reader.read()
    writer.close()


WAYS: dict[str, Callable[[Address, str], Awaitable[None]]] = {
    "floods": lambda *at: _on_streams(floods, *at),
    "reconnects in a loop": lambda *at: _on_streams(reconnects, *at),
    "never reads": lambda *at: _on_streams(never_reads, *at),
    "sends random messages": lambda *at: _on_streams(sends_noise, *at),
    "sends random bytes": _noise_on_the_socket,
}


class BadBot:
    """Misbehaves in one way until its `run` is cancelled."""

    def __init__(self, way: str, server: Address, token: str) -> None:
        self.connections = 0
        self._once, self._server, self._token = WAYS[way], server, token

    async def run(self) -> None:
        await asyncio.gather(*(self._again_and_again() for _ in range(SIDE_BY_SIDE)))

    async def _again_and_again(self) -> None:
        while True:
            self.connections += 1
            await self._once(self._server, self._token)


def _enter(server: Address, name: str) -> str:
    with ArenaClient(server) as client:
        register = client.accounts.Register
        owner = register(accounts_pb2.RegisterRequest(owner=name)).token
    with ArenaClient(server, owner) as client:
        request = accounts_pb2.SubmitRequest(pool=game_names()[0], bot=name)
        return client.accounts.Submit(request).token


def _house_results(folder: Path) -> tuple[int, int]:
    """Deals played by the house so far, and how many of them a house bot forfeited."""
    with open_reader(folder) as db:
        [deals] = db.execute("select total(deals) from matches where rated").fetchone()
        [forfeits] = db.execute(
            "select total(forfeits) from entrants join bots on id = bot_id where kind = 'house'"
        ).fetchone()
    return int(deals), int(forfeits)


async def _measure(folder: Path, server: Address, pid: int, seconds: float, rounds: int) -> None:
    await asyncio.sleep(seconds)  # for the house bots to start, and the arena's caches to fill
    print(f"{'The bad bot':<24}{'Connections':>12}{'Deals/s':>9}{'Forfeits':>10}{'MiB after':>11}")
    for number, way in enumerate([None, *WAYS] * rounds + [None]):
        bad = BadBot(way, server, _enter(server, f"bad {number}")) if way else None
        before = _house_results(folder)
        with suppress(TimeoutError):
            await asyncio.wait_for(bad.run() if bad else asyncio.Future(), seconds)
        deals, forfeits = (b - a for a, b in zip(before, _house_results(folder), strict=True))
        memory = psutil.Process(pid).memory_info().rss / 2**20
        print(
            f"{way or 'is away':<24}{bad.connections if bad else 0:>12,}{deals / seconds:>9,.0f}"
            f"{forfeits:>10}{memory:>11.1f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="of each way")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "arena.toml").write_text(SETTINGS)
        serve = ["serve", "--data", name, "--port", "0", "--http-port", "0"]
        command = [sys.executable, "-m", "arena.cli", *serve]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as arena:
            try:
                lines = (re.match(r"Bots connect to (\S+)", line) for line in arena.stdout or ())
                server = Address.parse(next(filter(None, lines))[1])
                asyncio.run(
                    _measure(Path(name), server, arena.pid, options.seconds, options.rounds)
                )
            finally:
                arena.terminate()


if __name__ == "__main__":
    main()
