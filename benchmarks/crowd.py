"""The bots of `soak`: thousands of SDK sessions in one child process."""

import asyncio
import gc
import logging
from math import inf

from arena.processes.child import allow_many_files, receive_job
from arena.protocol.network.web import server_address
from arena.sdk import Bot, Turn
from arena.sdk.session import Session
from arena.sdk.transport.dial import dial

JOINS_A_SECOND = 200


async def _be_the_crowd(servers: list[str], tokens: list[str], think: float) -> None:
    class Thinker(Bot):
        async def move(self, turn: Turn) -> str:
            await asyncio.sleep(think)
            return min(turn.playable, key=turn.cost, default=turn.legal[0])

    async with asyncio.TaskGroup() as bots:
        for server, token in zip(servers, tokens, strict=True):
            bots.create_task(dial(Session(Thinker), server_address(server), token, inf))
            await asyncio.sleep(1 / JOINS_A_SECOND)


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR)
    allow_many_files()
    # Real bots do not share a heap. One sweep of this one would make a thousand of them late.
    gc.disable()
    asyncio.run(_be_the_crowd(**receive_job()))
