"""Results from anywhere, as a sheet with the columns match, bot and place, or their like."""

import re
from collections import Counter
from collections.abc import Callable

from arena.competition.names import name_key
from arena.files.result_shapes import ResultRow, read_rows
from arena.referee.entrant_state import STAND_IN
from engine.errors import InputError
from engine.text import listed, quote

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
    ones unless asked for, and those of other pools if one is named. `note` is told of this.
    """
    matches: dict[str, dict[str, ResultRow]] = {}
    spellings: dict[str, str] = {}
    sheet = read_rows(text, source, note)
    for row in _counting(_of_pool(sheet, source, pool, note), source, unrated, note):
        bot = spellings.setdefault(name_key(row.bot), _bot(row, source))
        rows = matches.setdefault(row.match, {})
        if bot in rows:
            raise InputError(
                f"{source}, line {row.line}: {quote(row.bot)} is already in match"
                f" {quote(row.match)}, on line {rows[bot].line}; give it one place"
            )
        rows[bot] = row
    if not matches:
        raise InputError(f"{source}: no results under the header; add a row for each bot's place")
    for match, rows in matches.items():
        if not 2 <= len(rows) <= BOTS_A_MATCH_LIMIT:
            raise InputError(
                f"{source}, line {next(iter(rows.values())).line}: match {quote(match)} needs"
                f" 2 to {BOTS_A_MATCH_LIMIT} bots, and has {len(rows)}"
            )
    _note_lookalike(spellings, note)
    results = [_placed(rows, source) for rows in matches.values()]
    if not any(row.status for row in sheet) and all(map(_looks_like_points, results)):
        raise InputError(
            f"{source}: the place column seems to hold points, since no match has a place 1; give"
            " the winner 1, or name the column points if more is better"
        )
    return results


def _placed(rows: dict[str, ResultRow], source: str) -> list[tuple[str, int]]:
    """Those that did not finish are last, and level."""
    places = {
        bot: _place(row, source)
        for bot, row in rows.items()
        if row.place.casefold().rstrip(".") not in _DID_NOT_FINISH
    }
    last = max(places.values(), default=0) + 1
    return [(bot, places.get(bot, last)) for bot in rows]


def _looks_like_points(match: list[tuple[str, int]]) -> bool:
    places = [place for _, place in match]
    return min(places) > 1 and max(places) > max(len(places), _FEW_PLACES)


def _of_pool(
    rows: list[ResultRow], source: str, pool: str | None, note: Callable[[str], None]
) -> list[ResultRow]:
    pools = sorted({row.pool for row in rows} - {""})
    shown = listed([quote(name) for name in pools[:_POOLS_SHOWN]]) if pools else ""
    if pool is None:
        if len(pools) > 1:
            note(f"{len(pools):,} pools are rated together. For one alone, give --pool {shown}.")
        return rows
    wanted = {name for name in pools if name_key(name) == name_key(pool)}
    if not wanted:
        advice = f"choose {shown}" if pools else "it names no pools, so leave out --pool"
        raise InputError(f"{source}: no row is of the pool {quote(pool)}; {advice}")
    return [row for row in rows if row.pool in wanted]


def _counting(
    rows: list[ResultRow], source: str, unrated: bool, note: Callable[[str], None]
) -> list[ResultRow]:
    void = {row.match for row in rows if row.status.casefold() == "void"}
    friendly = {row.match for row in rows if row.rated.casefold() == "false"} - void
    # The stand-in may hold several seats of an unrated match, and leave a bot with no opponent.
    kept = [
        row
        for row in rows
        if row.match not in void
        and (row.match not in friendly or (unrated and row.bot != STAND_IN.bot))
    ]
    seats = Counter(row.match for row in kept)
    kept = [row for row in kept if row.match not in friendly or seats[row.match] > 1]
    left_out = f"{len(void):,} void and {sum(seats[match] < 2 for match in friendly):,} unrated"
    advice = "; --unrated counts the unrated" if friendly and not unrated else ""
    if rows and not kept:
        raise InputError(f"{source}: no match counts, with {left_out}{advice}")
    if void or any(seats[match] < 2 for match in friendly):
        note(f"Matches left out: {left_out}{advice}.")
    return kept


def _note_lookalike(spellings: dict[str, str], note: Callable[[str], None]) -> None:
    bare: dict[str, str] = {}
    for key, bot in spellings.items():
        if (first := bare.setdefault(key.strip(_STRAY), bot)) != bot:
            note(f"{quote(first)} and {quote(bot)} are rated as two bots. Is one a slip?")
            return


def _bot(row: ResultRow, source: str) -> str:
    if len(row.bot) > NAME_LIMIT or _CONTROL.search(row.bot):
        raise InputError(
            f"{source}, line {row.line}: bot {quote(row.bot)} is not a name;"
            f" write one line of at most {NAME_LIMIT} characters, with no control codes"
        )
    return row.bot


def _place(row: ResultRow, source: str) -> int:
    if not row.place:
        raise InputError(f"{source}, line {row.line}: the place cell is empty; fill it in")
    found = _PLACE.fullmatch(row.place)
    if found is None or int(found[1]) < 1:
        raise InputError(
            f"{source}, line {row.line}: place {quote(row.place)} is not a whole number"
            " from 1 up; the winner's place is 1"
        )
    return int(found[1])
