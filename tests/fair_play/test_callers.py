"""One caller's load is its own affair."""

import asyncio
import threading

import pytest

from arena.protocol.errors import Reason
from arena.queries.reader import Caller, Role
from arena.server.rpc import fair_reads
from arena.storage.accounts.owners import Owner
from tests.rig import Peer
from tests.waiting import PATIENCE


def owner(id):
    owner = Owner(id, f"owner{id}", False)
    return Caller(Role.OWNER, "127.0.0.1", owner, member=owner)


async def test_one_callers_long_reads_leave_a_thread_for_everyone_else(rig):
    release, reads = threading.Event(), rig.arena.reads
    long = [
        asyncio.create_task(reads.run(owner(1), "read", lambda db: release.wait(PATIENCE)))
        for _ in range(45)
    ]
    await asyncio.sleep(0.05)
    assert await reads.run(owner(2), "read", lambda db: "answered") == "answered"
    assert not any(read.done() for read in long)
    release.set()
    assert all(await asyncio.gather(*long))


def test_a_caller_waits_until_it_has_earned_back_the_time_of_its_reads(play, monkeypatch):
    clock = iter(range(1000))
    monkeypatch.setattr(fair_reads, "thread_time", lambda: next(clock))

    @play()
    async def story(stage):
        began = stage.world.now
        await asyncio.gather(
            *(stage.world.arena.reads.run(owner(1), "read", id) for _ in range(10))
        )
        assert stage.world.now - began == pytest.approx(8 / fair_reads.SHARE, abs=2)


async def test_the_reason_for_a_refusal_arrives_whatever_the_bot_has_written(rig):
    async def refusal():
        peer = Peer(rig.new_channel(), "bot_wrong")

        async def flood():
            for _ in range(200):
                await peer.send(hello={})

        writing = asyncio.create_task(flood())
        closing = await peer.expect("closing")
        await asyncio.gather(writing, return_exceptions=True)
        return closing.reason

    assert await asyncio.gather(*(refusal() for _ in range(10))) == [Reason.BAD_TOKEN.value] * 10
