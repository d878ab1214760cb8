"""Where a bot's code runs: on the event loop if it is `async` or never blocks, else on a thread."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from functools import partial
from inspect import iscoroutinefunction
from queue import SimpleQueue
from time import monotonic
from types import CoroutineType
from typing import TypeAlias

from arena.referee import messages as m
from arena.sdk.bot import has_chosen
from arena.sdk.seat import BotFactory, Heard, Seat

Work: TypeAlias = list[tuple[Seat, m.ToBot]]
Send: TypeAlias = Callable[[m.FromBot], None]

HOLD = 0.004
"""Seconds that the loop waits for a list's answers, and an answer for the rest of its list."""
STUCK = 5.0
"""Seconds in one call, its match over, after which the thread is given up for lost."""


def runner_for(factory: BotFactory, send: Send) -> "LoopRunner | ThreadRunner":
    """Each seat hears in order what is fed to it, and `send` is called on the event loop.

    `finish` waits until all has been heard, and `close` stops without waiting for the bot.
    """
    is_async = iscoroutinefunction(getattr(factory, "move", None))
    on_loop = is_async or has_chosen(factory, "never_blocks")
    return LoopRunner(send) if on_loop else ThreadRunner(send)


class LoopRunner:
    """Answers at once if it can. A seat that awaits gets a task, so matches wait side by side."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._queues: dict[Seat, deque[m.ToBot]] = {}
        self._tasks: dict[Seat, asyncio.Task[None]] = {}

    def feed(self, work: Work) -> None:
        for seat, message in work:
            if seat in self._queues:
                self._queues[seat].append(message)
            elif isinstance(heard := seat.hear(message), CoroutineType):
                self._queues[seat] = deque()
                self._tasks[seat] = asyncio.create_task(self._run(seat, heard))
            elif heard:
                self._send(heard)  # type: ignore[arg-type]

    async def finish(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks.values())

    def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def _run(self, seat: Seat, heard: Heard) -> None:
        queue = self._queues[seat]
        try:
            while True:
                if reply := await heard if isinstance(heard, Coroutine) else heard:
                    self._send(reply)
                if not queue:
                    return
                heard = seat.hear(queue.popleft())
        finally:
            del self._queues[seat], self._tasks[seat]


class ThreadRunner:
    """One thread for all matches, fed whole lists, so that a slow move never blocks the stream."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._loop = asyncio.get_running_loop()
        self._lists: SimpleQueue[tuple[Work, threading.Lock] | asyncio.Event | None] = SimpleQueue()
        self._rest: deque[tuple[Seat, m.ToBot]] = deque()  # of the list in hand
        self._replies: deque[m.FromBot] = deque()
        self._call: tuple[Seat, float] | None = None  # whom the thread is in, and since when
        self._heard: threading.Lock | None = None  # released at the end of that list
        self._flush_coming = False
        self._start_thread()

    def feed(self, work: Work) -> None:
        (heard := threading.Lock()).acquire()
        self._lists.put((work, heard))
        if call := self._call:
            self._watch(call, work)
        else:
            # Most bots answer at once, and waiting here is far cheaper than being woken.
            self._flush_coming = True
            heard.acquire(timeout=HOLD)
            self._flush()

    async def finish(self) -> None:
        self._lists.put(reached := asyncio.Event())
        await reached.wait()

    def close(self) -> None:
        self._lists.put(None)

    def _watch(self, call: tuple[Seat, float], work: Work) -> None:
        """A call that never returns costs its own match, but must not cost all later ones."""
        if any(seat is call[0] and type(said) is m.MatchEnd for seat, said in work):
            self._loop.call_later(call[1] + STUCK - monotonic(), self._replace_thread, call)

    def _replace_thread(self, call: tuple[Seat, float]) -> None:
        if self._call is call:
            self._call = None
            self._start_thread()

    def _start_thread(self) -> None:
        self._thread = threading.Thread(target=self._run, name="bot", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        me = threading.current_thread()
        while self._thread is me:
            if self._rest:
                self._hear(*self._rest.popleft())
                self._see_to_replies()
            elif self._heard:
                self._heard.release()
                self._heard = None
            elif (item := self._lists.get()) is None:
                return
            elif isinstance(item, asyncio.Event):
                self._on_loop(item.set)
            else:
                self._rest.extend(item[0])
                self._heard = item[1]

    def _see_to_replies(self) -> None:
        if self._replies and not self._flush_coming:
            self._flush_coming = True
            self._on_loop(partial(self._loop.call_later, HOLD if self._rest else 0, self._flush))

    def _hear(self, seat: Seat, message: m.ToBot) -> None:
        self._call = call = seat, monotonic()
        reply = seat.hear(message)
        if isinstance(reply, Coroutine):
            reply = asyncio.run_coroutine_threadsafe(reply, self._loop).result()
        if self._call is call:
            self._call = None
        if reply:
            self._replies.append(reply)

    def _on_loop(self, callback: Callable[[], object]) -> None:
        try:
            self._loop.call_soon_threadsafe(callback)
        except RuntimeError:
            self.close()  # the loop has gone, and the answer with it

    def _flush(self) -> None:
        self._flush_coming = False
        while self._replies:
            self._send(self._replies.popleft())
