"""A new version's first match: short, unrated, and against the stand-in."""

import asyncio
from dataclasses import replace

from arena.referee.results import MatchRecord
from arena.server.config import Config
from arena.server.hall import Booking
from arena.server.lobby import Lobby
from arena.server.players import Line, Player
from arena.server.scheduler import NotSeated, Patience, Scheduler
from arena.server.tasks import Tasks
from arena.storage import accounts
from arena.storage.matches import Purpose
from arena.storage.store import Store

TRIAL_DEALS = 2
FIRST_RETRY = 5.0
LONGEST_RETRY = 3600.0
"""Seconds between trials. The wait doubles, but a bot that connects anew is tried again at once."""
_GLANCE = 1.0


class Trials:
    """Tries each version that comes online, until it plays a match with no forfeit."""

    def __init__(
        self, config: Config, store: Store, lobby: Lobby, scheduler: Scheduler, tasks: Tasks
    ) -> None:
        self._config, self._store, self._lobby = config, store, lobby
        self._scheduler, self._tasks = scheduler, tasks
        self._on_trial: set[Player] = set()
        lobby.on_change.append(self._consider)

    def _consider(self, player: Player) -> None:
        if _needs_trial(player) and player not in self._on_trial:
            self._on_trial.add(player)
            self._tasks.start(self._try_until_passed(player))

    async def _try_until_passed(self, player: Player) -> None:
        wait = FIRST_RETRY
        try:
            while _needs_trial(player):
                line = player.line
                if failure := await self._try(player):
                    player.tell(f"Trial failed: {failure} It is tried again in {wait:g} s.")
                    await _rest(player, line, wait)
                    wait = min(2 * wait, LONGEST_RETRY)
                else:
                    await self._store.write(accounts.pass_trial, player.version.id)
                    player.tell("Trial passed. The bot is on the ladder.")
                    self._lobby.refresh(lambda version: version.id == player.version.id)
        finally:
            self._on_trial.remove(player)

    async def _try(self, player: Player) -> str | None:
        """Why the trial failed, if it did."""
        pool = self._config.pool(player.version.pool)
        terms = replace(pool.terms, deals=TRIAL_DEALS)
        sitters = (player, *[None] * (terms.setup.players - 1))
        booking = Booking(pool.name, terms, sitters, Purpose.TRIAL)
        try:
            return _failure(await self._scheduler.play(booking, Patience(0)))
        except NotSeated as error:
            return f"{error}."


def _needs_trial(player: Player) -> bool:
    return player.present and player.version.current and not player.version.passed_trial


def _failure(record: MatchRecord) -> str | None:
    if record.void_reason:
        return f"{record.void_reason}."
    return next((deal.incidents[-1].detail for deal in record.deals if deal.forfeits), None)


async def _rest(player: Player, line: Line | None, seconds: float) -> None:
    for _ in range(round(seconds / _GLANCE)):
        await asyncio.sleep(_GLANCE)
        if player.line is not line:
            return
