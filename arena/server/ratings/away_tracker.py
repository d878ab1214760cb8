"""Tells storage which bots have been online, so that it can mark those that are away."""

import asyncio
import time
from contextlib import suppress

from arena.protocol.network.rate_limits import DAY
from arena.server.core import Core
from arena.server.matches.participants import Player
from arena.server.tasks import steady_time, wait_until
from arena.storage.accounts import presence
from arena.storage.store import DiskError

_EVERY = 300.0
_LEAST_GAP = 0.05


class AwayTracker:
    def __init__(self, core: Core) -> None:
        self._store, self._lobby = core.store, core.lobby
        self._away_after = core.config.ratings.away_after_days * DAY
        self._every, self._opened = min(_EVERY, self._away_after / 4), steady_time()
        self._seen: set[int] = set()
        """The bots that have been online since the last record."""
        self._news = asyncio.Event()
        core.lobby.on_change.append(self._note)

    async def run(self) -> None:
        """Record who is here now and then, and at once when a bot that was away comes back."""
        while True:
            self._news.clear()
            await self.record()
            await asyncio.sleep(_LEAST_GAP)
            await wait_until(self._news, self._every)

    async def record(self) -> None:
        online = {player.version.bot_id for player in self._lobby.everyone_online()}
        seen, self._seen = self._seen | online, online
        # Nobody could be online while the arena was stopped, so they get time to come back.
        away_after = self._away_after if steady_time() - self._opened >= self._every else None
        with suppress(DiskError):  # `OpenMatches` reports it
            await self._store.write(presence.mark_seen, seen, time.time(), away_after)

    def _note(self, player: Player) -> None:
        bot = player.version.bot_id
        if player.transport and bot not in self._seen:
            self._seen.add(bot)
            if not presence.is_here(self._store.reader, bot):
                self._news.set()
