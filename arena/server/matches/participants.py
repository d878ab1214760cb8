"""Whoever can sit at a table, and the open match that seats them. Each knows the other."""

import asyncio
from collections import deque
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Protocol

from sqlite_utils import Database

from arena.competition.ratings.rater import Rating
from arena.processes.pulse import Pulse
from arena.protocol.codec import find_codec
from arena.protocol.errors import Refusal
from arena.protocol.wire import WireMessage
from arena.referee.causes import OfferFailure
from arena.referee.clock import Leeway
from arena.referee.entrant_state import STAND_IN, Contestant, Presence
from arena.referee.match import Match
from arena.referee.results import MatchRecord
from arena.referee.seeds import fresh_match_id, fresh_secret
from arena.referee.terms import Terms
from arena.storage.accounts.registry import BotKind, Version
from arena.storage.matches.match_log import Purpose
from arena.v1 import play_pb2 as pb

CROWDED = 32
LONGEST_HOLD = 0.05
"""A bot with `CROWDED` open matches is sent its next list once it has answered the last, or after
this many seconds. Otherwise lists split ever smaller, and gRPC's cost for each one takes over."""
_MISSED_KEPT = 64


class Transport(Protocol):
    """A way to reach a participant: a stream that either end opened."""

    round_trip: float
    """In seconds, as the arena has measured it."""
    relay: Pulse | None
    """Of the arena's own process that its messages pass through, if they do."""

    def send(self, message: WireMessage) -> None:
        """Queue a message. It never waits."""

    def close(self, why: Refusal) -> None:
        """Hang up."""


class Participant:
    """Anyone who can be seated: a bot, or a person at the site."""

    version: Version | None = None
    awaits_runner = False
    """It is an upload that may play, so any absence is the arena's own."""

    def __init__(self, contestant: Contestant) -> None:
        self.contestant = contestant
        self.transport: Transport | None = None
        self.capacity = 0
        self.seats: dict[str, tuple[OpenMatch, int]] = {}
        """Its open matches by id, and which entrant it is in each."""
        self.due = 0
        """How many of its seats are held for booked matches."""
        self.tournaments_due = 0
        """How many tournaments have a match for it that can be played soon."""
        self.lent_until = -inf
        """When the time that it has given to other owners' challenges will have been made up."""
        self.cut_off: str | None = None
        """Why the arena hung up on it, until it connects again."""
        self.gone = False
        """It has quit, so its open matches do not wait for it."""
        self.missed: deque[WireMessage] = deque(maxlen=_MISSED_KEPT)
        """Results that came while it was away."""
        self.spare_jobs: Callable[[], int] | None = None
        """For an upload: how many more matches its runners can take, of any bot."""

    @property
    def free(self) -> int:
        """How many more matches it can take now."""
        own = max(0, self.capacity - len(self.seats)) if self.transport else 0
        return min(own, self.spare_jobs()) if self.spare_jobs else own

    @property
    def present(self) -> bool:
        """Whether it is online and willing. Busy is not absent."""
        return self.transport is not None and self.capacity > 0

    @property
    def delay(self) -> float:
        """Seconds of each move that are not its doing, and so are credited to its clock."""
        held = LONGEST_HOLD if max(self.capacity, len(self.seats)) >= CROWDED else 0.0
        return self.transport.round_trip + held if self.transport else 0.0

    @property
    def may_return(self) -> bool:
        """Whether a match that has not begun should wait for it."""
        return not self.gone

    @property
    def absence(self) -> str:
        """Why it is not `present`, as a phrase that follows "It"."""
        if self.transport:
            return "was online, but taking no matches"
        return f"was cut off ({self.cut_off})" if self.cut_off else self.contestant.absence

    def is_busy_with(self, purposes: Container[Purpose]) -> bool:
        """Whether it has no seat free, and only matches of these kinds could free one."""
        tables = (table for table, _ in self.seats.values())
        is_full = self.present and len(self.seats) >= self.capacity
        return is_full and all(t.request.purpose in purposes for t in tables)


class Player(Participant):
    """One version of a bot, online or not."""

    version: Version

    def __init__(self, version: Version, rating: Rating) -> None:
        super().__init__(Contestant(version.bot, version.number))
        self.version = version
        self.token_hash = version.token_hash
        """Of the token that it connected with. Each member of a team may have one."""
        self.rating = rating
        self.pins = 0
        """How many tournaments it is entered in. They keep it playing after a newer version."""
        self.notice = ""
        self.exit_cause = ""
        """Why its process ended, if the arena started it and knows."""

    @property
    def may_return(self) -> bool:
        # An author can start a bot again; nobody restarts a local entrant.
        has_ended = self.gone and self.version.kind is BotKind.LOCAL
        return not (has_ended or self.version.owner.banned)

    @property
    def absence(self) -> str:
        if self.version.owner.banned:
            return "could not play, because the organiser had banned its owner"
        if not self.may_return:
            return f"could not play, because {self.exit_cause or 'its process had ended'}"
        return super().absence

    def tell(self, notice: str) -> None:
        """Give its author news, now or when they next ask."""
        self.notice = notice
        if self.transport:
            self.transport.send(pb.ArenaMessage(notice=pb.Notice(text=notice)))


@dataclass(frozen=True)
class MatchRequest:
    """A match that is wanted."""

    pool: str
    terms: Terms
    participants: tuple[Participant | None, ...]
    """By entrant. The stand-in plays for None."""
    purpose: Purpose
    rated: bool = False
    """It is not, all the same, if two of its bots have one owner."""
    owners: Sequence[str] = ()
    """As a tournament names them. Only that can say whose a local entrant is."""
    tournament: str | None = None
    private: bool = False
    also_store: Callable[[Database, MatchRecord, int], None] | None = None
    """Runs in the transaction that stores the match, unless it is void, and is given its `seq`."""
    asked_by: int | None = None
    """The owner whose challenge it is."""
    yardsticks: Sequence[int] = ()
    """The entrants that the others are measured against. It is void if one of them forfeits it."""


class OpenMatch:
    """A booked match that has its seats."""

    def __init__(
        self, request: MatchRequest, absent: Mapping[Participant, str], leeway: Leeway, now: float
    ) -> None:
        self.request = request
        self.offered_at = now
        self.participants = [None if each in absent else each for each in request.participants]
        self.codec = find_codec(request.terms.setup.game.id)
        contestants = [_contestant(participant, absent) for participant in request.participants]
        # Two bots may have become one team's since the table was drawn.
        versions = (each.version for each in request.participants if each and each.version)
        owners = [version.owner.id for version in versions if version.kind is BotKind.SUBMITTED]
        rated = request.rated and all(len(set(ids)) == len(ids) for ids in (owners, request.owners))
        self.match = Match(
            fresh_match_id(), request.terms, contestants, fresh_secret(), rated, leeway
        )
        self.storing = False
        self.record: asyncio.Future[MatchRecord] = asyncio.get_running_loop().create_future()
        """Set once the result is committed and announced."""

    async def result(self) -> MatchRecord:
        """Wait for `record`. Cancelling the wait leaves the match alone."""
        return await asyncio.shield(self.record)

    def held_up_since(self, now: float) -> float:
        """Since when those who failed it kept it waiting. One who was ready and quit did not."""
        states, failures = self.match.states, self.match.offer_failures
        were_ready = all(states[failure.entrant].contribution for failure in failures)
        return now if were_ready else self.offered_at

    def offer_failures(self) -> dict[Participant, OfferFailure]:
        """Those who kept it from starting."""
        return {
            participant: failure
            for failure in self.match.offer_failures
            if (participant := self.participants[failure.entrant])
        }


def _contestant(participant: Participant | None, absent: Mapping[Participant, str]) -> Contestant:
    if participant is None:
        return STAND_IN
    if participant in absent:
        why = absent[participant]
        return replace(participant.contestant, presence=Presence.ABSENT, absence=why)
    return participant.contestant
