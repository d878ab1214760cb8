"""A class list in, and a sheet of tokens out."""

import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from arena.competition.names import name_key
from arena.competition.people import Person
from arena.files.sheets import Row, read_sheet, write_sheet
from arena.files.text import read_text, source_name
from engine import InputError
from engine.errors import quote

SIZE_LIMIT = 5_000_000
PEOPLE_LIMIT = 2_000

_OWNER = ("owner", "nickname", "team")
_NAME = ("name", "full name", "student", "student name")
_FIRST = ("first name", "given name", "forename", "firstname")
_LAST = ("last name", "family name", "surname", "lastname")
_EMAIL = ("email", "e-mail", "email address", "e-mail address")
_COLUMNS = (*_OWNER, *_NAME, *_FIRST, *_LAST, *_EMAIL)
_SUMS = ("total", "totals", "sum", "grand total", "count")


def read_roster(path: Path) -> list[Person]:
    """The people in a CSV with an `owner`, `name` or `email` column. Other columns are ignored."""
    source = source_name(path)
    rows = _rows(read_text(path, SIZE_LIMIT), source)
    if not rows:
        raise InputError(f"{source}: it lists nobody; put one person on each row under the header")
    if len(rows) > PEOPLE_LIMIT:
        raise InputError(f"{source}: the limit is {PEOPLE_LIMIT:,} people a file; split it")
    people, lines = [], dict[str, int]()
    for row in rows:
        try:
            person = _person(row)
            who = person.owner or person.email or person.name
            if (line := lines.setdefault(name_key(who), row.line)) != row.line:
                raise InputError(
                    f"{quote(who)} is on line {line} too; remove one, or give each an email"
                    " address or owner name of their own"
                )
        except InputError as error:
            raise InputError(f"{source}, line {row.line}: {error}") from None
        people.append(person)
    return people


def token_sheet(tokens: Iterable[tuple[Person, str]]) -> str:
    """CSV for a mail merge. The byte-order mark makes Excel read it as UTF-8."""
    sheet = io.StringIO()
    rows = [(person.owner, person.name, person.email, token) for person, token in tokens]
    write_sheet(sheet, ("owner", "name", "email", "token"), rows)
    return "\ufeff" + sheet.getvalue()


def _rows(text: str, source: str) -> list[Row]:
    try:
        rows = read_sheet(text, source, (), _COLUMNS)
    except InputError as error:
        message = str(error).replace("that names nothing", "with a name, email or owner column")
        raise InputError(message) from None
    with suppress(IndexError):
        while _is_footer(rows[-1], rows):
            rows.pop()
    return rows


def _is_footer(row: Row, rows: list[Row]) -> bool:
    """A total, or a lone note where every row above has several cells."""
    cells = _filled(row)
    if not cells or cells[0].casefold().rstrip(":") in _SUMS:
        return True
    is_note = len(cells) == 1 and len(cells[0].split()) > 1 and not cells[0].istitle()
    return is_note and any(map(str.isdigit, cells[0])) and len(_filled(rows[0])) > 1


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells.values() if cell]


def _person(row: Row) -> Person:
    owner, name, first, last, email = (
        next(filter(None, (row[column] for column in columns)), "")
        for columns in (_OWNER, _NAME, _FIRST, _LAST, _EMAIL)
    )
    # Beside a first or last name, "name" is the other half, unless it holds the whole.
    if not all(part in name for part in (first, last)):
        name = f"{first or name} {last or name}"
    return Person.checked(owner, name, email)
