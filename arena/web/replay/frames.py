"""A deal as the replay loads it: a frame and a sentence for each move, for one viewer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, is_dataclass
from itertools import islice
from typing import Any

from arena.referee.results import DealRecord, Incident
from arena.web.table.drawing import Note
from arena.web.table.frame import Frame, frame, sentence
from engine import MoveError, Record, State
from engine.events import Event, Private
from engine.records import steps
from engine.text import ordinal

SPECTATOR = -1
"""A viewer who has no seat, and so sees no hand."""


@dataclass(frozen=True)
class DealFrames:
    """A deal seen by the seat `viewer`, or with all hands shown if that is None."""

    record: Record
    names: Sequence[str]
    viewer: int | None = None
    refereed: DealRecord | None = None
    """The referee's account, if the deal is of a match."""

    def to_json(self) -> dict[str, Any]:
        """`steps[n]` is the deal after n moves. A record is shown as far as it is legal."""
        shown: list[dict[str, Any]] = []
        fault, last = None, None
        try:
            for step, whole in self._changes(0):
                shown.append(step)
                last = whole
        except MoveError as error:
            fault = f"The record breaks the rules at {error}."
        if not fault and last and last.to_move is not None:
            shown[-1]["sentence"] += " The record stops here."
        return {"steps": shown, "fault": fault}

    def part(self, first: int, most: int) -> list[dict[str, Any]]:
        """Some of the `steps` of a deal that may still be under way."""
        return [step for step, _ in islice(self._changes(first), most)]

    def _changes(self, first: int) -> Iterator[tuple[dict[str, Any], Frame]]:
        last = None
        for step, whole in self._steps(first):
            yield {**step, "changes": changes(last, whole)}, whole
            last = whole

    def _steps(self, first: int) -> Iterator[tuple[dict[str, Any], Frame]]:
        game, state = self.record.setup.game, self.record.start()
        table, told = state.table(), len(state.log)
        opening = " ".join(["The cards are dealt.", *game.introduce(table, self.names)])
        if first == 0:
            yield self._step(0, opening), self._frame(state, 0)
        for made, step in enumerate(steps(state, self.record.moves), 1):
            before, table = table, state.table()
            since, told = told, len(state.log)
            if made < first:
                continue
            said = sentence(game, self._events(state, since), before, table, self.names)
            said = said or f"{self.names[step.seat]} plays {step.move}."
            yield self._step(made, said, step.seat), self._frame(state, made)

    def _events(self, state: State, since: int) -> list[Event]:
        if self.viewer is not None:
            return state.events(self.viewer, since)
        return [e.own if isinstance(e, Private) else e for e in state.log[since:]]

    def _step(self, made: int, said: str, mover: int | None = None) -> dict[str, Any]:
        step: dict[str, Any] = {"sentence": said}
        if deal := self.refereed:
            if mover in self._forfeited(made - 1):
                step["stand_in"] = True
            elif 0 < made <= len(deal.times_ms):
                step["time_ms"] = deal.times_ms[made - 1]
            if incidents := [self._incident(i) for i in deal.incidents if i.at_move == made]:
                step["incidents"] = incidents
        return step

    def _incident(self, incident: Incident) -> str:
        who = f"{self.names[incident.seat]} ({incident.kind})"
        # The refusal of a move lists the legal ones, which other seats never saw.
        return f"{who}: {incident.detail}" if self.viewer in (None, incident.seat) else who

    def _forfeited(self, made: int) -> set[int]:
        forfeits = self.refereed.forfeits if self.refereed else ()
        return {forfeit.seat for forfeit in forfeits if forfeit.at_move <= made}

    def _frame(self, state: State, made: int) -> Frame:
        seats = range(len(self.names))
        notes: dict[int, list[Note]] = {seat: [] for seat in seats}
        if state.places is not None:
            places = self.refereed.places if self.refereed else state.places
            for seat, place in enumerate(places):
                notes[seat].append(Note(f"{ordinal(place)} place", urgent=place == 1))
        for seat in self._forfeited(made):
            notes[seat].append(Note("Forfeited"))
        return frame(
            self.record.setup.game,
            state.table(),
            self.names,
            state.to_move,
            hands={seat: state.hands[seat] for seat in seats if self.viewer in (None, seat)},
            legal=state.legal,
            bottom=max(self.viewer or 0, 0),
            notes=notes,
        )


def changes(old: Any, new: Any) -> Any:
    """What static/reel.js merges into `old` to get `new`. Most of a frame outlasts a move.

    An object lists the keys, or the positions in a list, that changed; any other value replaces.
    """
    if isinstance(new, tuple):
        if not isinstance(old, tuple) or len(old) != len(new):
            return [changes(None, item) for item in new]
        return {at: changes(old[at], item) for at, item in enumerate(new) if item != old[at]}
    if not is_dataclass(new):
        return new
    before = {} if old is None else vars(old)
    return {
        name: changes(before.get(name), value)
        for name, value in vars(new).items()
        if old is None or value != before[name]
    }
