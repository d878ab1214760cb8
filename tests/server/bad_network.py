"""A TCP proxy on loopback that delays, stalls and cuts."""

import asyncio
from contextlib import suppress

from arena.protocol.network.channels import Address


class BadNetwork:
    def __init__(self, port, round_trip):
        self._port, self._delay = port, round_trip / 2
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._refusing = False
        self._links = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._link, "127.0.0.1", 0)
        self.address = Address("127.0.0.1", self._server.sockets[0].getsockname()[1], tls=False)
        return self

    async def __aexit__(self, *error):
        self._server.close()
        for link in self._links:
            link.cancel()
        await asyncio.gather(*self._links, return_exceptions=True)

    async def cut(self, seconds):
        """Reset every connection, and each new one for a while."""
        self._refusing = True
        for link in self._links:
            link.cancel()
        await asyncio.sleep(seconds)
        self._refusing = False

    async def black_out(self, seconds):
        """Pass nothing on for a while, not even a close."""
        self._flowing.clear()
        await asyncio.sleep(seconds)
        self._flowing.set()

    async def _link(self, from_bot, to_bot):
        self._links.add(link := asyncio.current_task())
        writers = [to_bot]
        try:
            with suppress(OSError, asyncio.CancelledError):
                await self._flowing.wait()
                if not self._refusing:
                    from_arena, to_arena = await asyncio.open_connection("127.0.0.1", self._port)
                    writers.append(to_arena)
                    await asyncio.gather(
                        self._carry(from_bot, to_arena), self._carry(from_arena, to_bot)
                    )
        finally:
            self._links.remove(link)
            for writer in writers:
                writer.transport.abort()

    async def _carry(self, reader, writer):
        clock, in_flight = asyncio.get_running_loop().time, asyncio.Queue()

        async def take():
            with suppress(OSError):
                while data := await reader.read(1 << 16):
                    in_flight.put_nowait((clock() + self._delay, data))
            in_flight.put_nowait((clock() + self._delay, b""))

        taking = asyncio.create_task(take())
        try:
            while True:
                due, data = await in_flight.get()
                await asyncio.sleep(due - clock())
                await self._flowing.wait()
                if not data:
                    return writer.close()
                writer.write(data)
        finally:
            taking.cancel()
