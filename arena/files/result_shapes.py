"""The shapes in which people keep results, each turned into rows of match, bot and place."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import inf, isfinite

from arena.files.headings import plain_words
from arena.files.sheets import TOTALS, Grid, GridRow, SheetRow, read_grid
from engine.errors import InputError
from engine.text import quote

_SIDES = ("team", "player", "bot", "entrant")
_POINTS = ("points", "score", "wins", "goals", "pts")


def _side(name: str, marks: str, ground: str) -> dict[str, Sequence[str]]:
    """The headings of one side's name and points: `team1`, `home_score`, `score_a`."""
    sides = [*(side + mark for side in _SIDES for mark in marks), ground, f"{ground}team"]
    points = [side + word for side in sides for word in _POINTS]
    return {
        name: [side + end for side in sides for end in ("", "name")],
        f"{name} points": points + [word + mark for word in _POINTS for mark in marks],
    }


_HEADINGS: dict[str, Sequence[str]] = {
    "match": ("match", "matchid", "fixture", "heat", "race", "raceid", "gameid", "game", "round"),
    "bot": ("bot", "driver", "player", "playername", "entrant", "competitor", "name", "team"),
    "place": ("place", "position", "pos", "rank", "finish", "placing"),
    "points": _POINTS,
    "winner": ("winner", "winnername"),
    "loser": ("loser", "losername"),
    **{name: (name,) for name in ("table", "forfeited", "pool")},
    **_side("first", "1a", "home"),
    **_side("second", "2b", "away"),
}
_SHAPES = (
    ("match", "bot", "place"),
    ("winner", "loser"),
    ("first", "second", "first points", "second points"),
    ("match", "bot", "points"),
)


def other_shape(text: str, source: str, note: Callable[[str], None]) -> list[SheetRow] | None:
    """None unless the sheet has one of these shapes, under other headings than the usual three."""
    try:
        grid = read_grid(text, source, lambda headings: len(_shape(_columns(headings))), "")
    except InputError:
        return None
    columns = _columns(grid.headings)
    shape, words = _shape(columns), [plain_words(heading) for heading in grid.headings]
    if {"match", "bot", "place"} <= set(words):
        return None
    read = ", ".join(f"{quote(grid.headings[columns[name]])} as {name}" for name in shape)
    note(f"Read {read}." + " More points are better." * shape[-1].endswith("points"))
    rows = [row for row in grid.rows if any(row.cells[columns[name]] for name in shape[1:])]
    if empty := sorted({row.line for row in grid.rows} - {row.line for row in rows}):
        note(f"Left out {len(empty):,} row(s) with no result, from line {empty[0]}.")
    if rows and plain_words(rows[-1].cells[0]) in TOTALS and "" in rows[-1].cells:
        note(f"Left out line {rows.pop().line}, as a total.")
    if "bot" not in shape:
        return [seat for row in rows for seat in _pair(row, columns, shape, source)]
    return _long(grid, rows, columns, "place" in shape, source, note)


def _columns(headings: Sequence[str]) -> dict[str, int]:
    words = [plain_words(heading).replace(" ", "") for heading in headings]
    found = {
        name: [words.index(word) for word in known if word in words]
        for name, known in _HEADINGS.items()
    }
    return {name: indexes[0] for name, indexes in found.items() if indexes}


def _shape(columns: Mapping[str, int]) -> tuple[str, ...]:
    return next((shape for shape in _SHAPES if set(shape) <= set(columns)), ())


def _pair(
    row: GridRow, columns: Mapping[str, int], shape: Sequence[str], source: str
) -> list[SheetRow]:
    points = [_number(row, columns[name], source) for name in shape[2:]] or [1, 0]
    return [
        _seat(row, columns, f"line {row.line}", columns[name], 1 + (won < max(points)), source)
        for name, won in zip(shape, points, strict=False)
    ]


def _long(
    grid: Grid,
    rows: Sequence[GridRow],
    columns: Mapping[str, int],
    has_places: bool,
    source: str,
    note: Callable[[str], None],
) -> list[SheetRow]:
    """A row for each seat. A round may have several tables."""
    by_round = plain_words(grid.headings[columns["match"]]) == "round" and "table" in columns
    keys = [columns["match"], *([columns["table"]] if by_round else [])]
    matches: dict[str, list[GridRow]] = defaultdict(list)
    for row in rows:
        matches[" ".join(row.cells[i] for i in keys).strip()].append(row)
    if "forfeited" in columns and (unplayed := matches.pop("", None)):
        note(f"Left out {len(unplayed):,} rows with no match: byes, and tables not played.")
    seats = []
    for match, own in matches.items():
        if has_places:
            places: list[object] = [row.cells[columns["place"]] for row in own]
        else:
            points = columns["points"]
            scores = [_number(r, points, source) if _stayed(r, columns) else -inf for r in own]
            places = [1 + sum(other > score for other in scores) for score in scores]
        for row, place in zip(own, places, strict=True):
            seats.append(_seat(row, columns, match, columns["bot"], place, source))
    return seats


def _stayed(row: GridRow, columns: Mapping[str, int]) -> bool:
    return "forfeited" not in columns or row.cells[columns["forfeited"]].casefold() != "true"


def _seat(
    row: GridRow, columns: Mapping[str, int], match: str, bot: int, place: object, source: str
) -> SheetRow:
    cells = {"match": match, "bot": row.cells[bot], "place": str(place), "status": "", "rated": ""}
    for name in ("match", "bot"):
        if not cells[name]:
            raise InputError(f"{source}, line {row.line}: the {name} cell is empty; fill it in")
    return SheetRow(
        row.line, cells | {"pool": row.cells[columns["pool"]] if "pool" in columns else ""}
    )


def _number(row: GridRow, column: int, source: str) -> float:
    try:
        if isfinite(number := float(row.cells[column].replace(",", ".").replace("−", "-"))):
            return number
    except ValueError:
        pass
    raise InputError(f"{source}, line {row.line}: {quote(row.cells[column])} is not a score")
