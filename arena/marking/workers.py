"""Where a marking's matches are played: on this machine's cores, or on a Ray cluster."""

import io
import tarfile
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arena.files.archives import Allowance, in_tar, unpack
from arena.lab.workers.cores import MAX_JOBS, on_cores, usable_cores
from arena.lab.workers.ray_workers import connected, on_node
from arena.marking.intake.admitting import TOTAL_LIMIT
from arena.marking.matches import MarkedMatch, MarkingJob, play_match
from arena.processes.sandbox import Isolation, Sandbox, find_isolation


def play_all(
    jobs: Sequence[MarkingJob], cores: int | None, ray_address: str | None
) -> Generator[MarkedMatch, None, None]:
    if jobs and ray_address:
        yield from _on_cluster(jobs, ray_address)
    elif jobs:
        yield from on_cores(play_match, jobs, cores or _matches_at_once(jobs[0].sandbox))


def _matches_at_once(sandbox: Sandbox) -> int:
    """A match leaves its core idle while the kernel makes its sandbox, so more fill the gaps.

    That is fair only where the clock leaves out the wait for a core.
    """
    cores = usable_cores()
    return min(cores + cores // 2, MAX_JOBS) if sandbox.isolation is Isolation.BUBBLEWRAP else cores


def _on_cluster(jobs: Sequence[MarkingJob], address: str) -> Generator[MarkedMatch, None, None]:
    opponents = {entry for job in jobs for entry in job.opponents}
    with connected(address, opponents, _play_on_node) as (ray, task, shipped):
        # Ray's own shipping of folders would lose the mark that lets a built program run.
        files = {folder: ray.put(_packed(folder)) for folder in {job.folder for job in jobs}}
        pending: list[Any] = [
            task.remote(
                replace(job, opponents=tuple(shipped[entry] for entry in job.opponents)),
                files[job.folder],
            )
            for job in jobs
        ]
        while pending:
            done, pending = ray.wait(pending)
            yield ray.get(done[0])


def _packed(folder: Path) -> bytes:
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        archive.add(folder, ".")
    return data.getvalue()


def _play_on_node(job: MarkingJob, files: bytes) -> MarkedMatch:
    sandbox = job.sandbox
    if sandbox.isolation is not Isolation.NONE:
        sandbox = replace(sandbox, isolation=find_isolation())
    with TemporaryDirectory(prefix="arena-") as scratch:
        (folder := Path(scratch, "files")).mkdir()
        with tarfile.open(fileobj=io.BytesIO(files)) as archive:
            for file in in_tar(archive):
                unpack(file, folder, Allowance(TOTAL_LIMIT, 1))
        opponents = tuple(map(on_node, job.opponents))
        return play_match(replace(job, folder=folder, opponents=opponents, sandbox=sandbox))
