"""One end of a stream of lists. The arena and the SDK both use it, whichever of them called."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")

_QUIET = 0.25
_LONGEST_LINGER = 2.0


class Stream(Protocol):
    """A gRPC call or a servicer's context, carrying serialised messages.

    Cancelling a pending read or write cancels the whole call, so each has one task to itself.
    """

    def read(self) -> Awaitable[Any]:
        """The next message as bytes, or `grpc.aio.EOF`."""

    def write(self, message: bytes, /) -> Awaitable[None]: ...


class Outbox(Generic[T]):
    """Whatever is ready when the writer is free goes out together."""

    def __init__(self, pack: Callable[[list[T]], Iterable[bytes]]) -> None:
        self.waiting: list[T] = []
        self._pack = pack
        self._due = asyncio.Event()
        self._hold: asyncio.TimerHandle | None = None
        self._closed = False

    def put(self, message: T) -> None:
        if not self.waiting and not self._hold:
            self._due.set()
        self.waiting.append(message)

    def hold(self, seconds: float) -> None:
        """From `pack`: write no further list until `release`, or for this long at most."""
        self._hold = asyncio.get_running_loop().call_later(seconds, self.release)

    def release(self) -> None:
        if self._hold:
            self._hold.cancel()
            self._hold = None
            if self.waiting:
                self._due.set()

    def close(self) -> None:
        """Have `write_to` return once what is waiting has been written."""
        self._closed = True
        self._due.set()

    async def write_to(self, stream: Stream) -> None:
        """Be the stream's one writer."""
        while self.waiting or not self._closed:
            if not self._closed:
                await self._due.wait()
                self._due.clear()
            batch, self.waiting = self.waiting, []
            for data in self._pack(batch):
                await stream.write(data)


async def discard(stream: Stream, heard: asyncio.Event) -> None:
    """Read and drop whatever comes, and set `heard` each time."""
    while isinstance(await stream.read(), bytes):
        heard.set()


async def linger(reader: "asyncio.Future[Any]", heard: asyncio.Event) -> None:
    """Wait a moment for a peer to stop writing, or gRPC may hide the last words from it."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_LONGEST_LINGER):
            while not reader.done():
                heard.clear()
                await asyncio.wait([reader], timeout=_QUIET)
                if not heard.is_set():
                    return


async def until_one_ends(*tasks: "asyncio.Future[Any]") -> None:
    """Wait for the first task to end and raise its error, if any. The others run on."""
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in done:
        task.result()


def abandon(*tasks: "asyncio.Future[Any]") -> None:
    """Cancel tasks whose errors no longer matter."""
    for task in tasks:
        task.cancel()
        task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
