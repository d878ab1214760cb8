"""The matches under way: it carries the referee's messages, keeps time, and stores results."""

import asyncio
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from sqlite_utils import Database

from arena.competition.ratings.rater import Rater, Rating
from arena.protocol.codec import find_codec
from arena.referee.causes import Holdout
from arena.referee.clock import BEAT, USUAL_LEEWAY, Leeway, Pulse
from arena.referee.entrant_state import STAND_IN, Contestant, Presence
from arena.referee.match import Match
from arena.referee.messages import FromBot, Post
from arena.referee.results import MatchRecord
from arena.referee.seeds import fresh_secret
from arena.referee.terms import Terms
from arena.server.matches.participants import Sitter
from arena.server.tasks import Tasks, log
from arena.storage.accounts import rests
from arena.storage.matches import match_log
from arena.storage.matches.match_log import Played, Purpose
from arena.storage.store import DiskError, Store

STOPPING = "the arena is stopping"
_FAULT = "the arena hit a fault of its own"

_MOST_LAG = 0.1
"""No match starts while heartbeats come later than this many seconds, on average."""
_MOST_UNSTORED = 64
_MOST_AT_A_STROKE = 64
_DISK_RETRY = 2.0


@dataclass(frozen=True)
class Booking:
    """A match that is wanted."""

    pool: str
    terms: Terms
    sitters: tuple[Sitter | None, ...]
    """By entrant. The stand-in plays for None."""
    purpose: Purpose
    rated: bool = False
    tournament: str | None = None
    private: bool = False
    also_store: Callable[[Database, MatchRecord, int], None] | None = None
    """Runs in the transaction that stores the match, unless it is void, and is given its `seq`."""
    asked_by: int | None = None
    """The owner whose challenge it is."""


class Table:
    """A booked match that has its seats."""

    def __init__(
        self, booking: Booking, absent: Mapping[Sitter, str], leeway: Leeway, now: float
    ) -> None:
        self.booking = booking
        self.offered_at = now
        self.sitters = [None if sitter in absent else sitter for sitter in booking.sitters]
        self.codec = find_codec(booking.terms.setup.game.name)
        contestants = [_contestant(sitter, absent) for sitter in booking.sitters]
        self.match = Match(
            _match_id(), booking.terms, contestants, fresh_secret(), booking.rated, leeway
        )
        self.storing = False
        self.record: asyncio.Future[MatchRecord] = asyncio.get_running_loop().create_future()
        """Set once the result is committed and announced."""

    async def result(self) -> MatchRecord:
        """Wait for `record`. Cancelling the wait leaves the match alone."""
        return await asyncio.shield(self.record)

    def held_up_since(self, now: float) -> float:
        """Since when its holdouts kept it waiting. One that was ready, and then quit, did not."""
        chairs = self.match.chairs
        were_ready = all(chairs[holdout.entrant].contribution for holdout in self.match.holdouts)
        return now if were_ready else self.offered_at

    def holdouts(self) -> dict[Sitter, Holdout]:
        """Those who kept it from starting."""
        return {sitter: h for h in self.match.holdouts if (sitter := self.sitters[h.entrant])}


class Hall:
    """All open matches. Its `keep_time` must be running."""

    def __init__(
        self, store: Store, rater: Rater, most: int, leeways: Mapping[str, Leeway]
    ) -> None:
        self.tables: dict[str, Table] = {}
        self.lag = 0.0
        """How late heartbeats have lately been, in seconds."""
        self.stopping = False
        self.disk_fault: str | None = None
        self.on_result: list[Callable[[Table, dict[int, Rating]], None]] = []
        """Each is told of a table whose `record` is set, and of the ratings that it changed."""
        self._store, self._rater, self._most = store, rater, most
        self._leeways, self._clock = leeways, asyncio.get_running_loop().time
        self._pulse = Pulse(self._clock(), every=BEAT)
        self._storing = Tasks()

    def now(self) -> float:
        """Arena time, which stands still while the arena is stalled."""
        return self._pulse.now(self._clock())

    def to_wall_time(self) -> float:
        """What to add to an arena time to make it seconds since 1970."""
        return time.time() - self.now()

    @property
    def closed(self) -> str | None:
        """Why no match may start, if none may."""
        return STOPPING if self.stopping else self.disk_fault

    def room(self) -> int:
        """How many matches may start now. A busy arena starts fewer, so that no clock suffers."""
        if self.closed or self.lag > _MOST_LAG or len(self._storing) > _MOST_UNSTORED:
            return 0
        return min(self._most - len(self.tables), _MOST_AT_A_STROKE)

    def open(self, booking: Booking, absent: Mapping[Sitter, str] | None = None) -> Table:
        """Take all of a table's seats at once, and offer the match.

        The `absent` forfeit it, each for the cause given.
        """
        leeway = self._leeways.get(booking.pool, USUAL_LEEWAY)
        table = Table(booking, absent or {}, leeway, self.now())
        self.tables[table.match.id] = table
        for entrant, sitter in enumerate(table.sitters):
            if sitter:
                sitter.seats[table.match.id] = table, entrant
                table.match.measured(entrant, sitter.delay)
        self._step(table, table.match.open, self.now())
        return table

    def hear(self, sitter: Sitter, message: FromBot, now: float) -> None:
        """Pass on what a sitter says. Talk of a match that is not its own is dropped."""
        if seat := sitter.seats.get(message.match_id):
            table, entrant = seat
            self._step(table, table.match.hear, entrant, message, now)

    def measured(self, sitter: Sitter) -> None:
        for table, entrant in sitter.seats.values():
            table.match.measured(entrant, sitter.delay)

    def disconnected(self, sitter: Sitter) -> None:
        for table, entrant in sitter.seats.values():
            step = table.match.disconnected
            self._step(table, step, entrant, self.now(), sitter.gone, sitter.cut_off)

    def reconnected(self, sitter: Sitter) -> None:
        for table, entrant in sitter.seats.values():
            self._step(table, table.match.reconnected, entrant, self.now())

    def abort(self, table: Table, reason: str) -> None:
        """End a match as void, unless it is over."""
        table.match.abort(reason)
        self._step(table, list)

    async def keep_time(self) -> None:
        """The heartbeat. It is the only timer that a match has."""
        while True:
            await asyncio.sleep(BEAT)
            real = self._clock()
            self.lag += (min(real - self._pulse.last_beat - BEAT, 1.0) - self.lag) / 8
            self._pulse = self._pulse.beat(real)
            self._act_on_deadlines(self._pulse.now(real))

    async def drain(self, seconds: float) -> None:
        """Start no more matches, and give the open ones this long to end."""
        self.stopping = True
        if self.tables:
            await asyncio.wait([table.record for table in self.tables.values()], timeout=seconds)

    async def close(self) -> None:
        """Void what is still open, and store all that is over."""
        self.stopping = True
        for table in self.tables.values():
            self.abort(table, "the arena stopped during the match")
        await self._storing.finish()

    def _act_on_deadlines(self, now: float) -> None:
        for table in [t for t in self.tables.values() if t.match.deadline <= now]:
            self._step(table, table.match.check, now)

    def _step(self, table: Table, step: Callable[..., Post], *arguments: object) -> None:
        try:
            post = step(*arguments)
        except Exception:  # a plug-in game's fault costs its match, and not the arena
            log.exception("match %s failed", table.match.id)
            table.match.abort(_FAULT)
            post = []
        for entrant, message in post:
            if (sitter := table.sitters[entrant]) and sitter.line:
                sitter.line.send((message, table.codec))
        if table.match.result and not table.storing:
            table.storing = True
            self._storing.start(self._finish(table, table.match.result))

    async def _finish(self, table: Table, result: MatchRecord) -> None:
        booking, holdouts = table.booking, table.match.holdouts
        record = replace(
            result, pool=booking.pool, tournament=booking.tournament, finished_at=time.time()
        )
        changed: dict[int, Rating] = {}
        try:
            if holdouts and not any(holdout.kind for holdout in holdouts):
                # A decline is only counted, since storing each would let a bot fill the disk.
                decliners = [s.version.bot_id for s in table.holdouts() if s.version]
                await self._store.write(rests.count_declines, decliners)
            else:
                changed = await self._commit(table, record)
        except Exception:
            log.exception("match %s could not be stored", record.id)
            record = replace(record, rated=False, void_reason="it could not be stored")
        del self.tables[record.id]
        ending = record.ending(), table.codec
        for sitter in filter(None, table.sitters):
            del sitter.seats[record.id]
            (sitter.line.send if sitter.line else sitter.missed.append)(ending)
        table.record.set_result(record)
        for listener in self.on_result:
            listener(table, changed)

    async def _commit(self, table: Table, record: MatchRecord) -> dict[int, Rating]:
        booking, shift = table.booking, self.to_wall_time()
        played = Played(
            record,
            booking.purpose,
            [sitter.version if sitter else None for sitter in booking.sitters],
            table.match.time_use(),
            table.match.holdouts,
            booking.private,
            [at + shift for at in table.match.incident_times],
        )

        def save(db: Database) -> dict[int, Rating]:
            seq, changed = match_log.save(db, self._rater, played)
            if booking.also_store and record.void_reason is None:
                booking.also_store(db, record, seq)
            return changed

        while True:
            try:
                changed = await self._store.write(save)
            except DiskError as error:
                if self.stopping:
                    raise
                if not self.disk_fault:
                    log.error("%s; no match starts until there is room", error)
                self.disk_fault = str(error)
                await asyncio.sleep(_DISK_RETRY)
            else:
                self.disk_fault = None
                return changed


def _contestant(sitter: Sitter | None, absent: Mapping[Sitter, str]) -> Contestant:
    if sitter is None:
        return STAND_IN
    if sitter in absent:
        return replace(sitter.contestant, presence=Presence.ABSENT, absence=absent[sitter])
    return sitter.contestant


def _match_id() -> str:
    return f"m{secrets.token_hex(7)}"  # with no letter, a spreadsheet would read 12e5 as a number
