"""A class list in, and a sheet of tokens out."""

import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.competition.people import Person, id_key, plain_id, share_a_word
from arena.files.sheets import TOTALS, Grid, GridRow, read_grid, read_sheet_text, write_sheet
from arena.files.text import explained, plain_words, source_name
from engine import InputError
from engine.text import listed, quote

SIZE_LIMIT = 5_000_000
PEOPLE_LIMIT = 2_000

MAXIMUM_WORDS = ("points possible", "points possibles", "max points", "maximum", "out of")
"""They name a row or a column that holds what the marks are out of."""

_CANVAS_DUMMIES = ("student test", "test student")
_NOTHING = ("", "n a", "na", "none", "null", "unknown", "tbd", "tba")
_ALONE = ("solo", "alone", "individual", "unassigned", "no team", "no group", "no groups")
_TIMES = ("timestamp", "completion time", "submitted at", "zeitstempel", "horodateur")
_PARTICIPANT = re.compile(r"(?:parti?e?cipante?|teilnehmer(?:/in)?|deelnemer) ?(\d+)", re.I)
_SCIENTIFIC = re.compile(r"(\d)[.,](\d+)E\+(\d+)", re.I)

Notify = Callable[[str], None]
# For each detail, its headings on the usual platforms and in several languages,
# with the most trusted first.
_KNOWN = {
    "name": "name, full name, student, student name, vollstandiger name, nom complet,"
    " nombre completo, naam, nome completo, display name, etudiant, estudiante",
    "email": "email, e mail, email address, e mail address, mail, e mail adresse, emailadresse,"
    " courriel, adresse de courriel, adresse e mail, correo, correo electronico,"
    " direccion de correo, e mailadres",
    "owner": "owner, nickname, nick, spitzname, pseudo, apodo",
    "first": "first name, given name, forename, firstname, vorname, prenom, nombre, voornaam, nome",
    "last": "last name, family name, surname, lastname, nachname, familienname, nom,"
    " nom de famille, apellido, apellidos, apellido s, achternaam, cognome",
    "id": "student id, student number, sis user id, id number, matrikelnummer, id nummer,"
    " numero d identification, numero de id, orgdefinedid, org defined id, sid, identifier,"
    " identifiant, identificador, identificativo, user id, canvas user id, id",
    "login": "login, sis login id, login id, username, user name, github username, github,"
    " benutzername, anmeldename",
    "team": "team, team name, teamname, teams, team number, team no, team id, project team,"
    " project group, equipe, equipo, squadra",
    "group": "group, groups, group name, group code, gruppe, groupe, grupo, gruppo, groep",
}
DETAILS = {detail: tuple(words.split(", ")) for detail, words in _KNOWN.items()}
_QUESTIONS = {
    "owner": r"\bnick ?name\b",
    "login": r"\b(your|github) (github )?(user ?name|login)\b",
    "email": r"\b(your|student) (\w+ )?e ?mail\b(?! is\b)",
    "first": r"\byour (first|given) name\b",
    "last": r"\byour (last name|family name|surname)\b",
    "name": r"\byour (full |real )?name\b",
    "id": r"\b(your|student) (student )?(id|number)\b",
}


@dataclass(frozen=True, eq=False)
class Listed:
    """A person's row."""

    person: Person
    row: GridRow
    ids: frozenset[str]
    """The `id_key` of every id, login and address in the row. A platform has several."""
    groups: frozenset[str]


@dataclass(frozen=True)
class ClassList:
    grid: Grid
    people: tuple[Listed, ...]
    unused: tuple[str, ...]
    """The headings that say nothing of who a person is."""
    has_teams: bool = False
    group_heading: str = ""
    """Of a column that may hold teams, or may not."""

    def has_column(self, heading: str) -> bool:
        return any(_same(own, heading) for own in self.grid.headings)

    def column(self, heading: str) -> list[str]:
        """Each person's cell, to be made public."""
        for i, own in enumerate(self.grid.headings):
            if _same(own, heading):
                if own not in self.unused or any(_personal(meanings([own], {}))):
                    raise InputError(
                        f"{quote(own)} says who people are, so it cannot be made public"
                    )
                return [each.row.cells[i] for each in self.people]
        raise InputError(f"no column is named {quote(heading)}; {self.grid.choice}")


def read_class_list(
    path: Path,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    note: Notify = lambda _: None,
) -> ClassList:
    """A CSV or `.xlsx` file. `note` is told of each row or cell that is left out."""
    text = read_sheet_text(path, SIZE_LIMIT, encoding, note)
    return class_list(text, source_name(path), columns, note)


def class_list(
    text: str, source: str, columns: Mapping[str, str] | None, note: Notify
) -> ClassList:
    chosen = columns or {}
    grid = read_grid(
        text,
        source,
        lambda headings: sum(map(bool, _personal(meanings(headings, chosen)))),
        'it needs a header row that names name, email or owner, or --column "name=HEADING"',
    )
    where = meanings(grid.headings, chosen)
    for detail, heading in chosen.items():
        if not where[detail]:
            raise InputError(f"{source}: no column is named {quote(heading)}; {grid.choice}")
    rows = list(grid.rows)
    while rows and _is_footer(rows[-1], rows[0], where):
        line, text = rows[-1].line, next(filter(None, rows.pop().cells))
        note(f"{source}, line {line}: left out {quote(text)}, as a footer.")
    if len(rows) > PEOPLE_LIMIT:
        raise InputError(f"{source}: the limit is {PEOPLE_LIMIT:,} people a file; split it")
    # A bare "ID" of 1, 2, 3 numbers the rows, and would name other people in the next list.
    for i in [i for i in where["id"] if _same(grid.headings[i], "id") and "id" not in chosen]:
        if all(row.cells[i] == str(number) for number, row in enumerate(rows, 1)):
            where["id"].remove(i)
    if not any(where[detail] for detail in ("name", "first", "last", "email", "owner", "login")):
        note(f'{source}: no column holds names; give --column "name=HEADING", and {grid.choice}.')
    people = _people(grid, rows, where, source, note)
    if not people:
        raise InputError(f"{source}: it lists nobody; put one person on each row under the header")
    used = {i for indexes in (*_personal(where), where["team"][:1]) for i in indexes}
    unused = (heading for i, heading in enumerate(grid.headings) if heading and i not in used)
    group = next((grid.headings[i] for i in where["group"]), "")
    return ClassList(grid, tuple(people), tuple(unused), bool(where["team"]), group)


def token_sheet(tokens: Iterable[tuple[Person, str]]) -> str:
    """CSV for a mail merge. The byte-order mark makes Excel read it as UTF-8."""
    sheet, pairs = io.StringIO(), list(tokens)
    more = [key for key in ("id", "login", "team") if any(getattr(p, key) for p, _ in pairs)]
    rows = [
        (p.team or p.owner, p.name, p.email, token, *(getattr(p, k) for k in more))
        for p, token in pairs
    ]
    write_sheet(sheet, ("owner", "name", "email", "token", *more), rows)
    return "\ufeff" + sheet.getvalue()


def _personal(where: Mapping[str, list[int]]) -> list[list[int]]:
    return [columns for detail, columns in where.items() if detail not in ("team", "group")]


def _people(
    grid: Grid, rows: Sequence[GridRow], where: Mapping[str, list[int]], source: str, note: Notify
) -> list[Listed]:
    is_form = any(plain_words(heading) in _TIMES for heading in grid.headings)
    words = set(map(plain_words, grid.headings))
    is_canvas = "sis login id" in words or {"student", "id", "section"} <= words
    people: dict[str, Listed] = {}
    for row in rows:
        place = f"{source}, line {row.line}"
        cells = {detail: [row.cells[i] for i in indexes] for detail, indexes in where.items()}
        name = next(filter(None, cells["name"]), "")
        is_dummy = plain_words(name) in _CANVAS_DUMMIES or not (name or any(cells["id"]))
        if plain_words(name) in MAXIMUM_WORDS or (is_canvas and is_dummy):
            note(f"{place}: left out {quote(next(filter(None, row.cells)))}, which is no student.")
            continue
        for email in cells["email"]:
            if email and "@" not in email:
                note(f"{place}: left out {quote(email)}, which is no email address.")
        for id in cells["id"]:
            if _SCIENTIFIC.fullmatch(id) and not _id(id):
                note(f"{place}: left out {quote(id)}, an id that a spreadsheet has rounded.")
        with explained(place):
            new = _listed(row, cells)
            person = new.person
            first = [person.email] if is_form else []
            who = next(filter(None, [person.id, *first, person.owner, person.email]), "")
            who = who or person.login or person.name
            if old := people.pop(id_key(who), None):
                if not (is_form and who != person.name and share_a_word(old.person, person)):
                    raise InputError(
                        f"{quote(who)} is on line {old.row.line} too; remove one, or give each an"
                        " id, email address or owner name of their own"
                    )
                note(f"{place}: {person} answered again, so line {old.row.line} is left out.")
        people[id_key(who)] = new
    return list(people.values())


def _listed(row: GridRow, cells: Mapping[str, list[str]]) -> Listed:
    def given(detail: str) -> list[str]:
        return [cell for cell in cells[detail] if plain_words(cell) not in _NOTHING]

    owner, name, first, last = (
        next(filter(None, cells[detail]), "") for detail in ("owner", "name", "first", "last")
    )
    # Beside a first or last name, "name" is the other half, unless it holds the whole.
    if not all(part in name for part in (first, last)):
        name = f"{first or name} {last or name}"
    ids = list(filter(None, map(_id, given("id"))))
    emails = [plain_id(cell) for cell in (*cells["email"], *cells["login"]) if "@" in cell]
    logins = [login for login in map(plain_id, given("login")) if login not in emails[:1]]
    owner = "" if owner.casefold() in ("n/a", "-") else owner
    email, id, login = (next(iter(own), "") for own in (emails, ids, logins))
    person = Person.checked(owner, name, email, id, login, _team(cells["team"]))
    groups = {
        _team([g.strip()]) for cell in given("group") for g in (cell, *re.split("[,;]", cell))
    }
    groups = {*groups, person.team} - {""}
    groups |= {f"{word} {g}" for g in groups if g.isdecimal() for word in ("team", "group")}
    return Listed(person, row, frozenset(map(id_key, (*ids, *logins, *emails))), frozenset(groups))


def _team(cells: Sequence[str]) -> str:
    """A team may be named by a number that a spreadsheet has touched, or by an emoji alone."""
    cell = next(iter(cells), "")
    if not cell.strip("-–—?./ ") or plain_words(cell) in (*_NOTHING[1:], *_ALONE):
        return ""
    return number if (number := plain_id(cell)).isdecimal() else cell


def _id(cell: str) -> str:
    """Empty if a spreadsheet has rounded it, as to 1.23457E+11."""
    if found := _SCIENTIFIC.fullmatch(cell):
        return found[1] + found[2] if len(found[2]) == int(found[3]) else ""
    return found[1] if (found := _PARTICIPANT.fullmatch(cell)) else plain_id(cell)


def _is_footer(row: GridRow, first: GridRow, where: Mapping[str, list[int]]) -> bool:
    """A total, or a lone note with a figure in it under rows that have several cells."""
    cells = [cell for cell in row.cells if cell]
    if cells[0].casefold().rstrip(":") in TOTALS:
        return not any(character.isalpha() for character in "".join(cells[1:]))
    if not any(row.cells[i] for indexes in _personal(where) for i in indexes):
        return len(cells) == 1
    is_note = " " in cells[0] and any(map(str.isdigit, cells[0])) and not cells[0].istitle()
    return is_note and len(cells) == 1 < sum(map(bool, first.cells))


def parse_columns(pairs: Sequence[str]) -> dict[str, str]:
    """From `--column name=Schüler`: each detail, with the heading that holds it."""
    columns = {}
    for pair in pairs:
        detail, _, heading = (part.strip() for part in pair.partition("="))
        if detail.casefold() not in DETAILS or not heading:
            raise InputError(
                f"--column {quote(pair)} is not DETAIL=HEADING; a detail is {listed(DETAILS)}"
            )
        columns[detail.casefold()] = heading
    return columns


def meanings(headings: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    """For each detail, the columns that hold it, with the most trusted first."""
    words = [plain_words(heading) for heading in headings]
    forced = {
        detail: [i for i, heading in enumerate(headings) if _same(heading, wanted)]
        for detail, wanted in chosen.items()
    }
    free = [i for i in range(len(words)) if not any(i in own for own in forced.values())]
    found = {
        detail: [i for known in DETAILS[detail] for i in free if words[i] == known]
        for detail in DETAILS
    }
    for i in free:
        if not any(i in own for own in found.values()):
            asked = (detail for detail, ask in _QUESTIONS.items() if re.search(ask, words[i]))
            if detail := next(asked, None):
                found[detail].append(i)
    return found | forced


def _same(heading: str, wanted: str) -> bool:
    return (plain_words(heading) or heading) == (plain_words(wanted) or wanted)
