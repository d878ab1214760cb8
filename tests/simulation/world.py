"""A real arena, called through its services, and the truth about the bots that play in it."""

import asyncio
import json
import random
import sqlite3
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from google.protobuf.message_factory import GetMessageClass

from arena.protocol.errors import Refusal
from arena.protocol.network.channels import bearer
from arena.protocol.network.streams import Stream
from arena.queries.reader import identify
from arena.referee.messages import MatchEnd
from arena.server.app import Arena
from arena.server.rpc.submitting import submit
from arena.server.serving import SERVICES
from arena.settings.config import Config
from arena.storage import audit_log
from arena.storage.accounts import registry, staff
from arena.storage.accounts.uploads import Upload
from arena.storage.store import DATABASE, Store
from arena.v1.accounts_pb2 import SubmitRequest
from tests.simulation.programs import Deed, Program

POOL = "ladder"
_IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None
_METHODS = {m.name: (service, m) for service in SERVICES for m in service.descriptor.methods}
_LASTING = {"Challenge", "Run"}
"""These log nothing, and others' calls come and go while they last."""


@dataclass
class _OneCall:
    data: bytes
    """The request, and then the reply."""

    async def read(self) -> bytes:
        return self.data

    async def write(self, data: bytes, /) -> None:
        self.data = data


class _Context:
    """What the gate asks of gRPC. It takes the place of a failed call too."""

    def __init__(self, token: str, stream: Stream) -> None:
        self.read, self.write = stream.read, stream.write
        self.invocation_metadata = lambda: bearer(token)
        self.peer = lambda: "ipv4:127.0.0.1:1"
        self._status: dict[str, Any] = {}
        for part in ("code", "details", "trailing_metadata"):
            setattr(self, f"set_{part}", partial(self._status.__setitem__, part))
            setattr(self, part, partial(self._status.get, part))

    @property
    def refusal(self) -> Refusal | None:
        return Refusal.from_rpc(self, "the simulation") if self._status else None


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
    mates_since: dict[frozenset[str], float] = field(default_factory=dict)
    """When two bots came to have one owner."""
    tokens: dict[str, str] = field(default_factory=lambda: {"": _ADMIN_TOKEN})
    """By holder. The organiser has no name."""
    actors: dict[int, str] = field(default_factory=dict)
    """By id: whose call each act of the log came from."""
    deeds: defaultdict[tuple[str, str], list[tuple[Deed, float]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By match and bot: what it did wrong there, and when."""
    announced: dict[str, MatchEnd] = field(default_factory=dict)
    offered_at: dict[str, float] = field(default_factory=dict)
    """By match."""
    starts: int = 0

    @property
    def now(self) -> float:
        return asyncio.get_running_loop().time()

    async def call(self, rpc: str, who: str = "", /, **fields: object) -> Any:
        """A call with a named holder's token, or else the organiser's. A refusal is raised."""
        method = _METHODS[rpc][1]
        stream = _OneCall(GetMessageClass(method.input_type)(**fields).SerializeToString())
        await self.serve(rpc, who, stream)
        return GetMessageClass(method.output_type).FromString(stream.data)

    async def serve(self, rpc: str, who: str, stream: Stream) -> None:
        """Through the gate, in a task of its own, as gRPC would."""
        kind, method = _METHODS[rpc]
        service, context = kind(self.arena), _Context(self.tokens[who], stream)
        await asyncio.create_task(service._serve(method, service._answerer(method), None, context))
        if context.refusal:
            raise context.refusal
        if rpc not in _LASTING:
            self._note_acts(who)

    def _note_acts(self, who: str) -> None:
        """What the log should say of those that are new."""
        is_owner = self.tokens[who].startswith("owner_")
        sql = "select id from acts where id > ?"
        for (id,) in self.arena.store.reader.execute(sql, [len(self.actors)]):
            self.actors[id] = f"owner {who}" if is_owner else who

    async def submit(
        self, bot: str, owner: str = "", kind: Callable[..., Program] = Program
    ) -> Program:
        """Enter a bot or its next version. It is offline until it is told to `connect`."""
        self.owners.setdefault(bot, owner or bot)
        if (member := owner or self.owners[bot]) not in self.tokens:
            self.tokens[member] = (await self.call("Register", owner=member)).token
        reader = self.arena.store.reader
        if getattr(kind, "is_uploaded", False):
            caller = identify(reader, self.tokens[member], "", False)
            asked, upload = SubmitRequest(pool=POOL, bot=bot), Upload("bot.py", b"pass")
            (context := copy_context()).run(audit_log.actor.set, caller.in_log)
            adding = submit(self.arena, caller, asked, lambda: upload)
            number = (await asyncio.create_task(adding, context=context)).version
            self._note_acts(member)
        else:
            number = (await self.call("Submit", member, pool=POOL, bot=bot)).version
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


def _empty_database() -> tuple[bytes, str]:
    with TemporaryDirectory() as folder:
        with closing(Store(Path(folder))) as store:
            token = staff.replace_admin_token(store._db)
        return Path(folder, DATABASE).read_bytes(), token


_EMPTY_DATABASE, _ADMIN_TOKEN = _empty_database()
"""Made before any run, since making them draws on the chance that a run's seed fixes."""
