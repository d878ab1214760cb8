"""A bot in a process of its own: a house bot, or an entrant that the command line starts."""

import asyncio
import logging
import os
import pickle
import sys
import threading
from collections.abc import Sequence
from math import inf

from arena.processes.child import Child, collect_garbage_seldom, receive_job
from arena.processes.programs import MachineFault
from arena.protocol.network.channels import Address
from arena.sdk.hosting import host_for, loaded
from arena.sdk.loading.sources import Source
from arena.sdk.seat import BotFactory, reporting
from engine import InputError
from engine.text import printable

BAD_BOT = 2
"""The exit code of a bot that could not be loaded, or that the arena refused."""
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
    given = pickle.dumps((factory or source, server, tokens, matches_at_once))
    job = {"name": name, "given": given.hex()}
    return await Child.start("arena.sdk.bot_process", job, answers=True)


async def why_ended(child: Child) -> str:
    """Wait for a bot's process to end, and say why it did. Raises if its sandbox has failed."""
    said = (await child.answer()).decode(errors="replace").strip()
    if said.startswith(_MACHINE_FAULT):
        raise MachineFault(said.removeprefix(_MACHINE_FAULT))
    return said or f"its process ended with exit code {await child.wait()}"


def _play(bot: BotFactory | Source, server: Address, tokens: Sequence[str], at_once: int) -> None:
    ready = loaded(bot) if isinstance(bot, Source) else bot

    async def play() -> None:
        await asyncio.gather(*(host_for(ready, server, t, at_once, inf).run() for t in tokens))

    asyncio.run(play())


def _main() -> None:
    job = receive_job()
    collect_garbage_seldom()
    code, to_parent = 0, os.dup(1)
    os.dup2(2, 1)  # what the bot prints is for people

    def thread_failed(failure: threading.ExceptHookArgs) -> None:
        if isinstance(failure.exc_value, MachineFault):  # it stays online, and forfeits nothing
            cause = printable(str(failure.exc_value))
            os.write(to_parent, f"{_MACHINE_FAULT}{cause}\n".encode())
        else:
            threading.__excepthook__(failure)

    threading.excepthook = thread_failed
    try:
        # The parent reports results and incidents. Only tracebacks are news.
        with reporting(logging.ERROR, job["name"].replace("%", "%%") + ":"):
            _play(*pickle.loads(bytes.fromhex(job["given"])))
    except InputError as error:
        print(f"{job['name']}: {error}", file=sys.stderr)
        os.write(to_parent, printable(str(error)).encode() + b"\n")
        code = BAD_BOT
    os._exit(code)  # without waiting for any thread that the bot has started


if __name__ == "__main__":
    _main()
