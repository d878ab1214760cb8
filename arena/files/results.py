"""Results from anywhere, as a sheet with the columns match, bot and place."""

import re

from arena.competition.names import name_key
from arena.files.sheets import Row, read_sheet
from engine.errors import InputError, quote

SIZE_LIMIT = 50_000_000
"""Bytes; the `limit` to read a results file with."""
BOTS_A_MATCH_LIMIT = 100
NAME_LIMIT = 200

# Spreadsheets and people write first place as 1, 1.0, 1,00, 1., 1st, #1 or, when shared, =1 or T1.
_PLACE = re.compile(r"['#=T+]?([0-9]{1,6})(?:[.,]0{0,2}|st|nd|rd|th|=)?", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def read_results(text: str, source: str) -> list[list[tuple[str, int]]]:
    """Each match as its (bot, place) pairs. A lower place is better; equal places are level.

    Matches come in the order of their first rows, and a match's rows need not be adjacent.
    Names that differ only in case or spacing are one bot, spelled as it first appears.
    """
    matches: dict[str, dict[str, Row]] = {}
    spellings: dict[str, str] = {}
    for row in read_sheet(text, source, ("match", "bot", "place")):
        bot = spellings.setdefault(name_key(row["bot"]), _bot(row, source))
        rows = matches.setdefault(row["match"], {})
        if bot in rows:
            raise InputError(
                f"{source}, line {row.line}: {quote(row['bot'])} is already in match"
                f" {quote(row['match'])}, on line {rows[bot].line}; give it one place"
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
    return [[(bot, _place(row, source)) for bot, row in rows.items()] for rows in matches.values()]


def _bot(row: Row, source: str) -> str:
    if len(row["bot"]) > NAME_LIMIT or _CONTROL.search(row["bot"]):
        raise InputError(
            f"{source}, line {row.line}: bot {quote(row['bot'])} is not a name;"
            f" write one line of at most {NAME_LIMIT} characters, with no control codes"
        )
    return row["bot"]


def _place(row: Row, source: str) -> int:
    found = _PLACE.fullmatch(row["place"])
    if found is None or int(found[1]) < 1:
        raise InputError(
            f"{source}, line {row.line}: place {quote(row['place'])} is not a whole number"
            " from 1 up; the winner's place is 1"
        )
    return int(found[1])
