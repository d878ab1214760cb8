import asyncio
import json

import pytest

from arena.sdk import Bot
from arena.storage import tournaments
from arena.v1 import tournaments_pb2 as pb
from arena.v1.tournaments_pb2_grpc import TournamentServiceStub
from tests.waiting import soon

QUICK = {"game": "handmaiden", "seats": 2, "deals": 1, "move_time": 60, "absent_wait": 600}


class Office:
    """An organiser at a rig's `TournamentService`, with one tournament, named Cup."""

    def __init__(self, rig, token):
        self.rig, self.token = rig, token
        self.stub = TournamentServiceStub(rig.channel)

    async def call(self, rpc, token=..., **fields):
        token = self.token if token is ... else token
        kind = getattr(pb, f"{rpc}Request")
        if "tournament" in kind.DESCRIPTOR.fields_by_name:
            fields.setdefault("tournament", "Cup")
        return await self.rig.call(getattr(self.stub, rpc), kind(**fields), token)

    async def create(self, entrants, sources=None, or_continue=False, **settings):
        usual = {"name": "Cup", "format": "round-robin", "entrants": list(entrants)}
        settings_json = json.dumps(usual | QUICK | settings)
        request = {"settings_json": settings_json, "sources": sources, "or_continue": or_continue}
        return (await self.call("CreateTournament", **request)).tournament

    async def steer(self, order, **fields):
        return (await self.call("SteerTournament", steer=f"STEER_{order}", **fields)).tournament

    async def bots(self, names, *more, **entry):
        return [await self.rig.bot(name, *more, **entry) for name in names]

    def summary(self, name="Cup"):
        return tournaments.find(self.rig.arena.store.reader, name, as_organiser=True)

    def contest(self):
        return self.rig.arena.tournaments.runners[self.summary().id]

    async def end(self, name="Cup"):
        """Wait for the end, check that each match counts once, and return the whole tournament."""
        await soon(lambda: self.summary(name).state.ended)
        whole = await self.call("GetTournament", tournament=name, with_fixtures=True)
        stored = [m.id for m in self.rig.matches() if m.tournament == name and not m.void_reason]
        assert sorted(stored) == sorted(f.match_id for f in whole.fixtures if f.match_id)
        assert not any(fixture.due for fixture in whole.fixtures)
        return whole

    async def rows(self):
        return {row.bot: row for row in (await self.end()).standings}


class Gate:
    """Its `bot` makes no move until it is opened."""

    def __init__(self):
        self.opened = opened = asyncio.Event()
        self.reached = reached = asyncio.Event()

        class Waiting(Bot):
            async def move(self, turn):
                reached.set()
                await opened.wait()
                return turn.legal[0]

        self.bot = Waiting


@pytest.fixture
def gate():
    yield (gate := Gate())
    gate.opened.set()  # or the closing of its bots would wait for their moves


@pytest.fixture
def open_office(open_rig):
    async def open_office(toml="", **where):
        rig = await open_rig(toml, **where)
        rig.arena.ladder.paused = True
        return Office(rig, await rig.admin_token())

    return open_office


@pytest.fixture
async def office(open_office):
    return await open_office()
