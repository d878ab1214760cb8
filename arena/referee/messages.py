"""What the referee and a bot say to each other. proto/arena/v1/play.proto describes each field.

Those of each move and deal are not frozen, because freezing triples the cost of making one.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

from arena.referee.terms import Terms
from engine import Event, View


@dataclass(frozen=True, slots=True)
class Offer:
    match_id: str
    terms: Terms
    rated: bool
    commitment: str


@dataclass(frozen=True, slots=True)
class MatchStart:
    match_id: str
    entrants: tuple[str, ...]
    you: int


@dataclass(slots=True)
class DealStart:
    match_id: str
    deal: int
    seats: tuple[int, ...]


@dataclass(slots=True)
class Turn:
    match_id: str
    turn_id: int
    deal: int
    legal: list[str]
    view: View[Any]
    events: list[Event]
    first_event: int
    time_left_ms: int
    refusal: str = ""


@dataclass(slots=True)
class DealEnd:
    match_id: str
    deal: int
    seats: tuple[int, ...]
    view: View[Any]
    events: list[Event]
    first_event: int
    places: tuple[int, ...]
    incidents: tuple[str, ...]
    points: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class MatchEnd:
    match_id: str
    void_reason: str = ""
    points: tuple[float, ...] = ()
    places: tuple[int, ...] = ()
    secret: str = ""
    contributions: tuple[str, ...] = ()
    checksum: str = ""


@dataclass(frozen=True, slots=True)
class Ready:
    match_id: str
    contribution: str
    skip_forced_moves: bool = False


@dataclass(frozen=True, slots=True)
class Decline:
    match_id: str
    reason: str


@dataclass(slots=True)
class Move:
    match_id: str
    turn_id: int
    move: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class Failure:
    match_id: str
    turn_id: int
    detail: str


ToBot: TypeAlias = Offer | MatchStart | DealStart | Turn | DealEnd | MatchEnd
FromBot: TypeAlias = Ready | Decline | Move | Failure
Outgoing: TypeAlias = list[tuple[int, ToBot]]
"""Messages to send, in order, each with the entrant that it is for."""
