"""Plays a series on every core of this machine. `work` is also what a Ray worker runs."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from typing import TypeVar

from arena.lab.playing import Job, JobResult, JobRunner, Series, Workers
from arena.lab.workers import parcels
from arena.processes.child import collect_garbage_seldom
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
    "a worker process died while playing; a bot may have crashed Python or run out of memory."
    " To find out which, run again with --debug and the same --seed"
)

Handle = TypeVar("Handle")
Item = TypeVar("Item")
Answer = TypeVar("Answer")

_RUNNER = JobRunner(in_worker=True)


def cores(count: int | None = None) -> Workers:
    """Play in `count` new processes; by default, one for each core."""
    count = _checked(count)

    def workers(series: Series) -> Generator[JobResult, None, None]:
        with _pool(count, WORKER_DIED, parcels.pack(series.entries)) as pool:
            yield from in_order(
                series.jobs(),
                lambda job: _submit(
                    pool,
                    partial(_work_as, [entry.name for entry in job.lineup]),
                    replace(job, lineup=()),
                ),
                lambda future: future.result(),
                AHEAD * count,
            )

    return workers


def on_cores(
    task: Callable[[Item], Answer], items: Iterable[Item], count: int | None = None
) -> Generator[Answer, None, None]:
    """`map`, in `count` new processes."""
    with _pool(_checked(count), "a worker process died; it may have run out of memory", {}) as pool:
        for future in [_submit(pool, task, item) for item in items]:
            yield future.result()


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


def work(job: Job) -> JobResult:
    """Play a job in a worker."""
    return _RUNNER.run(job)


def _checked(count: int | None) -> int:
    if count is not None and not 1 <= count <= MAX_JOBS:
        raise InputError(f"jobs: {quote(count)} is not from 1 to {MAX_JOBS}")
    return count or usable_cores()


@contextmanager
def _pool(count: int, if_one_dies: str, bots: Mapping[str, bytes]) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("spawn")  # a fork hangs once gRPC has started
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, _become_worker, (lifeline, bots))
    # `held` closes first, which ends the workers without waiting for their tasks.
    with _environment(ENVIRONMENT), lifeline, pool, held:
        try:
            yield pool
        except BrokenExecutor:
            raise InputError(if_one_dies) from None


def _submit(
    pool: ProcessPoolExecutor, task: Callable[[Item], Answer], item: Item
) -> Future[Answer]:
    """This may start a worker, which inherits the mask and so cannot be interrupted as it loads."""
    if sys.platform == "win32":
        return pool.submit(task, item)
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return pool.submit(task, item)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _work_as(names: list[str], job: Job) -> JobResult:
    return work(replace(job, lineup=tuple(map(parcels.received, names))))


def _become_worker(lifeline: "Connection[None, None]", bots: Mapping[str, bytes]) -> None:
    parcels.receive(bots)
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
