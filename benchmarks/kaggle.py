"""The arena beside kaggle-environments' ConnectX, whose bots answer over HTTP.

    pip install kaggle-environments
    python -m benchmarks.kaggle

Each side has trivial bots in other processes, on loopback. kaggle-environments plays one game at a
time, so the arena is measured that way too, as well as with 256 matches at once. The arena plays
examples/games/connect_four.py, and the moves of its openings are not counted.
"""

import asyncio
import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from time import monotonic

from arena.lab.arenas.bench import Load, measure
from arena.sdk.loading.sources import Source
from engine import open_game

SECONDS = 20
RULES = Path(__file__).parents[1] / "examples" / "games" / "connect_four.py"


class _Agent(BaseHTTPRequestHandler):
    """Drops a piece in the first open column."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = json.dumps({"action": request["state"]["observation"]["board"].index(0)}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, format: str, *args: object) -> None:
        pass


def _serve_agent(parent: Connection) -> None:
    server = HTTPServer(("127.0.0.1", 0), _Agent)
    parent.send(server.server_port)
    server.serve_forever()


def connect_x() -> float:
    """Decisions a second."""
    from kaggle_environments import make

    context = get_context("spawn")
    ours, theirs = context.Pipe()
    agents = [context.Process(target=_serve_agent, args=[theirs], daemon=True) for _ in range(2)]
    urls = []
    for agent in agents:
        agent.start()
        urls.append(f"http://127.0.0.1:{ours.recv()}")
    environment, decisions, began = make("connectx"), 0, monotonic()
    while monotonic() - began < SECONDS:
        steps = environment.run(urls)
        assert [seat["status"] for seat in steps[-1]] == ["DONE", "DONE"]
        decisions += len(steps) - 1
    rate = decisions / (monotonic() - began)
    for agent in agents:
        agent.kill()
    return rate


def main() -> None:
    os.environ |= {"no_proxy": "127.0.0.1", "GRPC_ENABLE_FORK_SUPPORT": "0"}
    peer = connect_x()
    print(f"ConnectX over HTTP: {peer:,.0f} decisions a second")
    for matches, connections, target in (1, 2, 8), (256, 2, 100):
        load = Load(open_game(str(RULES)).name, Source.parse("random"), connections, matches)
        speed = asyncio.run(measure(load, SECONDS))
        assert not speed.deals_forfeited
        ours = speed.decisions_per_second
        print(
            f"The arena, {matches} at once: {ours:,.0f}, or {ours / peer:.1f} times as many"
            f" (target {target}); {speed.arena_cpu_us:.0f} µs of the referee's CPU each"
        )


if __name__ == "__main__":
    main()
