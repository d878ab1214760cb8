"""An arena on a thread of its own, so that a test with no event loop can play matches in it."""

import asyncio
import threading
from dataclasses import replace

import httpx

from arena.files.settings import read_settings
from arena.server.config import Config
from arena.server.serving import running
from arena.storage.accounts import BotKind, add_owner
from arena.storage.matches import Purpose
from arena.web.backend import Backend
from arena.web.routes import arena_app
from tests.rig import First, Rig
from tests.waiting import PATIENCE, soon


class Contest:
    """Its ladder is paused, its site is at `url`, and `http` asks that site."""

    def __init__(self, folder, toml, serve):
        self.folder = folder
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        config = read_settings(toml, "arena.toml", Config)
        listening = config.server.model_copy(update={"port": 0})
        self.rig = Rig()
        self.do(self.rig.open(running(folder, config.model_copy(update={"server": listening}))))
        self.arena = arena = self.rig.arena
        arena.ladder.paused = True
        self.backend = Backend(config, folder, arena.local_address, arena.site_key)
        self.app = arena_app(self.backend)
        self.url = serve(self.app)
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False, verify=False)
        self.admin_token = self.do(self.rig.admin_token())

    def close(self):
        self.http.close()
        self.backend.close()
        self.do(self.rig.close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def do(self, work):
        """Run a coroutine in the arena."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(PATIENCE)

    def get(self, path, token=None, **query):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return self.http.get(path, params=query or None, headers=headers)

    def owner(self, name):
        """A new owner's token."""
        return self.do(self.arena.store.write(add_owner, name))

    def bots(self, *names, **more):
        return [self.do(self.rig.bot(name, **more)) for name in names]

    def house(self, *names, bot=First, pool="handmaiden", matches_at_once=16):
        async def enter(name):
            player, token = await self.arena.enter_own(pool, name, BotKind.HOUSE, name)
            self.rig.dial(token, bot, matches_at_once)
            await soon(lambda: player.line)
            return player

        return [self.do(enter(name)) for name in names]

    def open(self, *sitters, rated=True, **terms):
        """Begin a ladder-like match, and return its table."""

        async def begin():
            booking = self.rig.booking(*sitters, rated=rated, **terms)
            purpose = Purpose.TOURNAMENT if booking.tournament else booking.purpose
            table = self.arena.hall.open(replace(booking, purpose=purpose))
            await soon(lambda: table.match.deal)
            return table

        return self.do(begin())

    def play(self, *sitters, **terms):
        """Play a match to its end, and return its record."""
        return self.do(self.open(*sitters, **terms).result())
