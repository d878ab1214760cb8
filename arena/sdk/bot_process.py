"""A bot in a process of its own: a house bot, or an entrant that the command line starts."""

import asyncio
import logging
import os
import pickle
import sys
import threading
from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import Any

from arena.processes.child import Child, collect_garbage_seldom, receive_job
from arena.processes.programs import MachineFault
from arena.protocol.network.channels import Address
from arena.protocol.network.web import server_address
from arena.sdk.hosting import host_for, loaded
from arena.sdk.loading.sources import Source
from arena.sdk.seat import BotFactory, reporting
from engine import InputError, find_game
from engine.text import printable

BAD_BOT = 2
"""The exit code of a bot that could not be loaded, or that the arena refused."""
_CAUSE_LIMIT = 1_000
_MACHINE_FAULT = "\0"  # no printable cause begins so


async def start_bot(
    name: str,
    source: Source,
    server: Address,
    tokens: Sequence[str],
    matches_at_once: int = 1,
    factory: BotFactory | None = None,
) -> Child:
    """Start a bot that dials in once for each token. `name` heads whatever it has to report.

    A `factory`, which must pickle, plays in place of the source.
    """
    job = {
        "name": name,
        "source": source.text,
        "folder": str(source.folder),
        "game": source.game and source.game.id,
        "server": str(server),
        "ca": server.ca and str(server.ca),
        "tokens": list(tokens),
        "matches_at_once": matches_at_once,
        "factory": factory and pickle.dumps(factory).hex(),
    }
    return await Child.start("arena.sdk.bot_process", job, answers=True)


async def why_ended(child: Child) -> str:
    """Wait for a bot's process to end, and say why it did. Raises if its sandbox has failed."""
    said = (await child.answer()).decode(errors="replace").strip()
    if said.startswith(_MACHINE_FAULT):
        raise MachineFault(said.removeprefix(_MACHINE_FAULT))
    return said or f"its process ended with exit code {await child.wait()}"


async def _play(bot: BotFactory | Source, job: dict[str, Any]) -> None:
    server = server_address(job["server"], job["ca"] and Path(job["ca"]))
    hosts = [host_for(bot, server, t, job["matches_at_once"], inf) for t in job["tokens"]]
    await asyncio.gather(*(host.run() for host in hosts))


def _main() -> None:
    job = receive_job()
    collect_garbage_seldom()
    code, to_parent = 0, os.dup(1)
    os.dup2(2, 1)  # what the bot prints is for people

    def thread_failed(failure: threading.ExceptHookArgs) -> None:
        if isinstance(failure.exc_value, MachineFault):  # it stays online, and forfeits nothing
            cause = printable(str(failure.exc_value), _CAUSE_LIMIT)
            os.write(to_parent, f"{_MACHINE_FAULT}{cause}\n".encode())
        else:
            threading.__excepthook__(failure)

    threading.excepthook = thread_failed
    try:
        # The parent reports results and incidents. Only tracebacks are news.
        with reporting(logging.ERROR, job["name"].replace("%", "%%") + ":"):
            game, factory = job["game"] and find_game(job["game"]), job["factory"]
            source = Source.parse(job["source"], Path(job["folder"]), game)
            bot = pickle.loads(bytes.fromhex(factory)) if factory else loaded(source)
            asyncio.run(_play(bot, job))
    except InputError as error:
        print(f"{job['name']}: {error}", file=sys.stderr)
        os.write(to_parent, printable(str(error), _CAUSE_LIMIT).encode() + b"\n")
        code = BAD_BOT
    os._exit(code)  # without waiting for any thread that the bot has started


if __name__ == "__main__":
    _main()
