"""Carries out the rebuilds that storage has been asked for, while play goes on."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import asdict

from arena.server.core import Core
from arena.server.ratings import background_job
from arena.server.tasks import log, wait_until
from arena.storage.ratings import rebuilds
from arena.storage.ratings.rating_log import Change
from arena.storage.ratings.rebuilds import Rebuild

_LOOK_EVERY = 1.0
_RETRY = 10.0
_WATCH_EVERY = 0.05


class Rebuilder:
    """What is wanted, and how far it has got, is all in the database. This keeps no state."""

    def __init__(self, core: Core, on_swap: Callable[[], None]) -> None:
        self._store, self._rater, self._on_swap = core.store, core.rater, on_swap
        self._wanted = asyncio.Event()

    async def run(self) -> None:
        """Rebuild whatever is asked for, for ever."""
        while True:
            self._wanted.clear()
            try:
                await self.catch_up()
            except Exception as error:
                log.error("a rebuild of ratings stopped (%s); it goes on in %g s", error, _RETRY)
                await asyncio.sleep(_RETRY)
            await wait_until(self._wanted, _LOOK_EVERY)

    async def done(self, pool: str) -> None:
        """Wait until `run` has swapped in every rebuild of the pool."""
        self._wanted.set()
        while rebuilds.is_pending(self._store.reader, pool):  # noqa: ASYNC110
            await asyncio.sleep(_WATCH_EVERY)

    async def catch_up(self) -> None:
        """Finish the rebuilds that are pending, and delete what they replace."""
        store = self._store
        while (pending := rebuilds.pending(store.reader)) or rebuilds.has_stale(store.reader):
            if not pending:
                await store.write(rebuilds.sweep)
            elif await store.write(rebuilds.swap, self._rater, pending[0]):
                log.info("The ratings of %s have been rebuilt", pending[0].pool)
                self._on_swap()
            else:
                await self._fold_in_child(pending[0])

    async def _fold_in_child(self, rebuild: Rebuild) -> None:
        store, job = self._store, {"rebuild": asdict(rebuild), "system": self._rater.system}
        async with aclosing(background_job.answers(store.folder, **job)) as steps:
            async for through, rows in steps:
                changes = [Change(*row) for row in rows]
                if not await store.write(rebuilds.advance, rebuild.edition, through, changes):
                    return
