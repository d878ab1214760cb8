"""The parts of a running arena, put together."""

import time
from collections.abc import Callable
from urllib.parse import urlsplit

from arena.processes.pulse import Pulse
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import Address, host_port
from arena.queries.cache import TtlCache
from arena.server.core import Core
from arena.server.matches.endpoint_dialer import EndpointDialer
from arena.server.matches.open_matches import STOPPING
from arena.server.matches.participants import Player
from arena.server.matches.scheduler import Scheduler
from arena.server.ops.news import News
from arena.server.ops.schedule import Schedule
from arena.server.ratings.away_tracker import AwayTracker
from arena.server.ratings.rebuilder import Rebuilder
from arena.server.rpc.fair_reads import FairReads
from arena.server.rpc.quotas import Quotas
from arena.server.rpc.staff_calls import StaffCalls
from arena.server.sources.guests import Guests
from arena.server.sources.ladder import Ladder
from arena.server.sources.trials import Trials
from arena.server.tasks import log
from arena.server.tournaments.commands import TournamentCommands
from arena.server.uploads.fleet import Fleet
from arena.settings.config import Config
from arena.storage import backups
from arena.storage.accounts import registry, staff
from arena.storage.accounts.owners import new_token
from arena.storage.accounts.registry import BotKind
from arena.storage.matches import pool_terms
from arena.storage.ratings import rebuilds
from arena.storage.store import Store

CHEAP_LEADERBOARD = 0.05
LEADERBOARD_KEPT_FOR = 20
"""A list that takes more seconds than the first is kept this many times as long as it took."""


class Arena(Core):
    """What the services work on. `serving.running` makes one."""

    address: Address
    """Where it listens."""
    local_address: Address
    """Where its own children reach it: on loopback, without TLS."""
    runner_key = ""
    """The token of the runner beside it, if it has one. It is never stored."""

    def __init__(
        self,
        config: Config,
        store: Store,
        hosted_only: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        for pool in () if hosted_only else config.all_pools.values():
            pool_terms.check_unchanged(store.reader, pool.name, pool.terms)
        config.keep_rules(store.folder)
        super().__init__(config, store, hosted_only, clock)
        self.quotas = Quotas(config.limits)
        self.staff_calls = StaffCalls()
        self.reads = FairReads(store)
        self.ladder = Ladder(self)
        self.scheduler = Scheduler(self, self.ladder)
        self.leaderboards = TtlCache(0, LEADERBOARD_KEPT_FOR, CHEAP_LEADERBOARD)
        self.rebuilder = Rebuilder(self, self.ratings_replaced)
        self.away_tracker = AwayTracker(self)
        self.trials = Trials(self, self.scheduler)
        self.dialer = EndpointDialer(self)
        self.news = News(self)
        self.fleet = Fleet(self, on_loss=self.news.runner_lost)
        self.site_pulse = Pulse()
        self.open_matches.relays += self.site_pulse, self.dialer.webhooks.pulse
        self.guests = Guests(self, self.scheduler)
        self.site_key, _ = new_token("site")
        """The site's token, which also lets it name a visitor's address. It is never stored."""
        self.tournaments = TournamentCommands(self, self.scheduler)
        self.schedule = Schedule(self, self.tournaments, self.news)

    @property
    def takes_uploads(self) -> bool:
        return bool(self.runner_key) or staff.has_any(self.store.reader, staff.StaffRole.RUNNER)

    def site_is_at(self, url: str) -> None:
        """Have links to replays lead there, unless the settings name another address."""
        server = self.config.server
        if (public := server.public_address) and public.startswith(("http://", "https://")):
            url = public
        elif public:
            host, parts = Address.parse(public).host, urlsplit(url)
            url = parts._replace(netloc=host_port(host, parts.port or 0)).geturl()
        server = server.model_copy(update={"site_url": server.site_url or url})
        self.config = self.config.model_copy(update={"server": server})
        self.lobby.replays_url = server.replay_url("")

    async def start(self) -> None:
        """Get ready for the first caller."""
        await self.store.write(rebuilds.use_system, self.rater.system)
        self.tasks.start(self.rebuilder.run())
        self.tasks.start(self.away_tracker.run())
        self.tasks.start(self.open_matches.keep_time())
        self.tasks.start(self.scheduler.run())
        self.dialer.start()
        self.fleet.start()
        await self.tournaments.open()
        if not self.hosted_only:
            if undone := await self.store.write(backups.note_restore):
                log.warning("%s", undone)
            self.news.check()
            await self.schedule.open()
            self.tasks.start(self.schedule.keep())
            self.tasks.start(self.news.keep())

    async def stop(self) -> None:
        """Void the open matches, store all that is over, and tell the bots to come back."""
        await self.open_matches.close()
        await self.tasks.cancel()
        await self.dialer.webhooks.stop()
        await self.away_tracker.record()
        for player in self.lobby.everyone_online():
            self.lobby.dismiss(player, Refusal(Reason.UNAVAILABLE, STOPPING))

    def ratings_replaced(self) -> None:
        """Drop what is held in memory, after a rebuild or the close of a season."""
        self.lobby.refresh_ratings()
        self.leaderboards = TtlCache(0, LEADERBOARD_KEPT_FOR, CHEAP_LEADERBOARD)

    async def enter_own(
        self, pool: str, name: str, kind: BotKind, source: str
    ) -> tuple[Player, str]:
        """Enter a house bot or a local entrant. Returns it with a fresh token."""
        version, token = await self.store.write(
            registry.enter_own, self.rater, pool, name, kind, source
        )
        self.lobby.refresh(lambda other: other.bot_id == version.bot_id)
        return self.lobby.player(version.id), token
