"""The matches under way: it carries the referee's messages, keeps time, and stores results."""

import asyncio
import linecache
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from sqlite_utils import Database

from arena.competition.ratings.rater import Rater, Rating
from arena.processes.pulse import Pulse
from arena.referee.clock import BEAT, USUAL_LEEWAY, ArenaTime, Leeway
from arena.referee.messages import FromBot, Outgoing
from arena.referee.results import MatchRecord
from arena.server.matches.participants import MatchRequest, OpenMatch, Participant
from arena.server.tasks import Tasks, log
from arena.storage.accounts import rests
from arena.storage.matches import match_log
from arena.storage.matches.match_log import FinishedMatch, Purpose
from arena.storage.store import DiskError, Store
from engine.text import quote

STOPPING = "the arena is stopping"
_FAULT = "the arena hit a fault of its own"

_MOST_LAG = 0.1
"""No match starts while heartbeats come later than this many seconds, on average."""
_MOST_UNSTORED = 64
_MOST_AT_A_STROKE = 64
_DISK_RETRY = 2.0


class OpenMatches:
    """All open matches. Its `keep_time` must be running."""

    def __init__(
        self, store: Store, rater: Rater, most: int, leeways: Mapping[str, Leeway]
    ) -> None:
        self.by_id: dict[str, OpenMatch] = {}
        self.lag = 0.0
        """How late heartbeats have lately been, in seconds."""
        self.stopping = False
        self.disk_fault: str | None = None
        self.on_result: list[Callable[[OpenMatch, dict[int, Rating]], None]] = []
        """Each is told of a table whose `record` is set, and of the ratings that it changed."""
        self.relays: list[Pulse] = []
        """The arena's other processes that carry moves. Their bots' clocks wait for them."""
        self._store, self._rater, self._most = store, rater, most
        self._leeways, self._clock = leeways, asyncio.get_running_loop().time
        self._arena_time = ArenaTime(self._clock(), every=BEAT)
        self._storing = Tasks()

    def now(self) -> float:
        """Arena time, which stands still while the arena is stalled."""
        return self._arena_time.now(self._clock())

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
        return min(self._most - len(self.by_id), _MOST_AT_A_STROKE)

    def open(
        self, request: MatchRequest, absent: Mapping[Participant, str] | None = None
    ) -> OpenMatch:
        """Take all of a table's seats at once, and offer the match.

        The `absent` forfeit it, each for the cause given.
        """
        leeway = self._leeways.get(request.pool, USUAL_LEEWAY)
        table = OpenMatch(request, absent or {}, leeway, self.now())
        self.by_id[table.match.id] = table
        for entrant, participant in enumerate(table.participants):
            if participant:
                participant.seats[table.match.id] = table, entrant
                table.match.measured(entrant, participant.delay)
        self._step(table, table.match.open, self.now())
        return table

    def hear(
        self, participant: Participant, message: FromBot, now: float, took: float | None = None
    ) -> None:
        """Pass on what a participant says. Talk of a match that is not its own is dropped."""
        if seat := participant.seats.get(message.match_id):
            table, entrant = seat
            self._step(table, table.match.hear, entrant, message, now, took)

    def measured(self, participant: Participant) -> None:
        for table, entrant in participant.seats.values():
            table.match.measured(entrant, participant.delay)

    def disconnected(self, participant: Participant) -> None:
        for table, entrant in participant.seats.values():
            step = table.match.disconnected
            self._step(table, step, entrant, self.now(), participant.gone, participant.cut_off)

    def reconnected(self, participant: Participant) -> None:
        for table, entrant in participant.seats.values():
            self._step(table, table.match.reconnected, entrant, self.now())

    def abort(self, table: OpenMatch, reason: str) -> None:
        """End a match as void, unless it is over."""
        table.match.abort(reason)
        self._step(table, list)

    async def keep_time(self) -> None:
        """The heartbeat. It is the only timer that a match has."""
        now = self.now()
        while True:
            await asyncio.sleep(BEAT)
            real = self._clock()
            self.lag += (min(real - self._arena_time.last_beat - BEAT, 1.0) - self.lag) / 8
            self._arena_time = self._arena_time.beat(real)
            before, now = now, self._arena_time.now(real)
            for relay in self.relays:
                if relay.is_overdue():
                    self._excuse(relay, before, now)
            self._act_on_deadlines(now)

    async def drain(self, seconds: float) -> None:
        """Start no more matches, and give the open ones this long to end."""
        self.stopping = True
        if self.by_id:
            await asyncio.wait([table.record for table in self.by_id.values()], timeout=seconds)

    async def close(self) -> None:
        """Void what is still open, and store all that is over."""
        self.stopping = True
        for table in self.by_id.values():
            self.abort(table, "the arena stopped during the match")
        await self._storing.finish()

    def _excuse(self, relay: Pulse, since: float, now: float) -> None:
        for table in self.by_id.values():
            relays = (p and p.transport and p.transport.relay for p in table.participants)
            table.match.excuse([e for e, own in enumerate(relays) if own is relay], since, now)

    def _act_on_deadlines(self, now: float) -> None:
        """In the heartbeat's own frame, the loop would keep its last table alive."""
        for table in [t for t in self.by_id.values() if t.match.deadline <= now]:
            self._step(table, table.match.check, now)

    def _step(self, table: OpenMatch, step: Callable[..., Outgoing], *arguments: object) -> None:
        try:
            post = step(*arguments)
        except Exception:  # it costs the match, and not the arena
            log.exception("match %s failed", table.match.id)
            table.match.abort(_FAULT)
            post = []
        for entrant, message in post:
            if (participant := table.participants[entrant]) and participant.transport:
                participant.transport.send((message, table.codec))
        if table.match.result and not table.storing:
            table.storing = True
            if fault := table.match.fault:
                # Whoever asked for a friendly match is told, so that is no alarm.
                level = logging.INFO if table.request.purpose is Purpose.FRIENDLY else logging.ERROR
                why = fault, linecache.getline(*fault.args[:2]).strip()
                log.log(level, "match %s is void: %s, in `%s`", table.match.id, *why)
            self._storing.start(self._finish(table, table.match.result))

    async def _finish(self, table: OpenMatch, result: MatchRecord) -> None:
        request, offer_failures = table.request, table.match.offer_failures
        record = replace(
            result, pool=request.pool, tournament=request.tournament, finished_at=time.time()
        )
        if not record.void_reason and (
            left := [record.entrants[i].bot for i in request.yardsticks if record.entrants[i].left]
        ):
            unplaced = tuple(replace(entrant, place=None) for entrant in record.entrants)
            why = f"the opponent {quote(left[0])} forfeited it"
            record = replace(record, entrants=unplaced, rated=False, void_reason=why)
        changed: dict[int, Rating] = {}
        try:
            if offer_failures and not any(failure.kind for failure in offer_failures):
                # A decline is only counted, since storing each would let a bot fill the disk.
                decliners = [s.version.bot_id for s in table.offer_failures() if s.version]
                await self._store.write(rests.count_declines, decliners)
            else:
                changed = await self._commit(table, record)
        except Exception:
            log.exception("match %s could not be stored", record.id)
            record = replace(record, rated=False, void_reason="it could not be stored")
        del self.by_id[record.id]
        ending = record.ending(), table.codec
        for participant in filter(None, table.participants):
            del participant.seats[record.id]
            transport = participant.transport
            (transport.send if transport else participant.missed.append)(ending)
        table.record.set_result(record)
        for listener in self.on_result:
            listener(table, changed)

    async def _commit(self, table: OpenMatch, record: MatchRecord) -> dict[int, Rating]:
        request, shift = table.request, self.to_wall_time()
        played = FinishedMatch(
            record,
            request.purpose,
            [participant.version if participant else None for participant in request.participants],
            table.match.time_use(),
            table.match.offer_failures,
            request.private,
            [at + shift for at in table.match.incident_times],
            notes=table.match.notes.kept,
        )

        def save(db: Database) -> dict[int, Rating]:
            seq, changed = match_log.save(db, self._rater, played)
            if request.also_store and record.void_reason is None:
                request.also_store(db, record, seq)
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
