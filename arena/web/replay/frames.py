"""A deal as the replay loads it: a frame and a sentence for each move, for one viewer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

from arena.referee.results import DealRecord
from arena.referee.sights import DealSights, Sight, deal_sights
from arena.web.table.drawing import Note, find_drawing
from arena.web.table.frame import BoardFrame, Frame, frame
from engine import BaseGame, GameFault, MoveError, Record
from engine.observed import Moved
from engine.records import steps
from engine.text import ordinal


@dataclass(frozen=True)
class StepWriter:
    """Turns sights into the steps that static/steps.js reads. It shows all that it is given."""

    game: BaseGame
    entrants: Sequence[str]
    seen: DealSights

    @property
    def names(self) -> list[str]:
        """By seat."""
        return [self.entrants[entrant] for entrant in self.seen.seats]

    def steps(self) -> Iterator[dict[str, Any]]:
        before, last = None, None
        times = iter(self.seen.times_ms)
        for sight in self.seen.sights:
            time_ms = next(times, None)
            if sight.made >= self.seen.first:
                whole = self._frame(sight, before)
                yield {**self._step(before, sight, time_ms), "changes": changes(last, whole)}
                last = whole
            before = sight

    def stalls_from(self) -> int | None:
        """The last move that made progress, if the deal was then stopped for lack of it."""
        if self.game.edition:
            return None
        draw = find_drawing(self.game.name)
        for back, sight in enumerate(reversed(self.seen.sights)):
            if draw(sight.table, self.names).stalls_in != back:
                return sight.made + 1 if back else None
        return 0

    def _step(self, before: Sight | None, sight: Sight, time_ms: int | None) -> dict[str, Any]:
        step, names = dict[str, Any](), self.names
        if before is None or before.to_move is None:
            opening = self.game.introduce(sight.table, names)
            begun = "The deal begins." if self.game.edition else "The cards are dealt."
            step["sentence"] = " ".join([begun, *opening])
        elif sight.is_opening:
            [move] = (event.move for event in sight.events if isinstance(event, Moved))
            step["sentence"] = f"Opening: the referee plays {move} for {names[before.to_move]}."
        else:
            step["sentence"] = self._sentence(before, before.to_move, sight)
            if before.to_move in self._forfeited(before):
                step["stand_in"] = True
            elif time_ms is not None:
                step["time_ms"] = time_ms
        incidents = [
            f"{names[i.seat]} ({i.kind})" + (i.detail and f": {i.detail}")
            for i in self.seen.incidents
            if i.at_move == sight.made
        ]
        return step | {"incidents": incidents} if incidents else step

    def _sentence(self, before: Sight, mover: int, after: Sight) -> str:
        names = self.names
        for seat in self._forfeited(before):
            names[seat] += "'s stand-in"
        told = [self.game.narrate(e, before.table, after.table, names) for e in after.events]
        unsaid = f"plays {after.move}" if after.move else "makes a move"
        return " ".join(filter(None, told)) or f"{names[mover]} {unsaid}."

    def _forfeited(self, sight: Sight) -> set[int]:
        return {forfeit.seat for forfeit in self.seen.forfeits if forfeit.at_move <= sight.made}

    def _frame(self, sight: Sight, before: Sight | None) -> Frame | BoardFrame:
        notes: dict[int, list[Note]] = {seat: [] for seat in range(len(self.entrants))}
        if sight.to_move is None:
            for seat, place in enumerate(self.seen.places):
                joint = "joint " if self.game.edition and self.seen.places.count(place) > 1 else ""
                notes[seat].append(Note(f"{joint}{ordinal(place)} place", urgent=place == 1))
        for seat in self._forfeited(sight):
            notes[seat].append(Note("Forfeited"))
        return frame(self.game, sight, self.names, self.seen.viewer or 0, notes, before)


def frames(
    record: Record, names: Sequence[str], viewer: int | None = None, deal: DealRecord | None = None
) -> dict[str, Any]:
    """A recorded deal as one entrant saw it or, with no `viewer`, with nothing hidden.

    `steps[n]` is the deal after n moves. A record is shown as far as it is legal. `deal` is the
    referee's account, if the deal is of a match.
    """
    state, legal, fault, everyone = record.start(), 0, None, range(len(names))
    try:
        for _ in steps(state, record.moves):
            legal += 1
    except MoveError as error:
        fault = f"The record breaks the rules at {error}."
    except (Exception, SystemExit) as error:
        fault = f"The game's own code fails here: {GameFault.of(error, record.setup.game.file)}"
    record = replace(record, moves=record.moves[:legal])
    deal = deal or DealRecord(record.seed, tuple(everyone), record.moves, (), state.places or ())
    seen = deal_sights(record, deal, everyone if viewer is None else [viewer], 0, legal + 1)
    writer = StepWriter(record.setup.game, names, seen)
    shown = list(writer.steps())
    if not fault and state.to_move is not None:
        shown[-1]["sentence"] += " The record stops here."
    return {"steps": shown, "fault": fault, "stalls_from": writer.stalls_from()}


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
