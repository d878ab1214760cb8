"""Workers on the cores of this machine."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection

from arena.lab.entries import LocalBot
from arena.lab.workers.parcels import (
    ENVIRONMENT,
    WORKER_DIED,
    Cargo,
    Packer,
    Unpacker,
    WorkerPool,
    pack_bot,
)
from arena.processes.child import collect_garbage_seldom
from engine import InputError
from engine.text import quote

MAX_JOBS = 256

_parcels: list[bytes] = []  # in a worker: the bots, by number


def checked_count(count: int | None) -> int:
    if count is not None and not 1 <= count <= MAX_JOBS:
        raise InputError(f"jobs: {quote(count)} is not from 1 to {MAX_JOBS}")
    return count or usable_cores()


@contextmanager
def process_pool(count: int | None, cargo: Sequence[Cargo]) -> Iterator[WorkerPool]:
    """Its workers end with the block, or with this process. Folders need no sending."""
    count, bots = checked_count(count), [bot for bot in cargo if isinstance(bot, LocalBot)]
    numbers: dict[Cargo, int] = {bot: number for number, bot in enumerate(bots)}
    parcels = [pack_bot(bot, script_is_there=True) for bot in bots]
    context = multiprocessing.get_context("spawn")  # a fork hangs once gRPC has started
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _become_worker, (lifeline, parcels))

    def start(call: Callable[[], object]) -> Callable[[], object]:
        with ExitStack() as undo:
            # A new worker inherits the mask, and so cannot be interrupted as it loads.
            if sys.platform != "win32":
                usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
                undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, usual)
            return pool.submit(_run, Packer(call, numbers).data).result

    # `held` closes first, which ends the workers without waiting for their tasks.
    with _environment(ENVIRONMENT), lifeline, pool, held:
        try:
            yield WorkerPool(count, start)
        except BrokenExecutor:
            raise InputError(WORKER_DIED) from None


def _run(call: bytes) -> object:
    return Unpacker(call, _received).load()()


@cache
def _received(number: int) -> LocalBot:
    entry: LocalBot = pickle.loads(_parcels[number])
    return entry


def _become_worker(lifeline: "Connection[None, None]", parcels: list[bytes]) -> None:
    _parcels.extend(parcels)
    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    os.dup2(2, 1)  # what a bot prints must not mix with the results
    sys.stdout = sys.stderr

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    threading.Thread(target=end_with_parent, name="lifeline", daemon=True).start()


def usable_cores() -> int:
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(usable, 61 if sys.platform == "win32" else MAX_JOBS)  # 61 is the pool's own limit


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    """A process pool has no other way to set its children's environment."""
    added = {name: value for name, value in values.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
