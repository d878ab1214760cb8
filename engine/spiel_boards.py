"""Pictures of five of OpenSpiel's games, read from the text that it gives for a position."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from engine.rules import Board, Cell

_SEATS = {"x": 0, "o": 1}
_CHESSMEN = dict(zip("kqrbnp", "♚♛♜♝♞♟", strict=True))
_GO_COLUMNS = "abcdefghjklmnopqrstuvwxyz"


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
