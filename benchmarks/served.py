"""A real `arena serve`, for the benchmarks that measure it from outside."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlite_utils import Database

from arena.competition.ratings.rater import Rater
from arena.protocol.network.channels import Address
from arena.queries.matches import oldest_first
from arena.queries.reader import ORGANISER, Reader
from arena.referee.results import MatchRecord
from arena.settings.config import CONFIG_FILE, Config
from arena.storage.accounts import owners, registry
from arena.storage.store import Store

ARENA = (sys.executable, "-m", "arena.cli")
PATIENCE = 120


@dataclass
class Served:
    process: Process
    address: Address
    site: str

    @classmethod
    async def start(
        cls, folder: Path, port: int = 0, flags: Sequence[str] = ("--no-house-bots",)
    ) -> "Served":
        """Return once it listens. Its log goes to `serve.log` in the folder."""
        places = ("--data", folder, "--port", str(port), "--http-port", "0")
        with (folder / "serve.log").open("ab") as log:
            process = await asyncio.create_subprocess_exec(
                *ARENA, "serve", *places, *flags, stdin=DEVNULL, stdout=PIPE, stderr=log
            )
        assert process.stdout
        site = ""
        async for line in process.stdout:
            last_word = line.decode().split()[-1]
            if line.startswith(b"The site"):
                site = last_word.rstrip("/")
            elif line.startswith(b"Bots connect"):
                return cls(process, Address.parse(last_word), site)
        raise RuntimeError(f"it did not start: {(folder / 'serve.log').read_text()[-2000:]}")

    async def kill(self) -> None:
        with suppress(ProcessLookupError):
            self.process.kill()
        await self.process.wait()


async def enter_bots(folder: Path, settings: str, pool: str, count: int) -> list[str]:
    """Make a data folder where `bot-1`, `bot-2`… are past their trials. Returns their tokens."""

    def enter(db: Database, name: str) -> str:
        owners.add_owner(db, name)
        owner = owners.find_owner(db, name)
        assert owner
        version, token = registry.submit(db, Rater(), owner.id, pool, name)
        registry.pass_trial(db, Rater(), version.id)
        return token

    (folder / CONFIG_FILE).write_text(settings)
    with closing(Store(folder)) as store:
        return await store.write(lambda db: [enter(db, f"bot-{n + 1}") for n in range(count)])


async def command(*words: object) -> None:
    """Run `arena WORDS`, which must succeed."""
    process = await asyncio.create_subprocess_exec(*ARENA, *map(str, words), stdout=DEVNULL)
    if await process.wait():
        raise RuntimeError(f"arena {words[0]} failed")


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(PATIENCE):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


def every_match(db: Database) -> Iterator[MatchRecord]:
    """Oldest first, private ones too."""
    return oldest_first(Reader(db, Config(), ORGANISER))
