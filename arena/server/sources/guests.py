"""People who play a deal at the site. They sit through the same scheduler and referee as bots."""

import asyncio
import random
import secrets
from collections.abc import Sequence
from dataclasses import replace

from arena.processes.pulse import Pulse
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.rate_limits import Bucket
from arena.protocol.wire import WireMessage
from arena.referee.entrant_state import Contestant
from arena.referee.messages import MatchStart, Move, Offer, Ready, Turn
from arena.referee.seeds import fresh_secret
from arena.server.core import Core
from arena.server.matches.absence import AbsenceTimeout
from arena.server.matches.open_matches import OpenMatches
from arena.server.matches.participants import MatchRequest, OpenMatch, Participant, Player
from arena.server.matches.scheduler import NotSeated, Scheduler
from arena.settings.config import Pool
from arena.settings.terms import PERSON_BANK, PERSON_MOVE_TIME
from arena.storage.accounts.registry import BotKind
from arena.storage.matches.match_log import Purpose
from engine.text import counted, quote

GUEST = Contestant("Guest", 0)
"""Never the owner's name, which would show whose bots the others are."""
SEAT_WAIT = 60.0
"""Seconds that a guest waits for busy opponents."""
MOST_TABLES = 200
MOST_AN_OWNER = 2
MOST_AN_ADDRESS = 80
"""For guests who have not signed in. A class shares one address."""
_NEW_TABLES_A_SECOND = 2.0
_FINISHED_KEPT = 1000
_LADDER_SHARE = 4
"""One in this many of a house bot's seats is kept for the ladder."""


class Guest(Participant):
    """A person, and the `Transport` to them. It keeps the open turn until the site comes to ask."""

    round_trip = 0.0
    relay: Pulse | None = None
    playing: asyncio.Task[None]

    def __init__(
        self, open_matches: OpenMatches, pool: str, seat: int, counted_as: int | str
    ) -> None:
        super().__init__(GUEST)
        self.transport, self.capacity = self, 1
        self.pool, self.sits_in, self.counted_as = pool, seat, counted_as
        self.match_id = self.failure = ""
        self.replaced: list[str] = []
        self._open_matches = open_matches
        self._turn: Turn | None = None

    @property
    def table(self) -> OpenMatch | None:
        """Where the guest sits, from the deal until the result is stored."""
        seat = self.seats.get(self.match_id)
        return seat[0] if seat else None

    @property
    def turn_id(self) -> int | None:
        """The turn that waits for the guest's answer, if one does."""
        table, turn = self.table, self._turn
        if not table or not turn or table.match.result:
            return None
        deal, seat = table.match.deal, turn.view.seat
        assert deal
        return turn.turn_id if deal.state.to_move == seat and seat not in deal.forfeits else None

    def send(self, message: WireMessage) -> None:
        match message:
            case (Offer(match_id), _):
                # Later, because this is in the middle of a match's step.
                ready, matches = Ready(match_id, fresh_secret()), self._open_matches
                asyncio.get_running_loop().call_soon(matches.hear, self, ready, matches.now())
            case (Turn() as turn, _):
                self._turn = turn
            case (MatchStart(match_id), _):
                self.match_id = match_id

    def close(self, why: Refusal) -> None:
        if self.playing.cancel():
            self.failure = str(why)

    def move(self, turn_id: int, move: str) -> None:
        self._open_matches.hear(self, Move(self.match_id, turn_id, move), self._open_matches.now())


class Guests:
    """Every guest, by the secret key that their browser holds."""

    def __init__(self, core: Core, scheduler: Scheduler) -> None:
        self._core, self._scheduler, self._open_matches = core, scheduler, core.open_matches
        self._guests: dict[str, Guest] = {}
        self._pace = Bucket(_NEW_TABLES_A_SECOND, MOST_TABLES)

    def find(self, key: str) -> Guest:
        if guest := self._guests.get(key):
            return guest
        why = "you are not at a table, perhaps because the arena has restarted; start a new deal"
        raise Refusal(Reason.NOT_FOUND, why)

    def seat(
        self, pool: Pool, seat: int, names: Sequence[str], owner_id: int | None, address: str
    ) -> str:
        """Book one deal against the bots named, and return the guest's key."""
        if why := self._open_matches.closed:
            raise Refusal(Reason.UNAVAILABLE, why)
        if seat >= pool.terms.setup.players:
            raise Refusal(Reason.BAD_REQUEST, f"the table has no seat {seat}")
        guest = Guest(self._open_matches, pool.name, seat, owner_id or address)
        opponents = self._opponents(pool, names, owner_id)
        guest.replaced = _replaced(list(names), opponents)
        self._check_room(guest, MOST_AN_OWNER if owner_id else MOST_AN_ADDRESS)
        terms = replace(pool.terms, deals=1, move_time=PERSON_MOVE_TIME, bank=PERSON_BANK)
        table = (*opponents[:seat], guest, *opponents[seat:])
        request = MatchRequest(pool.name, terms, table, Purpose.FRIENDLY)
        guest.playing = self._core.tasks.start(self._play(guest, request))
        for old in [key for key, g in self._guests.items() if g.playing.done()][:-_FINISHED_KEPT]:
            del self._guests[old]
        self._guests[key := secrets.token_hex(20)] = guest
        return key

    def _check_room(self, guest: Guest, most: int) -> None:
        everyone = self._guests.values()
        playing = [one.counted_as for one in everyone if not (one.failure or one.playing.done())]
        if playing.count(guest.counted_as) >= most:
            why = f"you have {counted(most, 'table')} open, which is the limit; finish or leave one"
            raise Refusal(Reason.LIMIT_REACHED, why)
        if len(playing) >= MOST_TABLES or not self._pace.take(1, self._open_matches.now()):
            why = f"all {MOST_TABLES} tables for people are in use; try again in a minute"
            raise Refusal(Reason.LIMIT_REACHED, why)

    def _opponents(
        self, pool: Pool, names: Sequence[str], owner_id: int | None
    ) -> list[Player | None]:
        wanted = pool.terms.setup.players - 1
        online = [p for p in self._core.lobby.online[pool.name].values() if p.version.current]
        house = [player for player in online if player.version.kind is BotKind.HOUSE]
        own = [player for player in online if player.version.owner.id == owner_id]
        offered = {player.version.bot: player for player in house + own}
        if len(names := list(dict.fromkeys(names))) > wanted:
            why = f"the table has room for {counted(wanted, 'opponent')}; choose fewer"
            raise Refusal(Reason.BAD_REQUEST, why)
        if unknown := [name for name in names if name not in offered]:
            why = f"{quote(unknown[0])} is not online as a house bot or one of yours"
            raise Refusal(Reason.BAD_REQUEST, f"{why}; choose another")
        spare = [p for p in house if p.version.bot not in names and _has_spare_seat(p)]
        random.shuffle(spare)
        named = (offered[name] for name in names)
        # A house bot that is asked for by name must still leave the ladder its share.
        seated = [p for p in named if p in own or _has_spare_seat(p)]
        return [*seated, *spare, *[None] * wanted][:wanted]

    async def _play(self, guest: Guest, request: MatchRequest) -> None:
        def give_up() -> None:
            if not guest.match_id:
                why = f"the opponents were not free within {SEAT_WAIT:g} s"
                guest.close(Refusal(Reason.WRONG_STATE, why))

        timer = asyncio.get_running_loop().call_later(SEAT_WAIT, give_up)
        try:
            record = await self._scheduler.play(request, AbsenceTimeout(0))
            guest.failure = record.void_reason or ""
        except NotSeated as error:
            guest.failure = str(error)
        finally:
            timer.cancel()


def _replaced(names: Sequence[str], opponents: Sequence[Player | None]) -> list[str]:
    seated = {player.version.bot for player in opponents if player}
    return [
        f"{name} can take only one seat, so another player has the other."
        if name in seated
        else f"{name} is busy at other tables, so another player has its seat."
        for name in dict.fromkeys(names)
        if name not in seated or names.count(name) > 1
    ]


def _has_spare_seat(player: Player) -> bool:
    return player.free - player.due > player.capacity // _LADDER_SHARE
