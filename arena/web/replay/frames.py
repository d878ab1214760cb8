"""A deal as the replay loads it: a frame and a sentence for each move, for one viewer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any

from arena.referee.results import DealRecord, Forfeit, Incident
from arena.referee.sights import DealSights, Sight
from arena.web.table.drawing import Note, find_drawing
from arena.web.table.frame import Frame, frame, sentence
from engine import Game, MoveError, Record, State
from engine.events import Private
from engine.records import steps
from engine.text import ordinal


@dataclass(frozen=True)
class StepWriter:
    """Turns sights into the steps that static/steps.js reads. It shows all that it is given."""

    game: Game
    names: Sequence[str]
    bottom: int
    places: Sequence[int]
    forfeits: Sequence[Forfeit] = ()
    incidents: Sequence[Incident] = ()
    times_ms: Mapping[int, int] = field(default_factory=dict)
    moves: Mapping[int, str] = field(default_factory=dict)
    """For a move that has no event. These and the times go by its number, from 1."""

    def steps(self, sights: Iterable[Sight], first: int = 0) -> Iterator[dict[str, Any]]:
        before, last = None, None
        for sight in sights:
            if sight.made >= first:
                whole = self._frame(sight)
                yield {**self._step(before, sight), "changes": changes(last, whole)}
                last = whole
            before = sight

    def _step(self, before: Sight | None, sight: Sight) -> dict[str, Any]:
        made, step = sight.made, dict[str, Any]()
        if before is None or before.to_move is None:
            opening = self.game.introduce(sight.table, self.names)
            step["sentence"] = " ".join(["The cards are dealt.", *opening])
        else:
            said = sentence(self.game, sight.events, before.table, sight.table, self.names)
            unsaid = f"plays {self.moves[made]}" if made in self.moves else "makes a move"
            step["sentence"] = said or f"{self.names[before.to_move]} {unsaid}."
            if before.to_move in self._forfeited(made - 1):
                step["stand_in"] = True
            elif made in self.times_ms:
                step["time_ms"] = self.times_ms[made]
        if incidents := [self._incident(i) for i in self.incidents if i.at_move == made]:
            step["incidents"] = incidents
        return step

    def _incident(self, incident: Incident) -> str:
        who = f"{self.names[incident.seat]} ({incident.kind})"
        return f"{who}: {incident.detail}" if incident.detail else who

    def _forfeited(self, made: int) -> set[int]:
        return {forfeit.seat for forfeit in self.forfeits if forfeit.at_move <= made}

    def _frame(self, sight: Sight) -> Frame:
        notes: dict[int, list[Note]] = {seat: [] for seat in range(len(self.names))}
        if sight.to_move is None:
            for seat, place in enumerate(self.places):
                notes[seat].append(Note(f"{ordinal(place)} place", urgent=place == 1))
        for seat in self._forfeited(sight.made):
            notes[seat].append(Note("Forfeited"))
        return frame(
            self.game,
            sight.table,
            self.names,
            sight.to_move,
            hands=sight.hands,
            legal=sight.legal,
            bottom=self.bottom,
            notes=notes,
        )


def live_steps(game: Game, entrants: Sequence[str], seen: DealSights) -> list[dict[str, Any]]:
    """The steps of a stretch of a deal, as the referee built it for one viewer."""
    names = [entrants[seated] for seated in seen.seats]
    times = {sight.made: ms for sight, ms in zip(seen.sights, seen.times_ms, strict=True)}
    writer = StepWriter(
        game, names, seen.viewer or 0, seen.places, seen.forfeits, seen.incidents, times
    )
    return list(writer.steps(seen.sights, seen.first))


@dataclass(frozen=True)
class DealFrames:
    """A recorded deal seen by the seat `viewer`, or with all hands shown if that is None."""

    record: Record
    names: Sequence[str]
    viewer: int | None = None
    refereed: DealRecord | None = None
    """The referee's account, if the deal is of a match."""

    def to_json(self) -> dict[str, Any]:
        """`steps[n]` is the deal after n moves. A record is shown as far as it is legal."""
        state, fault = self.record.start(), None
        sights, told = [self._sight(state, 0, len(state.log))], len(state.log)
        try:
            for made, _ in enumerate(steps(state, self.record.moves), 1):
                sights.append(self._sight(state, made, told))
                told = len(state.log)
        except MoveError as error:
            fault = f"The record breaks the rules at {error}."
        shown = list(self._writer(sights, state.places or ()).steps(sights))
        if not fault and state.to_move is not None:
            shown[-1]["sentence"] += " The record stops here."
        return {"steps": shown, "fault": fault, "stalls_from": self._stalls_from(sights)}

    def _sees(self, seat: int | None) -> bool:
        return self.viewer in (None, seat)

    def _sight(self, state: State, made: int, since: int) -> Sight:
        if self.viewer is None:
            events = [e.own if isinstance(e, Private) else e for e in state.log[since:]]
        else:
            events = state.events(self.viewer, since)
        hands = {seat: hand[:] for seat, hand in enumerate(state.hands) if self._sees(seat)}
        legal = state.legal if self._sees(state.to_move) else ()
        return Sight(made, state.table(), hands, events, state.to_move, legal)

    def _writer(self, sights: Sequence[Sight], places: Sequence[int]) -> StepWriter:
        played = zip(sights, self.record.moves, strict=False)
        moves = {before.made + 1: move for before, move in played if self._sees(before.to_move)}
        plain = StepWriter(
            self.record.setup.game, self.names, self.viewer or 0, places, moves=moves
        )
        if not (deal := self.refereed):
            return plain
        return replace(
            plain,
            places=deal.places,
            forfeits=deal.forfeits,
            # The refusal of a move lists the legal ones, which other seats never saw.
            incidents=[i if self._sees(i.seat) else replace(i, detail="") for i in deal.incidents],
            times_ms=dict(enumerate(deal.times_ms, 1)),
        )

    def _stalls_from(self, sights: Sequence[Sight]) -> int | None:
        """The last move that made progress, if the deal was then stopped for lack of it."""
        draw = find_drawing(self.record.setup.game.name)
        for back, sight in enumerate(reversed(sights)):
            if draw(sight.table, self.names).stalls_in != back:
                return sight.made + 1 if back else None
        return 0


def changes(old: Any, new: Any) -> Any:
    """What static/steps.js merges into `old` to get `new`. Most of a frame outlasts a move.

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
