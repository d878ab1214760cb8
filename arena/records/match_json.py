"""A match as JSON: what `arena export` writes and `arena verify` reads."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, FiniteFloat, StrictBool, StrictInt, ValidationError

from arena.referee import seeds
from arena.referee.notes import MoveNote
from arena.referee.results import DealRecord, Entrant, Forfeit, Incident, IncidentKind, MatchRecord
from arena.referee.terms import Terms
from engine import InputError, Record, find_game, points
from engine.text import iso_time, printable


def to_json(match: MatchRecord) -> dict[str, Any]:
    """The match, whole."""
    setup = match.terms.setup
    return {
        "id": match.id,
        "game": setup.game.name,
        **({"rules": setup.game.edition} if setup.game.edition else {}),
        "players": setup.players,
        "options": dict(setup.options),
        "pool": match.pool,
        "tournament": match.tournament,
        "status": "finished" if match.void_reason is None else "void",
        "void_reason": match.void_reason,
        "rated": match.rated,
        "finished_at": None if match.finished_at is None else iso_time(match.finished_at),
        "clock": {"move_time": match.terms.move_time, "bank": match.terms.bank},
        "commitment": seeds.commitment(match.secret),
        "secret": match.secret,
        "checksum": match.checksum,
        **({"shuffle": 1 if match.old_shuffle else 2} if setup.has_doubled_pack else {}),
        "entrants": [_fields(entrant) for entrant in match.entrants],
        "deals": [_deal_json(match, deal) for deal in match.deals],
        **({"notes": [_fields(note) for note in match.notes]} if match.notes else {}),
    }


def is_match(data: object) -> bool:
    """Whether parsed JSON is meant as a match, and not as the record of one deal."""
    return isinstance(data, dict) and "deals" in data and "moves" not in data


def _deal_json(match: MatchRecord, deal: DealRecord) -> dict[str, Any]:
    return match.record(deal).to_json() | {
        "seats": list(deal.seats),
        "places": list(deal.places),
        "points": list(deal.points),
        "winnings": list(deal.winnings),
        "times_ms": list(deal.times_ms),
        "forfeits": [_fields(forfeit) for forfeit in deal.forfeits],
        "incidents": [_fields(incident) for incident in deal.incidents],
    }


def _fields(value: Entrant | Forfeit | Incident | MoveNote) -> dict[str, Any]:
    return {name: getattr(value, name) for name in value.__slots__}


T = TypeVar("T")
Items = Annotated[list[T], Field(fail_fast=True)]
"""A list that is refused at its first wrong item, since a million errors would fill the memory."""


class ClaimedEntrant(BaseModel):
    bot: str
    version: int
    contribution: str
    points: float
    place: StrictInt | None
    forfeits: StrictInt
    left: StrictBool | None = None

    def record(self) -> Entrant:
        return Entrant(**self.model_dump(exclude={"left"}), left=bool(self.left))


class ClaimedIncident(BaseModel):
    seat: StrictInt
    kind: IncidentKind
    detail: str
    at_move: StrictInt = 0


class ClaimedDeal(BaseModel):
    game: str
    rules: str | None = None
    players: StrictInt
    options: dict[str, Any] = {}
    seed: str
    deck: Items[str] | None = None
    moves: Items[str]
    seats: Items[StrictInt]
    places: Items[StrictInt]
    forfeits: Items[Forfeit]
    incidents: Items[ClaimedIncident]
    points: Items[FiniteFloat] | None = None
    winnings: Items[int] | None = None
    times_ms: Items[int] | None = None

    def engine_record(self) -> Record:
        return Record.from_json(dict(self))

    def record(self) -> DealRecord:
        given = tuple(self.points or ())
        return DealRecord(
            seed=self.seed,
            seats=tuple(self.seats),
            moves=tuple(self.moves),
            times_ms=self.times_ms or [0] * len(self.moves),
            places=tuple(self.places),
            forfeits=tuple(self.forfeits),
            incidents=tuple(Incident(**dict(incident)) for incident in self.incidents),
            winnings=tuple(self.winnings or ()),
            given_points=() if given == points(self.places) else given,
        )


class ClaimedClock(BaseModel):
    move_time: float
    bank: float


class ClaimedMatch(BaseModel):
    """JSON in the shape of a match. Nothing in it has been checked against the rules."""

    id: str
    game: str
    rules: str | None = None
    players: StrictInt | None = None
    options: dict[str, Any] | None = None
    pool: str | None = None
    tournament: str | None = None
    status: Literal["finished", "void"]
    void_reason: str | None = None
    rated: StrictBool
    finished_at: datetime | None = None
    clock: ClaimedClock
    commitment: str
    secret: str
    checksum: str | None = None
    shuffle: Literal[1, 2] | None = None
    """Of a doubled pack: 1 is that of release 0.1.0. Exports of 0.1.0 and 0.2.0 do not say."""
    entrants: Items[ClaimedEntrant]
    deals: Items[ClaimedDeal]
    notes: Items[MoveNote] = []

    @classmethod
    def read(cls, data: object) -> "ClaimedMatch":
        """Read parsed JSON, or say which key is missing or of the wrong type."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            where = printable(".".join(map(str, first["loc"])), 80) or "it"
            fault = "is missing" if first["type"] == "missing" else f"is wrong: {first['msg']}"
            raise InputError(f"this is not a match: {where} {fault}") from None

    @property
    def may_have_old_shuffle(self) -> bool:
        return self.shuffle != 2 and self.terms().setup.has_doubled_pack

    def terms(self) -> Terms:
        options = self.deals[0].options if self.options is None and self.deals else self.options
        setup = find_game(self.game, self.rules).setup(len(self.entrants), options)
        return Terms(setup, len(self.deals) or 1, self.clock.move_time, self.clock.bank)

    def record(self) -> MatchRecord:
        """The match as it claims to be. Its seats are checked to exist, and nothing more."""
        seats = list(range(len(self.entrants)))
        for number, deal in enumerate(self.deals, 1):
            named = {forfeit.seat for forfeit in deal.forfeits} | {i.seat for i in deal.incidents}
            if sorted(deal.seats) != seats or len(deal.places) != len(seats) or named - {*seats}:
                raise InputError(f"deal {number}: its seats do not fit {len(seats)} entrants")
            if deal.points is not None and len(deal.points) != len(seats):
                raise InputError(f"deal {number}: its points do not fit {len(seats)} entrants")
        return MatchRecord(
            id=self.id,
            terms=self.terms(),
            rated=self.rated,
            secret=self.secret,
            entrants=tuple(entrant.record() for entrant in self.entrants),
            deals=tuple(deal.record() for deal in self.deals),
            void_reason=None if self.status == "finished" else self.void_reason or "it is void",
            pool=self.pool,
            tournament=self.tournament,
            finished_at=self.finished_at.timestamp() if self.finished_at else None,
            notes=tuple(self.notes),
            old_shuffle=self.may_have_old_shuffle,
        )
