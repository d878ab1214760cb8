"""The runner's process. It dials in as a bot does, and again whenever its stream breaks."""

import asyncio
import logging
import shlex
from collections.abc import Iterable
from contextlib import ExitStack
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.lab.workers.cores import usable_cores
from arena.lab.workers.ray_workers import ray_pool
from arena.processes.child import Child, allow_many_files, keep_running, receive_job
from arena.processes.groups import ProcessGroup
from arena.processes.sandbox import MB, Sandbox, SandboxLimits, find_isolation
from arena.protocol.network.channels import Address
from arena.protocol.network.streams import Stream, abandon, until_one_ends
from arena.runner.cluster import Cluster
from arena.runner.shift import Shift
from arena.sdk.seat import log, reporting
from arena.sdk.session import Closed
from arena.sdk.transport.dial import dial
from arena.v1 import runner_pb2 as pb
from arena.v1.play_pb2 import Welcome
from engine.registry import game_modules
from engine.text import counted

RUN = "/arena.v1.RunnerService/Run"
BEAT = 2.0


def checked_sandbox(
    allowed: Iterable[str] | None, memory: int | None, image: str | None
) -> Sandbox:
    """Raises `InputError` if none works here. `memory` is in MB."""
    limits = SandboxLimits(memory * MB) if memory else SandboxLimits()
    sandbox = Sandbox(find_isolation(), limits, tuple(allowed or ()), game_modules(), image)
    sandbox.check()
    return sandbox


async def run(
    server: Address, token: str, sandbox: Sandbox, jobs: int | None, ray: str | None = None
) -> None:
    """Until it is cancelled, or refused. The arena may start later than its runner."""
    allow_many_files()
    with ExitStack() as stack:
        cores = stack.enter_context(ray_pool(ray, ())).size if ray else usable_cores()
        jobs = min(jobs or cores, cores) if ray else jobs or cores  # a job there holds a core
        cluster = Cluster(sandbox, jobs) if ray else None
        home = stack.enter_context(TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True))
        # So that not even a runner that is killed leaves anybody's code behind.
        stack.callback(ProcessGroup(last_act=shlex.join(["rm", "-rf", home])).kill)
        await dial(_Runner(sandbox, cluster, Path(home), jobs), server, token, inf, RUN)


async def keep_beside(server: Address, token: str, sandbox: Sandbox, jobs: int | None) -> None:
    """Keep one running as a child of this process."""
    options = sandbox.allowed, sandbox.limits.memory // MB, sandbox.image
    job = {"server": str(server), "token": token, "sandbox": options, "jobs": jobs}
    await keep_running("the runner", lambda: Child.start("arena.runner.running", job))


class _Runner:
    """What `dial` keeps connected."""

    def __init__(self, sandbox: Sandbox, cluster: Cluster | None, home: Path, jobs: int) -> None:
        self.welcome: Welcome | None = None
        self.over = asyncio.Event()
        self._sandbox, self._cluster, self._home, self._jobs = sandbox, cluster, home, jobs

    async def converse(self, stream: Stream) -> None:
        shift = Shift(self._sandbox, self._cluster, self._home)
        work = self._read(stream, shift), self._beat(shift), shift.outbox.write_to(stream)
        tasks = [asyncio.create_task(each) for each in work]
        try:
            await until_one_ends(tasks[0])  # the reader learns why a write has failed
        finally:
            abandon(*tasks)
            shift.close()

    async def close(self) -> None:
        """Each stream has cleared up after itself."""

    async def _beat(self, shift: Shift) -> None:
        while True:
            shift.outbox.put(pb.RunRequest(jobs=self._jobs).SerializeToString())
            await asyncio.sleep(BEAT)

    async def _read(self, stream: Stream, shift: Shift) -> None:
        while isinstance(data := await stream.read(), bytes):
            if (said := pb.RunResponse.FromString(data)).version_id:
                shift.take(said, data)
            elif (first := said.messages[0]).HasField("closing"):
                raise Closed(first.closing)
            else:
                self.welcome = first.welcome
                log.info("Connected, to play %s at once.", counted(self._jobs, "match"))


def _main() -> None:
    job = receive_job()
    sandbox = checked_sandbox(*job["sandbox"])
    with reporting(logging.ERROR, "runner:"):  # the arena logs all else
        asyncio.run(run(Address.parse(job["server"]), job["token"], sandbox, job["jobs"]))


if __name__ == "__main__":
    _main()
