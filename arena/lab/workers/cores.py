"""Plays a series on every core of this machine. `work` is also what a Ray worker runs."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from multiprocessing.connection import Connection
from typing import TypeVar

from arena.lab.entries import LocalBot
from arena.lab.playing import Job, JobResult, Series, Workers, run
from arena.lab.workers import parcels
from arena.referee.match import READY_TIME
from engine import InputError
from engine.text import quote

MAX_JOBS = 256
AHEAD = 4
"""Matches handed out for each core, so that one long match leaves no core idle."""
ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # or the order of a set of cards would differ from worker to worker
    "PYTHONSAFEPATH": "1",  # or an author's own random.py could replace the standard one
}
WORKER_DIED = (
    "a worker process died while playing; a bot may have hung, crashed Python or run out of memory."
    " To find out which, run again with --debug and the same --seed"
)
_TICK = 0.25

Handle = TypeVar("Handle")

_load = cache(LocalBot.load)


def cores(count: int | None = None) -> Workers:
    """Play in `count` new processes; by default, one for each core."""
    count = _usable_cores() if count is None else count
    if not 1 <= count <= MAX_JOBS:
        raise InputError(f"jobs: {quote(count)} is not from 1 to {MAX_JOBS}")

    def workers(series: Series) -> Generator[JobResult, None, None]:
        context = multiprocessing.get_context("spawn")  # a fork hangs once gRPC has started
        bots = parcels.pack(series.entries)
        lifeline, held = context.Pipe(duplex=False)
        pool = ProcessPoolExecutor(count, context, _become_worker, (lifeline, bots))
        # `held` closes first, which ends the workers without waiting for their matches.
        with _environment(ENVIRONMENT), lifeline, pool, held:
            try:
                yield from in_order(
                    series.jobs(),
                    lambda job: _submit(pool, job),
                    lambda future: future.result(),
                    AHEAD * count,
                )
            except BrokenExecutor:
                raise InputError(WORKER_DIED) from None

    return workers


def in_order(
    jobs: Iterable[Job],
    start: Callable[[Job], Handle],
    finish: Callable[[Handle], JobResult],
    window: int,
) -> Iterator[JobResult]:
    """Keep `window` jobs under way. Taking them in order makes a result the same at any speed."""
    pending: deque[tuple[Job, Handle]] = deque()

    def oldest() -> JobResult:
        job, handle = pending.popleft()
        outcome = finish(handle)
        # Pickling has made a copy of the game, which would not compare equal to ours.
        return replace(outcome, match=replace(outcome.match, terms=job.terms))

    for job in jobs:
        pending.append((job, start(job)))
        if len(pending) >= window:
            yield oldest()
    while pending:
        yield oldest()


def work(job: Job, slack: float = READY_TIME) -> JobResult:
    """Play a job in a worker. One call that outlasts the clock by `slack` ends the process."""
    for entry in job.lineup:
        _load(entry)
    calls, caller, done = 0, job.lineup[0], threading.Event()
    limit, player = job.terms.move_time + job.terms.bank + slack, threading.get_ident()

    def calling(entry: LocalBot) -> None:
        nonlocal calls, caller
        calls, caller = calls + 1, entry

    def watch() -> None:
        # Ticks are counted, so that a machine that was asleep does not blame the bot.
        seen, ticks = 0, 0
        while not done.wait(_TICK):
            seen, ticks = calls, ticks + 1 if calls == seen else 0
            if ticks * _TICK >= limit:
                print(f"{caller.name} has not answered for {limit:g} s. It is at:", file=sys.stderr)
                traceback.print_stack(sys._current_frames()[player], limit=3)
                sys.stderr.flush()
                os._exit(1)

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        return run(job, _load, calling=calling)
    finally:
        done.set()


def _submit(pool: ProcessPoolExecutor, job: Job) -> Future[JobResult]:
    """This may start a worker, which inherits the mask and so cannot be interrupted as it loads."""
    task = _work_as, replace(job, lineup=()), [entry.name for entry in job.lineup]
    if sys.platform == "win32":
        return pool.submit(*task)
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return pool.submit(*task)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _work_as(job: Job, names: list[str]) -> JobResult:
    return work(replace(job, lineup=tuple(map(parcels.received, names))))


def _become_worker(lifeline: "Connection[None, None]", bots: Mapping[str, bytes]) -> None:
    parcels.receive(bots)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    os.dup2(2, 1)  # what a bot prints must not mix with the results
    sys.stdout = sys.stderr

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    threading.Thread(target=end_with_parent, name="lifeline", daemon=True).start()


def _usable_cores() -> int:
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
