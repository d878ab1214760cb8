"""A class list in, and a sheet of tokens out."""

import io
from collections.abc import Iterable
from pathlib import Path

from arena.competition.names import name_key
from arena.competition.people import Person
from arena.files.sheets import SheetRow, read_sheet, write_sheet
from arena.files.text import read_text, source_name
from engine import InputError
from engine.text import quote

SIZE_LIMIT = 5_000_000
PEOPLE_LIMIT = 2_000

_OWNER = ("owner", "nickname")
_NAME = ("name", "full name", "student", "student name")
_FIRST = ("first name", "given name", "forename", "firstname")
_LAST = ("last name", "family name", "surname", "lastname")
_EMAIL = ("email", "e-mail", "email address", "e-mail address")
_COLUMNS = (_NAME[0], _EMAIL[0], *_OWNER, *_NAME[1:], *_EMAIL[1:], *_FIRST, *_LAST)
_SUMS = ("total", "totals", "sum", "grand total")


def read_roster(path: Path) -> list[Person]:
    """The people in a CSV with an `owner`, `name` or `email` column. Other columns are ignored."""
    return roster_from_text(read_text(path, SIZE_LIMIT), source_name(path))


def roster_from_text(text: str, source: str) -> list[Person]:
    """The same, for a file that was uploaded. `source` names it in errors."""
    rows = read_sheet(text, source, (), _COLUMNS)
    while rows and _is_footer(rows[-1], rows[0]):
        rows.pop()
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


def _is_footer(row: SheetRow, first: SheetRow) -> bool:
    """A total, or a lone note with a figure in it under rows that have several cells."""
    cells = _filled(row)
    if not cells or cells[0].casefold().rstrip(":") in _SUMS:
        return not any(character.isalpha() for character in "".join(cells[1:]))
    is_note = " " in cells[0] and any(map(str.isdigit, cells[0])) and not cells[0].istitle()
    return is_note and len(cells) == 1 < len(_filled(first))


def _filled(row: SheetRow) -> list[str]:
    return [cell for cell in row.cells.values() if cell]


def _person(row: SheetRow) -> Person:
    owner, name, first, last, email = (
        next(filter(None, (row[column] for column in columns)), "")
        for columns in (_OWNER, _NAME, _FIRST, _LAST, _EMAIL)
    )
    # Beside a first or last name, "name" is the other half, unless it holds the whole.
    if not all(part in name for part in (first, last)):
        name = f"{first or name} {last or name}"
    return Person.checked(owner, name, email)
