"""Where a marking's matches are played: on this machine's cores, or on a Ray cluster."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from arena.lab.workers.cores import MAX_JOBS, usable_cores
from arena.lab.workers.mapping import ordered_map
from arena.lab.workers.parcels import Cargo
from arena.marking.matches import MarkingJob
from arena.processes.sandbox import Isolation, find_isolation

T = TypeVar("T")


def play_all(
    task: Callable[[MarkingJob], T], jobs: Sequence[MarkingJob], cores: int | None, ray: str | None
) -> Generator[T, None, None]:
    """What a task such as `play_match` makes of each job, in order."""
    if not jobs:
        return
    if not cores and jobs[0].sandbox.isolation is Isolation.BUBBLEWRAP:
        # A match leaves its core idle while the kernel makes its sandbox, so more fill the gaps.
        # That is fair only where the clock leaves out the wait for a core.
        cores = min(usable_cores() * 3 // 2, MAX_JOBS)
    cargo: list[Cargo] = [entry for job in jobs for entry in job.opponents]
    cargo += [job.folder for job in jobs]
    task = task if ray is None else partial(_on_node, task)
    yield from ordered_map(task, jobs, cores, ray, cargo)


def _on_node(task: Callable[[MarkingJob], T], job: MarkingJob) -> T:
    """It may have another kind of sandbox than this machine."""
    if job.sandbox.isolation is not Isolation.NONE:
        job = replace(job, sandbox=replace(job.sandbox, isolation=find_isolation()))
    return task(job)
