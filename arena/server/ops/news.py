"""Sends news to the organiser's chat or mail, each item at most once.

A child process sends it, because a thread that hangs on a dead service could not be stopped.
"""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import TYPE_CHECKING

from arena.processes.child import Child, receive_job
from arena.queries.news import as_text, untold
from arena.queries.reader import Reader
from arena.server.core import Core
from arena.server.tasks import log
from arena.storage import audit_log
from arena.storage.schedule import is_told, mark_told
from engine import InputError

if TYPE_CHECKING:
    from apprise import Apprise

SENDING_TIME = 120.0
_TICK = 5.0
_RUNNERS_EVERY = 600
"""Seconds. A runner that keeps dropping out is reported no more often."""


class News:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._urls = [url.get_secret_value() for url in core.config.news.urls]
        self._added: dict[str, str] = {}

    def check(self) -> None:
        for number, url in enumerate(self._urls, 1):
            if not _service(url):
                raise InputError(
                    f"news.urls #{number} is not an address that Apprise can send to; see"
                    " https://appriseit.com/services/ for the form that each service takes"
                )

    def add(self, key: str, text: str) -> None:
        """Have an item sent that cannot be read from the stored data."""
        if self._urls and not is_told(self._core.store.reader, key):
            self._added[key] = text

    def runner_lost(self, left: int) -> None:
        """Its name is left out, since it may be a person's."""
        rest = f"Runners left: {left}." if left else "No upload plays until one is back."
        key = f"runner {self._core.clock() // _RUNNERS_EVERY} {bool(left)}"
        self.add(key, f"The arena has lost a runner. {rest}")

    async def keep(self) -> None:
        while self._urls:
            await asyncio.sleep(_TICK)
            try:
                await self.send_untold()
            except Exception:
                log.exception("the news is held up")

    async def send_untold(self) -> list[asyncio.Task[None]]:
        """Returns the sendings, one for each service, so that none waits for another."""
        core, now = self._core, self._core.clock()
        items = await core.store.read(lambda db: dict(untold(Reader(db, core.config), now)))
        if not (items := items | self._added):
            return []
        await core.store.write(mark_told, items)
        self._added = {key: text for key, text in self._added.items() if key not in items}
        texts = [*items.values()]
        return [core.tasks.start(self._send(n, u, texts)) for n, u in enumerate(self._urls, 1)]

    async def _send(self, number: int, url: str, texts: Sequence[str]) -> None:
        job = {"url": url, "title": as_text(self._core.config.name), "texts": texts}
        child, sent = await Child.start(__name__, job, answers=True), list[bool]()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(SENDING_TIME):
                    while len(sent) < len(texts):
                        sent.append((await child.answer()).strip() == b"True")
        finally:
            await child.stop()
            for text in (text for text, taken in zip_longest(texts, sent) if not taken):
                log.warning("news.urls #%d did not take this news: %r", number, text)
                failure = "news failed", f"news.urls #{number}", text.splitlines()[0]
                await self._core.store.write(audit_log.remark, *failure)


def _service(url: str) -> "Apprise":
    """It is false if the URL is not understood."""
    try:
        from apprise import Apprise
    except ImportError:
        why = "news needs Apprise, which is not installed; run: pip install apprise"
        raise InputError(why) from None
    logging.getLogger("apprise").disabled = True  # it quotes URLs, which are secrets
    return Apprise(url)


if __name__ == "__main__":
    job = receive_job()
    logging.disable()
    service = _service(job["url"])
    for text in job["texts"]:
        print(bool(service.notify(text, job["title"], body_format="text")))
