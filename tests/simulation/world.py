"""A real arena, called through its services, and the truth about the bots that play in it."""

import asyncio
import json
import random
import sqlite3
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from google.protobuf.message_factory import GetMessageClass

from arena.queries.reader import Caller, Role
from arena.referee.messages import MatchEnd
from arena.server.app import Arena
from arena.server.rpc.submitting import submit
from arena.server.serving import SERVICES
from arena.settings.config import Config
from arena.storage.accounts import registry
from arena.storage.accounts.uploads import Upload
from arena.storage.store import DATABASE, Store
from arena.v1.accounts_pb2 import SubmitRequest
from tests.simulation.programs import Deed, Program

POOL = "ladder"
_IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None
_METHODS = {m.name: (service, m) for service in SERVICES for m in service.descriptor.methods}


@dataclass
class World:
    rng: random.Random
    folder: Path
    settings: dict[str, Any]
    """As in `arena.toml`. They are read at each start."""
    arena: Arena = field(init=False)
    programs: dict[tuple[str, int], Program] = field(default_factory=dict)
    """By bot and version."""
    owners: dict[str, str] = field(default_factory=dict)
    """By bot."""
    deeds: defaultdict[tuple[str, str], list[tuple[Deed, float]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By match and bot: what it did wrong there, and when."""
    announced: dict[str, MatchEnd] = field(default_factory=dict)
    starts: int = 0

    @property
    def now(self) -> float:
        return asyncio.get_running_loop().time()

    async def call(self, rpc: str, owner: str | None = None, /, **fields: object) -> Any:
        """A call by an owner, or else by the organiser. A refusal is raised."""
        service, method = _METHODS[rpc]
        found = registry.find_owner(self.arena.store.reader, owner) if owner else None
        caller = Caller(Role.OWNER if owner else Role.ADMIN, "127.0.0.1", found, member=found)
        request = GetMessageClass(method.input_type)(**fields)
        return await service(self.arena)._answerer(method)(request, caller)

    async def submit(
        self, bot: str, owner: str = "", kind: Callable[..., Program] = Program
    ) -> Program:
        """Enter a bot or its next version. It is offline until it is told to `connect`."""
        owner = self.owners.setdefault(bot, owner or bot)
        if not registry.find_owner(self.arena.store.reader, owner):
            await self.call("Register", owner=owner)
        reader = self.arena.store.reader
        if getattr(kind, "is_uploaded", False):
            found = registry.find_owner(reader, owner)
            assert found
            asked, upload = SubmitRequest(pool=POOL, bot=bot), Upload("bot.py", b"pass")
            number = (
                await submit(
                    self.arena, Caller(Role.OWNER, "", found, member=found), asked, lambda: upload
                )
            ).version
        else:
            number = (await self.call("Submit", owner, pool=POOL, bot=bot)).version
        current = registry.find_bot(reader, POOL, bot)
        assert current
        version = registry.numbered_version(reader, current, number)
        program = self.programs[bot, number] = kind(self, bot, version.id)
        return program

    async def tournament(self, name: str, **settings: object) -> None:
        text = json.dumps({"name": name, "game": "handmaiden", "pool": POOL} | settings)
        await self.call("CreateTournament", settings_json=text)

    async def start(self) -> None:
        store = Store(self.folder)
        try:
            self.arena = Arena(Config.model_validate(self.settings), store)
        except BaseException:
            store.close()
            raise
        self.starts += 1
        await self.arena.start()

    async def stop(self, crash: bool = False) -> None:
        """After a crash, the next start sees only what had been committed."""
        if crash:
            self.folder = self.folder.with_name(f"after-{self.starts}")
            self.folder.mkdir()
            with closing(sqlite3.connect(self.folder / DATABASE)) as copy:
                self.arena.store.reader.conn.backup(copy)
            for program in self.programs.values():
                program.lose_arena()
        await self.arena.stop()
        await asyncio.sleep(1)  # for the calls that were under way
        await self.arena.tasks.cancel()
        self.arena.store.close()


@asynccontextmanager
async def opened(rng: random.Random, settings: dict[str, Any]) -> AsyncIterator[World]:
    with TemporaryDirectory(dir=_IN_MEMORY) as home:
        world = World(rng, Path(home, "data"), settings)
        world.folder.mkdir()
        (world.folder / DATABASE).write_bytes(_EMPTY_DATABASE)
        await world.start()
        try:
            yield world
        finally:
            await world.stop()


def _empty_database() -> bytes:
    with TemporaryDirectory() as folder:
        Store(Path(folder)).close()
        return Path(folder, DATABASE).read_bytes()


_EMPTY_DATABASE = _empty_database()
"""Made before any run, since making it draws on the chance that a run's seed fixes."""
