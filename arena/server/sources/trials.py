"""A new version's first match: short, unrated, and against the stand-in."""

import asyncio
import time
from dataclasses import replace

from arena.competition.rests import Rest
from arena.referee.causes import GAME_FAILED
from arena.server.core import Core
from arena.server.matches.absence import AbsenceTimeout
from arena.server.matches.participants import MatchRequest, Player
from arena.server.matches.scheduler import NotSeated, Scheduler
from arena.storage.accounts import registry, rests
from arena.storage.accounts.rests import Scope
from arena.storage.matches.match_log import Purpose

TRIAL_DEALS = 2
FIRST_RETRY = 5.0
LONGEST_RETRY = 120.0
"""Seconds between a version's trials. The wait doubles, and connecting again does not end it."""
LONGEST_RETRY_OF_UPLOAD = 86_400.0
"""Nobody can mend an upload, and each of its trials takes a runner's job."""
_POLL_INTERVAL = 1.0


class Trials:
    """Tries each version that comes online, until it plays a match with no forfeit."""

    def __init__(self, core: Core, scheduler: Scheduler) -> None:
        self._core, self._scheduler = core, scheduler
        self._on_trial: set[Player] = set()
        core.lobby.on_change.append(self._consider)

    def _consider(self, player: Player) -> None:
        if _needs_trial(player) and player not in self._on_trial:
            self._on_trial.add(player)
            self._core.tasks.start(self._try_until_passed(player))

    async def _try_until_passed(self, player: Player) -> None:
        core, version = self._core, player.version
        key = version.pool, Scope.TRIAL, version.id
        rest, void = rests.get(core.store.reader, *key), Rest()
        longest = LONGEST_RETRY_OF_UPLOAD if version.uploaded else LONGEST_RETRY
        try:
            while _needs_trial(player):
                if (wait := max(rest.until, void.until) - time.time()) > 0:
                    await asyncio.sleep(min(wait, _POLL_INTERVAL))
                elif failure := await self._try(player):
                    rest = rest.again(failure, time.time(), FIRST_RETRY, longest)
                    await core.store.write(rests.put, *key, rest)
                    player.tell(
                        f"Trial failed: {failure} It is tried again in {rest.seconds:.0f} s,"
                        " if it is online then."
                    )
                elif failure is None:
                    await core.store.write(registry.pass_trial, core.rater, version.id)
                    player.tell("Trial passed. The bot is on the ladder.")
                    core.lobby.refresh(lambda other: other.bot_id == version.bot_id)
                else:  # as when the game fails; it is not stored, so it is held against nobody
                    void = void.again("", time.time(), FIRST_RETRY, LONGEST_RETRY)
        finally:
            self._on_trial.remove(player)

    async def _try(self, player: Player) -> str | None:
        """Why the trial failed; None if it passed, and empty if the arena stopped it."""
        pool = self._core.config.pool(player.version.pool)
        terms = replace(pool.terms, deals=TRIAL_DEALS)
        participants = (player, *[None] * (terms.setup.players - 1))
        request = MatchRequest(pool.name, terms, participants, Purpose.TRIAL)
        try:
            record = await self._scheduler.play(request, AbsenceTimeout(0))
        except NotSeated as error:
            is_own_doing = player.present or not player.version.uploaded
            return f"It {error.absent[player]}." if is_own_doing else ""
        if (record.void_reason or "").startswith(GAME_FAILED):
            player.tell(f"Its trial will be played again, since {record.void_reason}.")
        if record.void_reason:
            return ""
        return next((deal.incidents[-1].detail for deal in record.deals if deal.forfeits), None)


def _needs_trial(player: Player) -> bool:
    version = player.version
    return player.present and (version.current or version.is_next) and not version.passed_trial
