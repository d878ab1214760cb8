"""Long sums over the data, done in a child process. In a thread they would share the referee's GIL.

The child only reads. It answers in lines of JSON.
"""

import json
from collections.abc import AsyncGenerator, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from arena.competition.ratings.rater import Rater
from arena.processes.child import Child, receive_job
from arena.storage.matches import collusion
from arena.storage.ratings import rebuilds
from arena.storage.store import open_reader


async def answers(folder: Path, **job: object) -> AsyncGenerator[Any]:
    """What a child makes of a job. Closing the generator ends the child."""
    child = await Child.start(__name__, job | {"folder": str(folder)}, answers=True)
    try:
        while line := await child.answer():
            yield json.loads(line)
        if code := await child.wait():
            raise ChildProcessError(f"the process for {job} ended with exit code {code}")
    finally:
        await child.stop()


def _work(db: Database, job: dict[str, Any]) -> Iterator[object]:
    match job:
        case {"rebuild": rebuild, "system": system}:
            yield from rebuilds.steps(db, Rater(system), rebuilds.Rebuild(**rebuild))
        case {"collusion": pool}:
            yield asdict(collusion.collusion_report(db, pool))


def _main() -> None:
    job = receive_job()
    with open_reader(Path(job["folder"])) as db:
        for answer in _work(db, job):
            print(json.dumps(answer))


if __name__ == "__main__":
    _main()
