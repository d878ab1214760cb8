"""Each pool's ladder: rated matches among whoever is online, without end."""

import random
import secrets
from collections import deque
from math import inf

from arena.competition.matchmaking import (
    RECENT,
    SLOW_TO_ANSWER,
    Blame,
    Candidate,
    LadderMemory,
    Matchmaker,
    Pairing,
)
from arena.competition.ratings.rater import Rating
from arena.competition.rests import Rest
from arena.referee.results import MatchRecord
from arena.server.core import Core
from arena.server.matches.participants import MatchRequest, OpenMatch, Player
from arena.settings.config import Pool
from arena.storage.accounts import rests
from arena.storage.accounts.registry import BotKind, BotState, Version
from arena.storage.accounts.rests import Scope
from arena.storage.audit_log import ladder_paused
from arena.storage.matches import match_lists
from arena.storage.matches.match_log import Purpose
from engine.text import counted

FAILED_GAME_REST = 1.0, 300.0
"""The least and the most seconds that a pool waits after its game has failed. The wait doubles."""


class Ladder:
    """Hands the lobby to each pool's `Matchmaker`, and tells it how its tables went."""

    def __init__(self, core: Core) -> None:
        self.paused = ladder_paused(core.store.reader)
        pools, pace = core.config.all_pools, core.config.ladder.pace()
        self.matchmakers = {
            name: Matchmaker(pool.terms.setup.players, pace, random.Random(secrets.token_hex()))
            for name, pool in pools.items()
        }
        self._store, self._tasks = core.store, core.tasks
        self._lobby, self._open_matches = core.lobby, core.open_matches
        self._pools = list(pools.values())
        self._failing: dict[str, Rest] = {}
        self._open: dict[OpenMatch, Pairing] = {}
        core.open_matches.on_result.append(self._after_match)
        core.lobby.on_change.append(self._forget_if_ended)

    @property
    def stopped(self) -> str | None:
        """Why no ladder match starts, if none does."""
        pause = "the organiser has paused the ladder" if self.paused else None
        return self._open_matches.closed or pause

    def start_matches(self) -> None:
        room = 0 if self.paused else self._open_matches.room()
        if room <= 0:
            return
        now = self._open_matches.now()
        for pool in list(self._pools):
            if self._failing.get(pool.name, Rest()).until > now:
                continue
            while pairings := self._start_tables(pool, now, room):
                room -= len(pairings)
                self._pools.remove(pool)  # the others now have first call on the room and the jobs
                self._pools.append(pool)
                if not pairings[-1].has_upload:
                    break

    def outlook(self, player: Player) -> tuple[Rest, float]:
        """A bot's latest rest, and when it is next due, both in seconds since 1970."""
        matchmaker, shift = self.matchmakers[player.version.pool], self._open_matches.to_wall_time()
        candidate = self._candidate(player, self._open_matches.now())
        return matchmaker.rest_of(candidate).shifted(shift), matchmaker.due_at(candidate) + shift

    def _start_tables(self, pool: Pool, now: float, room: int) -> list[Pairing]:
        online = self._lobby.online[pool.name].values()
        players = {p.version.bot_id: p for p in online if p.version.plays_on_ladder}
        candidates = [self._candidate(player, now) for player in players.values()]
        pairings = self.matchmakers[pool.name].tables(candidates, now, room)
        for pairing in pairings:
            participants = tuple(players[bot] for bot in pairing.bots)
            request = MatchRequest(pool.name, pool.terms, participants, Purpose.LADDER, rated=True)
            self._open[self._open_matches.open(request)] = pairing
        return pairings

    def _candidate(self, player: Player, now: float) -> Candidate:
        version = player.version
        if version.bot_id not in self.matchmakers[version.pool].histories:
            self._recall(version)
        free = 0 if player.tournaments_due else max(0, player.free - player.due)
        # It gets no more offers while it leaves one unanswered, since each holds others' seats.
        if free and any(
            table.match.offer_unanswered_for(entrant, now) > SLOW_TO_ANSWER
            for table, entrant in player.seats.values()
        ):
            free = 0
        house = version.kind is BotKind.HOUSE
        bot, owner = version.bot_id, version.owner.id
        return Candidate(bot, owner, player.rating, house, free, version.id, version.uploaded)

    def _recall(self, version: Version) -> None:
        """Tell the matchmaker what is stored of a bot, so that a restart wipes no slate."""
        db, pool, shift = self._store.reader, version.pool, -self._open_matches.to_wall_time()
        recent = match_lists.recent_ladder_tables(db, version.bot_id, RECENT)
        self.matchmakers[pool].histories[version.bot_id] = LadderMemory(
            version=version.id,
            waits_from=recent[-1][0] + shift if recent else -inf,
            rest=rests.get(db, pool, Scope.BOT, version.bot_id).shifted(shift),
            rivals=deque(owners for _, owners in recent),
        )
        if (rest := rests.get(db, pool, Scope.OWNER, version.owner.id)).seconds:
            self.matchmakers[pool].owner_rests.setdefault(version.owner.id, rest.shifted(shift))
        slow = rests.get(db, pool, Scope.SLOW, version.owner.id)
        self.matchmakers[pool].slow_until.setdefault(version.owner.id, slow.until + shift)

    def _forget_if_ended(self, player: Player) -> None:
        version = player.version
        has_ended = version.state is BotState.RETIRED or version.owner.banned
        if has_ended and not player.seats and version.pool in self.matchmakers:
            self.matchmakers[version.pool].histories.pop(version.bot_id, None)

    def _after_match(self, table: OpenMatch, changed: dict[int, Rating]) -> None:
        if not (pairing := self._open.pop(table, None)):
            return
        pool, now = table.request.pool, self._open_matches.now()
        matchmaker, before = self.matchmakers[pool], self._rests(pool, pairing)
        if table.match.fault:
            matchmaker.called_off(pairing, now, {}, 0)
            if (rest := self._failing.get(pool, Rest())).until <= now:  # once for all its tables
                self._failing[pool] = rest.again("", now, *FAILED_GAME_REST)
        elif table.match.deal:
            self._failing.pop(pool, None)
            matchmaker.played(pairing, now, _forfeiters(pairing, table.record.result()))
            seconds = (use.held_ms / 1000 for use in table.match.time_use())
            matchmaker.took_time(pairing, now, dict(zip(pairing.bots, seconds, strict=True)))
        else:
            blamed = {
                pairing.bots[failure.entrant]: Blame(failure.detail, bool(failure.kind))
                for failure in table.match.offer_failures
            }
            matchmaker.called_off(pairing, now, blamed, now - table.held_up_since(now))
        for key, rest in self._rests(pool, pairing).items():
            if rest != before.get(key) and (rest.seconds >= 0.5 or rest.until > now):
                stored = rest.shifted(self._open_matches.to_wall_time())
                self._tasks.start(self._store.write(rests.put, pool, *key, stored))

    def _rests(self, pool: str, pairing: Pairing) -> dict[tuple[Scope, int], Rest]:
        matchmaker, found = self.matchmakers[pool], {}
        for seated in pairing.seated:
            if history := matchmaker.histories.get(seated.bot):
                found[Scope.BOT, seated.bot] = history.rest
            if rest := matchmaker.owner_rests.get(seated.owner):
                found[Scope.OWNER, seated.owner] = rest
            if until := matchmaker.slow_until.get(seated.owner):
                found[Scope.SLOW, seated.owner] = Rest(until)
        return found


def _forfeiters(pairing: Pairing, record: MatchRecord) -> dict[int, Blame]:
    """Half of the deals count as the match, or else a short match could never be forfeited."""
    deals = counted(record.terms.deals, "deal")
    return {
        bot: Blame(f"forfeited {entrant.forfeits} of {deals}")
        for bot, entrant in zip(pairing.bots, record.entrants, strict=True)
        if entrant.left or 2 * entrant.forfeits >= record.terms.deals
    }
