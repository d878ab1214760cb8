"""Where a marking's matches are played: on this machine's cores, or on a Ray cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from arena.lab.workers.cores import MAX_JOBS, usable_cores
from arena.lab.workers.mapping import map_on, worker_pool
from arena.lab.workers.parcels import Cargo
from arena.marking.matches import MarkingJob
from arena.processes.sandbox import Isolation, find_isolation

T = TypeVar("T")


@contextmanager
def workers_for(
    jobs: Sequence[MarkingJob], cores: int | None, ray: str | None
) -> Iterator[Callable[[Callable[[MarkingJob], Any], Sequence[MarkingJob]], Iterator[Any]]]:
    """Gives a `map` of a task, such as `play_match`, over any of these jobs."""
    if not jobs:
        yield map
        return
    if not cores and jobs[0].sandbox.isolation is Isolation.BUBBLEWRAP:
        # A match leaves its core idle while the kernel makes its sandbox, so more fill the gaps.
        # That is fair only where the clock leaves out the wait for a core.
        cores = min(usable_cores() * 3 // 2, MAX_JOBS)
    cargo: list[Cargo] = [entry for job in jobs for entry in job.opponents]
    with worker_pool(cores, ray, cargo + [job.folder for job in jobs]) as pool:
        yield lambda task, some: map_on(pool, partial(_on_node, task) if ray else task, some)


def _on_node(task: Callable[[MarkingJob], T], job: MarkingJob) -> T:
    """It may have another kind of sandbox than this machine."""
    if job.sandbox.isolation is not Isolation.NONE:
        job = replace(job, sandbox=replace(job.sandbox, isolation=find_isolation()))
    return task(job)
