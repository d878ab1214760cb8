"""One deal under way: its state, what each seat has been told, and what has gone wrong."""

from array import array
from sys import intern
from typing import Any

from arena.referee.results import (
    DealRecord,
    Forfeit,
    Incident,
    IncidentKind,
    places_after_forfeits,
    points_after_forfeits,
)
from arena.referee.seating import seating
from engine import Event, GameFault, MoveError, Setup, View

MAX_INCIDENTS = 10
"""A seat's incidents that are kept in one deal, besides the one that forfeits it."""
_GAME_ERRORS = (Exception, SystemExit)


class Deal:
    """The referee's bookkeeping around an engine state. What the game raises is a `GameFault`."""

    def __init__(self, setup: Setup, number: int, seed: str) -> None:
        self.number = number
        self.seed = seed
        self.seats = seating(setup.players, number)
        self.moves: list[str] = []
        self.forfeits: dict[int, Forfeit] = {}
        self.incidents: list[Incident] = []
        self.incident_times: list[float] = []
        self._times_ms = array("I")
        self._log_told = [0] * setup.players
        self._events_told = [0] * setup.players
        self._file = setup.game.file
        try:
            self.state = setup.start(seed)
            self._purses = self.state.chips()[:-1]
            opening = setup.game.opening(setup, seed)
        except _GAME_ERRORS as error:
            raise GameFault.of(error, self._file) from error
        for move in opening:
            self.play(move)

    def play(self, move: str, time_ms: int = 0) -> None:
        """Make a move, or raise `MoveError`."""
        legal = self.state.legal
        try:
            self.state.play(move)
        except _GAME_ERRORS as error:
            if isinstance(error, MoveError) and move not in legal:
                raise
            raise GameFault.of(error, self._file) from error
        self.moves.append(intern(move))
        self._times_ms.append(time_ms)

    def show(self, seat: int) -> tuple[View[Any], list[Event], int]:
        """A seat's view, its new events, and how many came before those.

        Nothing of the deal reaches a bot by any other way.
        """
        state, first = self.state, self._events_told[seat]
        events = state.events(seat, self._log_told[seat])
        self._log_told[seat] = len(state.log)
        self._events_told[seat] = first + len(events)
        try:
            return state.view(seat), events, first
        except _GAME_ERRORS as error:
            raise GameFault.of(error, self._file) from error

    def retell(self, seat: int) -> None:
        """Have the next `show` give this seat its whole history."""
        self._log_told[seat] = self._events_told[seat] = 0

    def note(self, seat: int, kind: IncidentKind, detail: str, now: float) -> None:
        """Keep an incident that does not forfeit the deal."""
        if sum(incident.seat == seat for incident in self.incidents) < MAX_INCIDENTS:
            self._keep(seat, kind, detail, now)

    def forfeit(
        self, seat: int, cause: tuple[IncidentKind, str] | None = None, now: float = 0.0
    ) -> None:
        """Put a seat last, and hand it to the stand-in."""
        self.forfeits[seat] = Forfeit(seat, len(self.moves))
        if cause:
            self._keep(seat, *cause, now)

    def record(self) -> DealRecord:
        """The deal so far. It has `places` once it is over."""
        places = self.state.places
        return DealRecord(
            self.seed,
            self.seats,
            tuple(self.moves),
            self._times_ms,
            places_after_forfeits(places, self.forfeits) if places else (),
            tuple(self.forfeits.values()),
            tuple(self.incidents),
            tuple(
                end - start for start, end in zip(self._purses, self.state.chips(), strict=False)
            ),
            points_after_forfeits(self.state.given_points, self.forfeits),
        )

    def _keep(self, seat: int, kind: IncidentKind, detail: str, now: float) -> None:
        self.incidents.append(Incident(seat, kind, detail, len(self.moves)))
        self.incident_times.append(now)


def stand_in(legal: list[str]) -> str:
    """The move made for a seat with no bot: the first in text order, so anyone can predict it."""
    return legal[0]
