"""The one ordered map, over this machine's cores or a Ray cluster, and a series played by it."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import partial
from typing import TypeVar

from arena.lab.playing import JobResult, JobRunner, MatchJob, Series, Workers
from arena.lab.workers.cores import checked_count, process_pool
from arena.lab.workers.parcels import Cargo, WorkerPool
from arena.lab.workers.ray_workers import ray_pool

AHEAD = 4
"""Items handed out for each core, so that one long one leaves no core idle."""

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_RUNNER = JobRunner(in_worker=True)


def ordered_map(
    task: Callable[[Item], Answer],
    items: Iterable[Item],
    jobs: int | None = None,
    ray: str | None = None,
    cargo: Iterable[Cargo] = (),
) -> Generator[Answer, None, None]:
    """`map`, in `jobs` new processes or on the cluster at `ray`. Close it to stop early.

    `cargo` is the bots and folders that the task or the items hold. A worker finds its own copy
    in the place of each. A list is handed out whole, and an iterator only a little ahead.
    """
    with worker_pool(jobs, ray, cargo) as pool:
        yield from map_on(pool, task, items)


def worker_pool(
    jobs: int | None, ray: str | None, cargo: Iterable[Cargo]
) -> AbstractContextManager[WorkerPool]:
    """For several calls of `map_on`, since workers are slow to start."""
    sent = list(dict.fromkeys(cargo))
    return process_pool(jobs, sent) if ray is None else ray_pool(ray, sent)


def map_on(
    pool: WorkerPool, task: Callable[[Item], Answer], items: Iterable[Item]
) -> Iterator[Answer]:
    window = len(items) if isinstance(items, Sized) else AHEAD * pool.size
    pending: deque[Callable[[], Answer]] = deque()
    for item in items:
        pending.append(pool.start(partial(task, item)))
        if len(pending) >= window:
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()


def cores(count: int | None = None) -> Workers:
    """Play in `count` new processes; by default, one for each core."""
    return partial(_play, jobs=checked_count(count))


def cluster(address: str) -> Workers:
    """Play on the running Ray cluster at `HOST:PORT`, `ray://HOST:PORT` or `auto`."""
    return partial(_play, ray=address)


def _play(
    series: Series, jobs: int | None = None, ray: str | None = None
) -> Generator[JobResult, None, None]:
    with closing(ordered_map(_work, series.jobs(), jobs, ray, series.entries)) as outcomes:
        for outcome, job in zip(outcomes, series.jobs(), strict=True):
            # Pickling has made a copy of the game, which would not compare equal to ours.
            yield replace(outcome, match=replace(outcome.match, terms=job.terms))


def _work(job: MatchJob) -> JobResult:
    return _RUNNER.run(job)
