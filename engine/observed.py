"""A game without cards as its players meet it: an observation, and perhaps the moves.

That is enough to play one whose rules are elsewhere.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engine.base import BaseGame, BaseState, Setup
from engine.cards import Card
from engine.errors import InputError
from engine.events import Event
from engine.text import quote

SPIEL = "openspiel:"
"""What the name of each of OpenSpiel's games starts with."""

to_json = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


@dataclass(frozen=True, slots=True)
class Observed:
    """The table of a game without cards, as one viewer sees it."""

    text: str
    """JSON, so that nobody who reads it can change the game's own values."""

    @property
    def observation(self) -> Any:
        return json.loads(self.text)


@dataclass(frozen=True, slots=True)
class Moved(Event):
    """A seat made a move, in an open game."""

    seat: int
    move: str

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} plays {self.move}."


@dataclass(frozen=True, slots=True)
class Rolled(Event):
    """What the dice gave at the start or in a move, in an open game that shows every roll."""

    results: tuple[int, ...]

    def tell(self, names: Sequence[str]) -> str:
        return ""  # only the observation says what they mean


class AbsentGame(BaseGame):
    """A game that is known only by its name and edition. Bots can play it, but not look ahead."""

    seats, default_seats = range(2, 9), 2

    def __init__(self, name: str, edition: str) -> None:
        self.name, self.title, self.edition = name, name, edition

    def setup(
        self, players: int | None = None, options: Mapping[str, object] | None = None
    ) -> Setup:
        given = {k: v if isinstance(v, int) else str(v) for k, v in (options or {}).items()}
        return Setup(self, super().setup(players).players, given)

    def repeats(self, setup: Setup) -> int:
        return setup.players if "opening" in setup.options else 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AbsentGame) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    def start(self, setup: Setup, seed: str, deck: Sequence[Card] | None) -> BaseState:
        raise self.absence()

    def absence(self) -> InputError:
        if self.name.startswith(SPIEL):
            pin = f"=={self.edition}" if re.fullmatch(r"[\d.]{1,20}", self.edition) else ""
            return InputError(
                f"{quote(self.name)} needs OpenSpiel; run: pip install open-spiel{pin}"
            )
        return InputError(
            f"this needs the rules of {quote(self.name)}, edition {quote(self.edition)}; give"
            " that very file as --game FILE.py. The match's page on the arena's site links to it"
        )


class UnrunGame(AbsentGame):
    """One whose rules came from an arena. They are only text here, for a sandbox to run."""

    def __init__(self, name: str, edition: str, source: str, file: str) -> None:
        super().__init__(name, edition)
        self.source, self.file = source, file
