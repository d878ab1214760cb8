"""What the headings of a class list mean, on the usual platforms and in several languages."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from engine import InputError
from engine.text import listed, quote

# For each detail, its headings with the most trusted first.
_KNOWN = {
    "name": "name, full name, student, student name, vollstandiger name, nom complet,"
    " nombre completo, naam, nome completo, display name",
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
    "group": "group, groups, group name, team, team name, gruppe, groupe, grupo, gruppo, groep",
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


def plain_words(text: str) -> str:
    """Small letters with no accents or punctuation."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", bare.casefold()))


def _same(heading: str, wanted: str) -> bool:
    return (plain_words(heading) or heading) == (plain_words(wanted) or wanted)
