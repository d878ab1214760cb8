"""Each pool's ladder: rated matches among whoever is online, without end."""

import random
from collections.abc import Mapping

from arena.competition.matchmaking import Candidate, Matchmaker, Pace
from arena.competition.ratings import Rating
from arena.server.config import Pool
from arena.server.hall import Booking, Hall, Table
from arena.server.lobby import Lobby
from arena.server.players import Player
from arena.storage.accounts import BotKind, BotState
from arena.storage.matches import Purpose

SLOW_TO_ANSWER = 1.0
"""Seconds. A bot that has left an offer this long gets no more, since each holds others' seats."""


class Ladder:
    """Hands the lobby to each pool's `Matchmaker`, and tells it how its tables went."""

    def __init__(self, pools: Mapping[str, Pool], pace: Pace, lobby: Lobby, hall: Hall) -> None:
        self.paused = False
        self._lobby, self._hall = lobby, hall
        self._pools = list(pools.values())
        self._matchmakers = {
            pool.name: Matchmaker(pool.terms.setup.players, pace, random.Random())
            for pool in self._pools
        }
        hall.on_result.append(self._after_match)

    @property
    def stopped(self) -> str | None:
        """Why no ladder match starts, if none does."""
        return self._hall.closed or ("the organiser has paused the ladder" if self.paused else None)

    def start_matches(self) -> None:
        room = 0 if self.paused else self._hall.room()
        if room <= 0:
            return
        self._pools.append(self._pools.pop(0))  # each in turn has first call on the room
        now = self._hall.now()
        for pool in self._pools:
            online = self._lobby.online[pool.name]
            candidates = [_candidate(p, now) for p in online.values() if _on_ladder(p)]
            for versions in self._matchmakers[pool.name].tables(candidates, now, room):
                sitters = tuple(online[version] for version in versions)
                self._hall.open(Booking(pool.name, pool.terms, sitters, Purpose.LADDER, rated=True))
                room -= 1

    def _after_match(self, table: Table, changed: dict[int, Rating]) -> None:
        if table.booking.purpose is not Purpose.LADDER:
            return
        matchmaker, now = self._matchmakers[table.booking.pool], self._hall.now()
        versions = [sitter.version.id for sitter in table.sitters if isinstance(sitter, Player)]
        entrants, holdouts = table.record.result().entrants, table.match.holdouts
        at_fault = [versions[holdout.entrant] for holdout in holdouts if holdout.kind]
        at_fault += [version for version, e in zip(versions, entrants, strict=True) if e.left]
        for holdout in holdouts:
            matchmaker.declined(versions[holdout.entrant], now)
        matchmaker.finished(at_fault if holdouts else versions, now, at_fault)


def _on_ladder(player: Player) -> bool:
    version = player.version
    return (
        version.current
        and version.passed_trial
        and version.state is BotState.ACTIVE
        and version.kind is not BotKind.LOCAL
    )


def _candidate(player: Player, now: float) -> Candidate:
    version = player.version
    free = 0 if player.due else player.free
    if free and any(
        table.match.offer_unanswered_for(entrant, now) > SLOW_TO_ANSWER
        for table, entrant in player.seats.values()
    ):
        free = 0
    house = version.kind is BotKind.HOUSE
    return Candidate(version.id, version.owner.id, player.rating, house, free)
