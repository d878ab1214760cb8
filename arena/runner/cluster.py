"""Seats on a Ray cluster. Each job is an actor that holds a core, and plays one match at a time."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from arena.lab.workers.ray_workers import folder_parcel, unpack_parcel
from arena.processes.sandbox import Sandbox, find_isolation
from arena.runner.seats import BuiltBot, SandboxedSeat

_CALLS_AT_ONCE = 64
_START_TIME = 120.0
"""Seconds that a job may wait for its core, as when its node has gone."""


class _Job:
    """The node's end."""

    def __init__(self) -> None:
        self._seats: dict[str, tuple[SandboxedSeat, ExitStack]] = {}

    def open(self, key: str, sandbox: Sandbox, built: BuiltBot, parcel: Any) -> None:
        with ExitStack() as files:
            folder = Path(files.enter_context(TemporaryDirectory(prefix="arena-")), "files")
            unpack_parcel(parcel, folder)
            sandbox = replace(sandbox, isolation=find_isolation())
            seat = SandboxedSeat(sandbox, replace(built, folder=folder))
            self._seats[key] = seat, files.pop_all()

    def hear(self, key: str, data: bytes) -> bytes:
        return self._seats[key][0].hear(data)

    def interrupt(self, key: str) -> None:
        self._seats[key][0].interrupt()

    def close(self, key: str) -> str:
        seat, files = self._seats.pop(key)
        with files:
            return seat.close()


class Cluster:
    """The runner's end."""

    def __init__(self, sandbox: Sandbox, jobs: int) -> None:
        import ray

        # One that dies starts again with no seats, so its match is void and the next is not.
        actor = ray.remote(_Job).options(
            num_cpus=1, max_restarts=-1, max_concurrency=_CALLS_AT_ONCE
        )
        self._jobs = [actor.remote() for _ in range(jobs)]
        self.sandbox, self.get = sandbox, ray.get
        self._seated: list[tuple[str, Any]] = []
        self._lock = Lock()

    @contextmanager
    def job_for(self, match_id: str) -> Iterator[Any]:
        """The one that has the match's other seats, or else one with the fewest."""
        with self._lock:
            load = Counter(job for _, job in self._seated)
            job = dict(self._seated).get(match_id) or min(self._jobs, key=load.__getitem__)
            self._seated.append((match_id, job))
        try:
            yield job
        finally:
            with self._lock:
                self._seated.remove((match_id, job))


class ClusterSeat:
    """A `SandboxedSeat` on a node."""

    def __init__(self, cluster: Cluster, built: BuiltBot, match_id: str) -> None:
        self._get, self._key = cluster.get, token_hex()
        with ExitStack() as held:
            self._job = job = held.enter_context(cluster.job_for(match_id))
            opened = job.open.remote(self._key, cluster.sandbox, built, folder_parcel(built.folder))
            self._get(opened, timeout=_START_TIME)
            self._held = held.pop_all()

    def hear(self, data: bytes) -> bytes:
        return bytes(self._get(self._job.hear.remote(self._key, data)))

    def interrupt(self) -> None:
        self._job.interrupt.remote(self._key)

    def close(self) -> str:
        with self._held:
            return str(self._get(self._job.close.remote(self._key)))
