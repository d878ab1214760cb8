"""A deal of one of OpenSpiel's games, behind the interface of a game in one file.

Five of them have a picture, which is read from the text that OpenSpiel gives for a position.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterable
from copy import copy
from itertools import accumulate
from typing import Any, ClassVar, Self

import pyspiel

from engine.options import Options
from engine.rules import MOST_SIDES, Board, Cell, Dice, Rules
from engine.scoring import places_by

_PUBLIC = pyspiel.IIGObservationType(
    public_info=True, perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE
)
_SEATS = {"x": 0, "o": 1}
_CHESSMEN = dict(zip("kqrbnp", "♚♛♜♝♞♟", strict=True))
_GO_COLUMNS = "abcdefghjklmnopqrstuvwxyz"


class SpielRules(Rules):
    """Seats that move at once are asked in turn. OpenSpiel hears nothing until all have chosen."""

    load: ClassVar[Callable[[int, Options], Any]]
    """Gives OpenSpiel's game for a table size and options."""
    widest_gap = 1.0  # it gives its own points; the true gap depends on the options

    def __init__(self, players: int, options: Options, dice: Dice) -> None:
        self.game, self.dice = type(self).load(players, options), dice
        self.state = self.game.new_initial_state()
        self.chosen: tuple[int, ...] = ()
        self._advance()

    def apply(self, seat: int, move: str) -> None:
        if self.state.is_simultaneous_node():
            self.chosen += (self.actions[move],)
        else:
            self.state.apply_action(self.actions[move])
        self._advance()

    def observe(self, seat: int | None) -> dict[str, Any] | None:
        state, kind = self.state, self.game.get_type()
        if self.open_information:
            return {"text": state.observation_string(seat or 0), "to_move": self.to_move}
        if seat is None:
            observer = self.game.make_observer(_PUBLIC, {})
            public = observer and pyspiel._Observation(self.game, observer)
            return {"text": public.string_from(state, 0)} if public else None
        seen = {}
        if kind.provides_observation_string:
            seen["text"] = state.observation_string(seat)
        if kind.provides_information_state_string:
            seen["information_state"] = state.information_state_string(seat)
        return seen

    def skip_ahead(self, random: Callable[[], float], goes_on: Callable[[int], bool]) -> None:
        """Giving each legal move its text takes most of the time of `apply`."""
        state = self.state
        while (actions := state.legal_actions()) and goes_on(len(actions)):
            if state.is_chance_node():
                self._roll()
            else:
                state.apply_action(actions[int(random() * len(actions))])
        self._advance()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = copy(self)
        twin.state, twin.dice = self.state.clone(), memo.get(id(self.dice)) or copy(self.dice)
        return twin

    def _advance(self) -> None:
        state = self.state
        while not state.is_terminal():
            seat = len(self.chosen) if state.is_simultaneous_node() else state.current_player()
            if state.is_chance_node():
                self._roll()
            elif seat == state.num_players():
                state.apply_actions(self.chosen)
                self.chosen = ()
            elif (actions := state.legal_actions(seat)) or not state.is_simultaneous_node():
                self._ask(seat, actions)
                return
            else:  # this seat is out, and the others play on
                self.chosen += (pyspiel.INVALID_ACTION,)
        returns = state.returns()
        self.finish(places_by([-won for won in returns]), returns)

    def _roll(self) -> None:
        outcomes, chances = zip(*self.state.chance_outcomes(), strict=True)
        *edges, whole = accumulate(chances)
        drawn = self.dice.roll(MOST_SIDES) / MOST_SIDES * whole
        self.state.apply_action(outcomes[bisect(edges, drawn)])

    def _ask(self, seat: int, actions: list[int]) -> None:
        moves = [self.state.action_to_string(seat, action).strip() for action in actions]
        if len(set(moves)) < len(moves):
            pairs = zip(moves, actions, strict=True)
            moves = [f"{move} #{n}" if moves.count(move) > 1 else move for move, n in pairs]
        self.actions: dict[str, int] = dict(zip(moves, actions, strict=True))
        self.to_move, self.legal = seat, moves


def _discs(rows: Iterable[str], move: Callable[[int, int], str]) -> list[list[Cell]]:
    return [
        [Cell(seat=_SEATS.get(mark), move=move(r, c)) for c, mark in enumerate(row.lower())]
        for r, row in enumerate(rows)
    ]


def _connect_four(seen: Any) -> Board:
    mark = "xo"[seen["to_move"] or 0]
    return Board(_discs(seen["text"].split(), lambda r, c: f"{mark}{c}"), "holes")


def _tic_tac_toe(seen: Any) -> Board:
    mover = "xo"[seen["to_move"] or 0]
    rows = [
        [
            Cell(mark.strip(".").upper(), _SEATS.get(mark), f"{mover}({r},{c})")
            for c, mark in enumerate(row)
        ]
        for r, row in enumerate(seen["text"].split())
    ]
    return Board(rows)


def _othello(seen: Any) -> Board:
    rows = (row.replace(" ", "") for row in re.findall(r"(?m)^\d (.*) \d$", seen["text"]))
    return Board(_discs(rows, lambda r, c: f"{'abcdefgh'[c]}{r + 1}"))


def _go(seen: Any) -> Board:
    rows, colour = re.findall(r"(?m)^ ?\d+ (\S+)$", seen["text"]), "BW"[seen["to_move"] or 0]
    return Board(_discs(rows, lambda r, c: f"{colour} {_GO_COLUMNS[c]}{len(rows) - r}"), "lines")


def _chess(seen: Any) -> Board:
    """In OpenSpiel, White is seat 1."""
    ranks = re.sub(r"\d", lambda gap: "." * int(gap[0]), seen["text"].split()[0]).split("/")
    rows = [
        [Cell() if man == "." else Cell(_CHESSMEN[man.lower()], int(man.isupper())) for man in rank]
        for rank in ranks
    ]
    return Board(rows, "chequered")


PICTURES: dict[str, Callable[[Any], Board | None]] = {
    "connect_four": _connect_four,
    "tic_tac_toe": _tic_tac_toe,
    "othello": _othello,
    "go": _go,
    "chess": _chess,
}
