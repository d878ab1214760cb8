"""What every part of a running arena works with."""

from collections.abc import Callable

from arena.competition.ratings.rater import Rater
from arena.server.matches.lobby import Lobby
from arena.server.matches.open_matches import OpenMatches
from arena.server.tasks import Tasks
from arena.settings.config import Config
from arena.storage.store import Store


class Core:
    def __init__(
        self, config: Config, store: Store, hosted_only: bool, clock: Callable[[], float]
    ) -> None:
        self.config, self.store = config, store
        self.hosted_only = hosted_only
        """Whether even a tournament with no local entrants waits for a host."""
        self.clock = clock
        """The time of day, for the schedule and the news."""
        self.rater = Rater(config.ratings.system)
        self.tasks = Tasks()
        """Cancelled when the arena stops."""
        leeways = {name: pool.leeway for name, pool in config.all_pools.items()}
        self.open_matches = OpenMatches(store, self.rater, config.limits.matches, leeways)
        uploads_only = {name for name, pool in config.all_pools.items() if pool.uploads_only}
        self.lobby = Lobby(store, self.open_matches, uploads_only)
