"""What is left when a match is over, and how it is scored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import fsum, inf
from statistics import fmean

from arena.referee import seeds
from arena.referee.messages import MatchEnd
from arena.referee.notes import MoveNote
from arena.referee.terms import Terms
from engine import Record, places_by, points

FORFEITS_TO_LOSE_MATCH = 3


class IncidentKind(StrEnum):
    """The kinds of incident."""

    ILLEGAL = "illegal"
    TIMEOUT = "timeout"
    ERROR = "error"
    DISCONNECT = "disconnect"
    ABSENT = "absent"


@dataclass(frozen=True, slots=True)
class Incident:
    """Something that went wrong for a seat, after `at_move` moves of the deal."""

    seat: int
    kind: IncidentKind
    detail: str
    at_move: int


@dataclass(frozen=True, slots=True)
class Forfeit:
    """The stand-in played for `seat` after `at_move` moves."""

    seat: int
    at_move: int


@dataclass(frozen=True, slots=True)
class DealRecord:
    """A finished deal. `seats` gives each seat's entrant, and `places` are after forfeits."""

    seed: str
    seats: tuple[int, ...]
    moves: tuple[str, ...]
    times_ms: Sequence[int]
    places: tuple[int, ...]
    forfeits: tuple[Forfeit, ...] = ()
    incidents: tuple[Incident, ...] = ()
    winnings: tuple[int, ...] = ()
    """Chips won or lost, by seat; empty in a game without stakes."""
    given_points: tuple[float, ...] = ()
    """The game's own points, after forfeits; empty if they follow from the places."""

    @property
    def points(self) -> tuple[float, ...]:
        """By seat, after forfeits."""
        return self.given_points or points(self.places)


@dataclass(frozen=True, slots=True)
class Entrant:
    """How one bot did in a match."""

    bot: str
    version: int
    contribution: str
    points: float = 0.0
    place: int | None = None
    """None in a void match."""
    forfeits: int = 0
    """Deals, counting those after it left."""
    left: bool = False
    """Whether it forfeited the whole match."""


@dataclass(frozen=True, slots=True)
class TimeUse:
    """The time that one bot was charged in a match, and the time that it was let off."""

    moves: int = 0
    total_ms: int = 0
    slowest_ms: int = 0
    """Of its moves, and of the turns that it forfeited."""
    credited_ms: int = 0
    """Allowed for its round trips."""
    away_ms: int = 0
    """That its clock stood still while it was disconnected."""

    @property
    def held_ms(self) -> int:
        """About how long its table waited for it. Its slowest turn stands for any time-out."""
        return self.total_ms + self.slowest_ms + self.credited_ms + self.away_ms


@dataclass(frozen=True)
class MatchRecord:
    """A match that is over."""

    id: str
    terms: Terms
    rated: bool
    secret: str
    entrants: tuple[Entrant, ...]
    deals: tuple[DealRecord, ...]
    void_reason: str | None = None
    pool: str | None = None
    tournament: str | None = None
    finished_at: float | None = None
    """Seconds since 1970."""
    notes: tuple[MoveNote, ...] = ()
    """Only those that the holder of this record may see. The referee's own result has none."""
    old_shuffle: bool = False
    """Whether it is from release 0.1.0, which shuffled a doubled pack in another way."""

    @property
    def checksum(self) -> str:
        return seeds.checksum(self.secret, (deal.moves for deal in self.deals))

    @property
    def widest_gap(self) -> float | None:
        """The most by which two seats' points can differ in a deal, if the game gives its own."""
        if not any(deal.given_points for deal in self.deals):
            return None
        setup = self.terms.setup
        seen = max(max(deal.points) - min(deal.points) for deal in self.deals)
        return max(seen, setup.game.widest_gap(setup)) or 1.0

    def record(self, deal: DealRecord) -> Record:
        """One of its deals, as the engine replays it."""
        return Record(self.terms.setup, deal.seed, deal.moves)

    def last_incident(self, entrant: int) -> Incident:
        """Of an entrant that has had one."""
        return next(
            incident
            for deal in reversed(self.deals)
            for incident in reversed(deal.incidents)
            if deal.seats[incident.seat] == entrant
        )

    def ending(self) -> MatchEnd:
        """What the bots are told."""
        if self.void_reason is not None:
            return MatchEnd(self.id, self.void_reason, secret=self.secret)
        return MatchEnd(
            self.id,
            points=tuple(entrant.points for entrant in self.entrants),
            places=tuple(entrant.place or 0 for entrant in self.entrants),
            secret=self.secret,
            contributions=tuple(entrant.contribution for entrant in self.entrants),
            checksum=self.checksum,
        )


def places_after_forfeits(places: Sequence[int], forfeited: Collection[int]) -> tuple[int, ...]:
    """Forfeited seats are last, and level with each other. The rest keep their order."""
    last = len(places) + 1
    return places_by([last if seat in forfeited else place for seat, place in enumerate(places)])


def points_after_forfeits(given: Sequence[float], forfeited: Collection[int]) -> tuple[float, ...]:
    """A forfeited seat gets the deal's lowest points. The rest keep their order, and move up.

    So a forfeit never earns more than playing the same moves would, and costs no other seat.
    """
    if not given or not forfeited:
        return tuple(given)
    stayed = sorted((won for seat, won in enumerate(given) if seat not in forfeited), reverse=True)
    raised = list(zip(stayed, sorted(given, reverse=True), strict=False))

    def shared(won: float) -> float:
        level = [new for old, new in raised if old == won]
        return fsum(level) / len(level)

    return tuple(min(given) if s in forfeited else shared(won) for s, won in enumerate(given))


def deal_points(deal: DealRecord) -> list[float]:
    """A deal's points, by entrant."""
    return [won for _, won in sorted(zip(deal.seats, deal.points, strict=True))]


def means_of(values: Sequence[float], repeats: int) -> list[float]:
    """From a value for each deal, one for each start. Only these are independent of each other."""
    return [fmean(values[first : first + repeats]) for first in range(0, len(values), repeats)]


def scored(entrants: Sequence[Entrant], deals: Sequence[DealRecord]) -> tuple[Entrant, ...]:
    """The entrants with their points, forfeits and places. One that left is last."""
    totals, forfeits = [0.0] * len(entrants), [0] * len(entrants)
    left = [False] * len(entrants)
    for deal in deals:
        totals = [a + b for a, b in zip(totals, deal_points(deal), strict=True)]
        for forfeit in deal.forfeits:
            forfeits[deal.seats[forfeit.seat]] += 1
        for incident in deal.incidents:
            left[deal.seats[incident.seat]] |= incident.kind is IncidentKind.ABSENT
    left = [was or n >= FORFEITS_TO_LOSE_MATCH for was, n in zip(left, forfeits, strict=True)]
    totals = [round(won, 6) + 0.0 for won in totals]  # so that 0.1 + 0.2 is level with 0.3
    places = places_by([inf if gone else -won for gone, won in zip(left, totals, strict=True)])
    return tuple(
        Entrant(e.bot, e.version, e.contribution, totals[i], places[i], forfeits[i], left[i])
        for i, e in enumerate(entrants)
    )
