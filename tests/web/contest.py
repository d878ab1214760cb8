"""An arena on a thread of its own, so that a test with no event loop can play matches in it."""

import asyncio
import threading
from dataclasses import replace

import httpx

from arena.files.toml import read_settings
from arena.queries.cache import TtlCache
from arena.server.serving import running
from arena.settings.config import Config
from arena.storage.accounts.owners import add_owner
from arena.storage.accounts.registry import BotKind
from arena.storage.matches.match_log import Purpose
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
        self.backend = Backend(config, folder, arena.local_address, arena.site_key, arena.address)
        self.app = arena_app(self.backend)
        self.url = serve(self.app)
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)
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
            await soon(lambda: player.transport)
            return player

        return [self.do(enter(name)) for name in names]

    def open(self, *participants, rated=True, setup=None, **terms):
        """Begin a match, and return its table."""

        async def begin():
            booking = self.rig.booking(*participants, rated=rated, **terms)
            if setup:
                booking = replace(booking, terms=replace(booking.terms, setup=setup))
            purpose = Purpose.TOURNAMENT if booking.tournament else booking.purpose
            table = self.arena.open_matches.open(replace(booking, purpose=purpose))
            await soon(lambda: table.match.deal)
            return table

        return self.do(begin())

    def play(self, *participants, **terms):
        """Play a match to its end, and return its record."""
        return self.do(self.open(*participants, **terms).result())

    def rest(self):
        """Forget what the site shares among visitors for a moment, as if that moment had passed."""
        self.backend.recent = TtlCache(1.0)
        self.backend.replies = TtlCache(0.5)


class Gated(First):
    """Makes `allowed` moves in all, and then waits until the test allows more."""

    allowed = 0

    async def move(self, turn):
        await soon(lambda: type(self).allowed > 0)
        type(self).allowed -= 1
        return await super().move(turn)


def gated(allowed):
    return type("OwnGate", (Gated,), {"allowed": allowed})


class Cheap(First):
    """Sheds its cheapest card, which keeps a deal short."""

    async def move(self, turn):
        return min(turn.playable, key=turn.cost, default=turn.legal[0])


class Broken(First):
    async def move(self, turn):
        raise ValueError("oops")
