"""A match or a lone deal, as a page and the files beside it. Nothing here knows of HTTP."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from arena.records.match_json import ClaimedMatch, is_match
from arena.records.verify import mismatches
from arena.referee.results import Entrant, deal_points
from arena.web.replay.frames import frames
from arena.web.site import Page
from engine import BaseGame, GameFault, InputError, MoveError, Record
from engine.observed import AbsentGame
from engine.records import replay
from engine.text import listed

EVERYTHING = "all"
RECORD_FILE = "record.json"
_YEAR_9999 = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class MoveMark:
    """What a review says of a move. `deal` and `at_move` count from 0."""

    match: str
    deal: int
    at_move: int
    entrant: int
    text: str


class Replay(ABC):
    """Something to play back, at `path`. Deals count from 1, as they do on the page."""

    game: BaseGame
    names: Sequence[str]
    deal_count: int
    title: str
    outcome: str
    """A few words for a list of records."""

    def __init__(self, path: str, data: Any) -> None:
        self.path = path
        self.data = data
        self.seat_views = True
        """Whether a deal can be shown as each seat saw it. Those files are most of its size."""
        self.marks: Sequence[MoveMark] = ()

    @property
    def lacks_rules(self) -> bool:
        """Its result can then be shown, but neither checked nor played back."""
        return isinstance(self.game, AbsentGame)

    @abstractmethod
    def page(self) -> Page:
        """The page, with the verdict on whether the record is sound."""

    @abstractmethod
    def deal_json(self, deal: int, entrant: int | None) -> dict[str, Any]:
        """What static/steps.js loads: a deal as one entrant saw it, or with nothing hidden."""

    def viewers(self) -> Mapping[str, int | None]:
        """Each entrant, and None for all of them, by its name in a file's path."""
        entrants = range(len(self.names) if self.seat_views else 0)
        return {EVERYTHING: None, **{str(entrant): entrant for entrant in entrants}}

    def files(self) -> Iterator[tuple[str, str]]:
        """The path and text of every file that the page may fetch, for a static site."""
        yield f"{self.path}/{RECORD_FILE}", compact(self.data)
        for deal in range(1, self.deal_count + 1):
            for viewer, entrant in self.viewers().items():
                steps = self.deal_json(deal, entrant)
                yield f"{self.path}/deals/{deal}/{viewer}.json", compact(steps)


@dataclass(frozen=True)
class RunningScore:
    """An entrant's row on the page. `points` go by deal, and `forfeited` deals count from 0."""

    name: str
    entrant: Entrant
    points: Sequence[float]
    forfeited: frozenset[int]


class MatchReplay(Replay):
    """A match, from the JSON that `arena export` writes."""

    def __init__(self, path: str, data: Any) -> None:
        super().__init__(path, data)
        self.match = ClaimedMatch.read(data).record()
        if not 0 <= (self.match.finished_at or 0) < _YEAR_9999:
            raise InputError("finished_at: give a time in the years 1970 to 9998")
        self.names = told_apart([entrant.bot for entrant in self.match.entrants])
        self.game = self.match.terms.setup.game
        self.deal_count = 0 if self.lacks_rules else len(self.match.deals)
        self.title = f"{self.game.title} match"
        winners = [n for n, e in zip(self.names, self.match.entrants, strict=True) if e.place == 1]
        self.outcome = f"Won by {listed(winners, 'and')}" if winners else "Void"

    def page(self) -> Page:
        rows = map(self._standing, range(len(self.names)))
        context = {
            "replay": self,
            "match": self.match,
            "setup": self.match.terms.setup,
            "standings": sorted(rows, key=lambda row: row.entrant.place or 0),
            "faults": [] if self.lacks_rules else mismatches(self.data),
        }
        return Page(self.path, "match.html", context)

    def deal_json(self, deal: int, entrant: int | None) -> dict[str, Any]:
        """A mark is on the step before its move, with the choice, and a note on the step after."""
        played = self.match.deals[deal - 1]
        found = frames(self.match.record(played), self.names, entrant, played)
        for mark in self.marks:
            if mark.deal == deal - 1 and entrant in (None, mark.entrant):
                found["steps"][mark.at_move]["mark"] = mark.text
        for note in self.match.notes:
            is_shown = note.deal == deal - 1 and entrant in (None, note.entrant)
            if is_shown and 0 <= note.at_move < len(found["steps"]) - 1:
                found["steps"][note.at_move + 1]["note"] = note.text
        return found

    def _standing(self, entrant: int) -> RunningScore:
        deals = self.match.deals
        points = [deal_points(deal)[entrant] for deal in deals]
        forfeited = frozenset(
            number
            for number, deal in enumerate(deals)
            if any(deal.seats[forfeit.seat] == entrant for forfeit in deal.forfeits)
        )
        name, result = self.names[entrant], self.match.entrants[entrant]
        return RunningScore(name, result, points, forfeited)


class DealReplay(Replay):
    """The record of one deal, whole or in part."""

    def __init__(self, path: str, data: Any) -> None:
        super().__init__(path, data)
        self.record = Record.from_json(data)
        self.record.start()  # refuses a bad seed or deck now, and not when the page is opened
        self.names = [f"Seat {seat}" for seat in range(self.record.setup.players)]
        self.deal_count = 1
        self.game = self.record.setup.game
        self.title = f"{self.game.title} deal"
        self.outcome = f"Moves: {len(self.record.moves):,}"

    def page(self) -> Page:
        faults = []
        try:
            replay(self.record)
        except MoveError as error:
            faults.append(str(error))
        except (Exception, SystemExit) as error:
            faults.append(str(GameFault.of(error, self.game.file)))
        context = {"replay": self, "setup": self.record.setup, "faults": faults}
        return Page(self.path, "deal.html", context)

    def deal_json(self, deal: int, entrant: int | None) -> dict[str, Any]:
        return frames(self.record, self.names, entrant)


def read_replay(path: str, data: object) -> Replay:
    """Parsed JSON of either kind. Raises `InputError` if it is neither."""
    return MatchReplay(path, data) if is_match(data) else DealReplay(path, data)


def compact(data: object) -> str:
    """JSON on one line, so that a download is also a line of an export."""
    return json.dumps(data, separators=(",", ":")) + "\n"


def told_apart(names: Sequence[str]) -> list[str]:
    """A name that repeats gets a number: "low (1)", "low (2)"."""
    return [
        f"{name} ({names[: i + 1].count(name)})" if names.count(name) > 1 else name
        for i, name in enumerate(names)
    ]
