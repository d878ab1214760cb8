"""Results from anywhere, in the shapes in which people keep them, as each match's places."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from math import inf, isfinite
from typing import NamedTuple

from arena.competition.names import name_key
from arena.files.sheets import GridRow, is_footer, read_grid
from arena.files.text import plain_words
from arena.referee.entrant_state import STAND_IN
from engine.errors import InputError
from engine.text import listed, quote

_SIDES = ("team", "player", "bot", "entrant", "p")
_POINTS = ("points", "score", "wins", "goals", "pts")
SIZE_LIMIT = 50_000_000
"""Bytes; the `limit` to read a results file with."""
BOTS_A_MATCH_LIMIT = 100
NAME_LIMIT = 200

# Spreadsheets and people write first place as 1, 1.0, 1,00, 1., 1st, #1 or, when shared, =1 or T1.
_PLACE = re.compile(r"['#=T+]?([0-9]{1,6})(?:[.,]0{0,2}|st|nd|rd|th|=)?", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_DID_NOT_FINISH = ("dnf", "dns", "dnq", "dsq", "dq", "nc", "ret", "wd", "retired", "forfeit")
_FEW_PLACES = 5  # such low numbers may be true places, in a file that lists only some entrants
_POOLS_SHOWN = 10
_STRAY = " .,;:*'"


def _side(name: str, marks: str, *words: str) -> dict[str, Sequence[str]]:
    """The headings of one side's name and points: `team1`, `home_score`, `score_a`."""
    sides = [*(side + mark for side in _SIDES for mark in marks), *words, f"{words[0]}team"]
    points = [side + word for side in sides for word in _POINTS]
    return {
        name: [side + end for side in sides for end in ("", "name")],
        f"{name} points": points + [word + end for word in _POINTS for end in (*marks, *sides)],
    }


_HEADINGS: dict[str, Sequence[str]] = {
    "match": ("match", "matchid", "fixture", "heat", "race", "raceid", "gameid", "game", "round"),
    "bot": ("bot", "driver", "player", "playername", "entrant", "competitor", "name", "team"),
    "place": ("place", "position", "pos", "rank", "finish", "placing"),
    "points": _POINTS,
    "result": ("ft", "fulltime", "finalscore", "score", "result", "outcome"),
    "draw": ("draw", "drawn", "isdraw", "tie", "tied", "istie"),
    **{name: (name,) for name in ("table", "forfeited", "pool", "status", "rated")},
    **_side("winner", "", "winner"),
    **_side("loser", "", "loser"),
    **_side("first", "1a", "home", "white"),
    **_side("second", "2b", "away", "black"),
}
_USUAL = ("match", "bot", "place")
_SHAPES = (
    _USUAL,
    ("winner", "loser"),
    ("first", "second", "first points", "second points"),
    ("match", "bot", "points"),
    ("first", "second", "winner"),
    ("first", "second", "result"),
)
_NEEDS = (
    "it needs the headings match, bot and place (or points); or winner and loser; or player1 and"
    " player2, with score1 and score2, or with a result such as 3-0"
)
_DRAWN = ("draw", "drawn", "tie", "tied", "½-½", "1/2-1/2")
_YES, _NO = ("yes", "y", "true", "1", "x", *_DRAWN), ("no", "n", "false", "0", "-", "")
_THOUSANDS = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}")
_SCORES = re.compile(r"(\d+(?:\.5)?) ?[-–—:] ?(\d+(?:\.5)?)")


class _Cells:
    """A row's cells by their meaning. One that the sheet does not have is empty."""

    def __init__(self, row: GridRow, columns: dict[str, int], source: str) -> None:
        self.line, self._source = row.line, source
        self._cells = {name: row.cells[column] for name, column in columns.items()}

    def __getitem__(self, name: str) -> str:
        return self._cells.get(name, "")

    def fault(self, why: str) -> InputError:
        return InputError(f"{self._source}, line {self.line}: {why}")

    def number(self, name: str) -> float:
        try:
            if isfinite(number := float(self[name].replace(",", ".").replace("−", "-"))):
                return number
        except ValueError:
            pass
        raise self.fault(f"{quote(self[name])} is not a score")

    def seat(self, match: str, side: str, place: object) -> "_Seat":
        if not (match and self[side]):
            raise self.fault(f"the {'bot' if match else 'match'} cell is empty; fill it in")
        return _Seat(self, match, self[side], str(place))


class _Seat(NamedTuple):
    """One bot in one match."""

    row: _Cells
    match: str
    bot: str
    place: str


def _seats(text: str, source: str, note: Callable[[str], None]) -> list[_Seat]:
    grid = read_grid(text, source, lambda headings: _fit(_columns(headings)), _NEEDS)
    columns = _columns(grid.headings)
    if not (shape := next((shape for shape in _SHAPES if columns.keys() >= set(shape)), None)):
        missing = listed(name for name in _USUAL if name not in columns)
        raise InputError(f"{source}, line {grid.line}: no {missing} column; {_NEEDS}")
    headings = [grid.only_heading(columns[name], source) for name in shape]
    if tuple(map(plain_words, headings)) != _USUAL:
        read = ", ".join(f"{quote(h)} as {name}" for h, name in zip(headings, shape, strict=True))
        note(f"Read {read}." + " More points are better." * shape[-1].endswith("points"))
    lines = list(grid.rows)
    while lines and is_footer(lines[-1], [columns[name] for name in shape]):
        note(f"Left out line {lines.pop().line}, as a footer.")
    rows = [_Cells(row, columns, source) for row in lines]
    outcome = shape[2:] if "first" in shape else shape[1:]
    if empty := [row.line for row in rows if not any(row[name] for name in outcome)]:
        note(f"Left out {len(empty):,} row(s) with no result, from line {empty[0]}.")
        rows = [row for row in rows if any(row[name] for name in outcome)]
    _check_thousands(rows, [name for name in shape if name.endswith("points")])
    if "bot" not in shape:
        return [seat for row in rows for seat in _pair(row, shape)]
    by_round = plain_words(headings[0]) == "round"  # which may have several tables
    matches = defaultdict(list)
    for row in rows:
        matches[f"{row['match']} {row['table'] * by_round}".strip()].append(row)
    if "forfeited" in columns and (unplayed := matches.pop("", None)):
        note(f"Left out {len(unplayed):,} rows with no match: byes, and tables not played.")
    return [seat for match, own in matches.items() for seat in _table(match, own, shape)]


def _check_thousands(rows: Sequence[_Cells], names: Sequence[str]) -> None:
    """Nothing rests on what the sign means if all scores have it, and 2,5 would settle it."""
    scores = [(row, row[name]) for row in rows for name in names if row[name]]
    for sign in ",.":
        own = [(row, score) for row, score in scores if sign in score]
        if 0 < len(own) < len(scores) and all(_THOUSANDS.fullmatch(score) for _, score in own):
            row, score = own[0]
            raise row.fault(
                f"{quote(score)} may be thousands or a fraction; write {score.replace(sign, '')} or"
                f" {score}0"
            )


def _columns(headings: Sequence[str]) -> dict[str, int]:
    words = [plain_words(heading).replace(" ", "") for heading in headings]
    found = {
        name: [words.index(word) for word in known if word in words]
        for name, known in _HEADINGS.items()
    }
    return {name: indexes[0] for name, indexes in found.items() if indexes}


def _fit(columns: dict[str, int]) -> int:
    """A whole shape outweighs a part of the usual one."""
    whole = (len(_USUAL) + len(shape) for shape in _SHAPES if columns.keys() >= set(shape))
    return next(whole, len(columns.keys() & _USUAL))


def _table(match: str, rows: Sequence[_Cells], shape: Sequence[str]) -> list[_Seat]:
    if "place" in shape:
        return [row.seat(match, "bot", row["place"]) for row in rows]
    scores = [-inf if r["forfeited"].casefold() == "true" else r.number("points") for r in rows]
    return [
        row.seat(match, "bot", 1 + sum(other > score for other in scores))
        for row, score in zip(rows, scores, strict=True)
    ]


def _pair(row: _Cells, shape: Sequence[str]) -> Iterator[_Seat]:
    if len(shape) == 4:
        points = [row.number(name) for name in shape[2:]]
    elif "loser" in shape:
        points = [1, float(_is_draw(row))]
    elif not (points := _scores(row[shape[2]]) or _named_winner(row, row[shape[2]])):
        raise row.fault(f"{quote(row[shape[2]])} is not a score such as 3-0, a side or a draw")
    for side, own in zip(shape, points, strict=False):
        yield row.seat(f"line {row.line}", side, 1 + (own < max(points)))


def _is_draw(row: _Cells) -> bool:
    """A list of winners and losers has to put a draw somewhere else."""
    if (draw := row["draw"].casefold()) not in (*_YES, *_NO):
        raise row.fault(f"the draw cell {quote(row['draw'])} is not yes or no")
    if draw:
        return draw in _YES
    points = [row[f"{side} points"] for side in ("winner", "loser")]
    return len(set(_scores(row["result"]))) == 1 or points[0] == points[1] != ""


def _scores(cell: str) -> list[float]:
    found = _SCORES.fullmatch("0-0" if cell.casefold() in _DRAWN else cell)
    return [float(score) for score in found.groups()] if found else []


def _named_winner(row: _Cells, cell: str) -> list[float]:
    points = [float(name_key(cell) == name_key(row[side])) for side in ("first", "second")]
    return points if any(points) else []


def read_results(
    text: str,
    source: str,
    pool: str | None = None,
    unrated: bool = False,
    note: Callable[[str], None] = lambda _: None,
) -> list[list[tuple[str, int]]]:
    """Each match as its (bot, place) pairs. A lower place is better; equal places are level.

    Matches come in the order of their first rows, and a match's rows need not be adjacent.
    Names that differ only in case or spacing are one bot, spelled as it first appears.

    The further columns of `arena export` are heeded: void matches are left out, and so are unrated
    ones unless asked for, and of several pools one must be named. `note` is told of this.
    """
    matches: dict[str, dict[str, _Seat]] = {}
    spellings: dict[str, str] = {}
    sheet = _seats(text, source, note)
    for seat in _counting(_of_pool(sheet, source, pool), source, unrated, note):
        bot = spellings.setdefault(name_key(seat.bot), _bot(seat))
        if (first := matches.setdefault(seat.match, {}).setdefault(bot, seat)) is not seat:
            raise seat.row.fault(
                f"{quote(seat.bot)} is already in match {quote(seat.match)}, on line"
                f" {first.row.line}; give it one place"
            )
    if not matches:
        raise InputError(f"{source}: no results under the header; add a row for each bot's place")
    for match, seats in matches.items():
        if not 2 <= len(seats) <= BOTS_A_MATCH_LIMIT:
            why = f"match {quote(match)} needs 2 to {BOTS_A_MATCH_LIMIT} bots, and has {len(seats)}"
            raise next(iter(seats.values())).row.fault(why)
    _note_lookalike(spellings, note)
    results = list(map(_placed, matches.values()))
    places = ([place for _, place in match] for match in results)
    are_points = all(min(own) > 1 and max(own) > max(len(own), _FEW_PLACES) for own in places)
    if are_points and not any(seat.row["status"] for seat in sheet):
        raise InputError(
            f"{source}: the place column seems to hold points, since no match has a place 1; give"
            " the winner 1, or name the column points if more is better"
        )
    return results


def _placed(seats: dict[str, _Seat]) -> list[tuple[str, int]]:
    """Those that did not finish are last, and level."""
    places = {bot: _place(seat) for bot, seat in seats.items()}
    last = max(filter(None, places.values()), default=0) + 1
    return [(bot, place or last) for bot, place in places.items()]


def _of_pool(seats: list[_Seat], source: str, pool: str | None) -> list[_Seat]:
    pools = sorted({seat.row["pool"] for seat in seats} - {""})
    shown = listed([quote(name) for name in pools[:_POOLS_SHOWN]]) if pools else ""
    if pool is None:
        if len(pools) > 1:
            raise InputError(
                f"{source}: it has {len(pools):,} pools, whose results do not compare; give --pool"
                f" {shown}, or remove the pool column to rate them together"
            )
        return seats
    wanted = {name for name in pools if name_key(name) == name_key(pool)}
    if not wanted:
        advice = f"choose {shown}" if pools else "it names no pools, so leave out --pool"
        raise InputError(f"{source}: no row is of the pool {quote(pool)}; {advice}")
    return [seat for seat in seats if seat.row["pool"] in wanted]


def _counting(
    seats: list[_Seat], source: str, unrated: bool, note: Callable[[str], None]
) -> list[_Seat]:
    void = {seat.match for seat in seats if seat.row["status"].casefold() == "void"}
    friendly = {seat.match for seat in seats if seat.row["rated"].casefold() == "false"} - void
    # The stand-in may hold several seats of an unrated match, and leave a bot with no opponent.
    sizes = Counter(seat.match for seat in seats if seat.bot != STAND_IN.bot)
    dropped = {match for match in friendly if not unrated or sizes[match] < 2}
    kept = [seat for seat in seats if seat.match not in void and seat.match not in dropped]
    kept = [seat for seat in kept if seat.match not in friendly or seat.bot != STAND_IN.bot]
    left_out = f"{len(void):,} void and {len(dropped):,} unrated"
    advice = "; --unrated counts the unrated" if friendly and not unrated else ""
    if seats and not kept:
        raise InputError(f"{source}: no match counts, with {left_out}{advice}")
    if void or dropped:
        note(f"Matches left out: {left_out}{advice}.")
    return kept


def _note_lookalike(spellings: dict[str, str], note: Callable[[str], None]) -> None:
    bare: dict[str, str] = {}
    for key, bot in spellings.items():
        if (first := bare.setdefault(key.strip(_STRAY), bot)) != bot:
            note(f"{quote(first)} and {quote(bot)} are rated as two bots. Is one a slip?")
            return


def _bot(seat: _Seat) -> str:
    if len(seat.bot) > NAME_LIMIT or _CONTROL.search(seat.bot):
        raise seat.row.fault(
            f"bot {quote(seat.bot)} is not a name;"
            f" write one line of at most {NAME_LIMIT} characters, with no control codes"
        )
    return seat.bot


def _place(seat: _Seat) -> int | None:
    if seat.place.casefold().rstrip(".") in _DID_NOT_FINISH:
        return None
    if not seat.place:
        raise seat.row.fault("the place cell is empty; fill it in")
    if not (found := _PLACE.fullmatch(seat.place)) or int(found[1]) < 1:
        why = f"place {quote(seat.place)} is not a whole number from 1 up; the winner's place is 1"
        raise seat.row.fault(why)
    return int(found[1])
