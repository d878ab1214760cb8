"""How each learning platform names what is handed in, and where its grade sheet has the maximum."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

import yaml

from arena.competition.people import Person
from arena.files.archives import Packed, is_archive
from arena.files.roster import MAXIMUM_WORDS
from arena.files.sheets import Grid
from arena.files.text import plain_words
from arena.marking.intake.finding import READ_LIMIT
from engine import InputError
from engine.text import listed, quote

METADATA_LIMIT = 50_000_000
MOODLE_COLUMNS = {
    "grade": "maximum grade",
    "note": "note maximale",
    "bewertung": "bestwertung",
    "calificacion": "calificacion maxima",
    "valutazione": "valutazione massima",
    "nota": "nota maxima",
    "cijfer": "maximumcijfer",
}
"""In each language, the worksheet's heading for the mark, and for its maximum."""

_SENT_AGAIN = re.compile(r"-(\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.\w+)?$)")
_IN_HEADING = (
    r"\[Total Pts: ([\d.,]+) Score",  # Blackboard
    r"MaxPoints:([\d.,]+)",  # Brightspace
    r"\(([\d.,]+) (?:pts|points|marks)\)$",  # Gradescope
    r"(?:\bout of |\bmax\.? |(?:[ (]|[a-z]{3})/)([\d.,]+)\)?$",  # a teacher's own
)
_PIECE = r"(?:(?! - ).)"


@dataclass
class Delivered:
    """What one student or group handed in, with paths that start inside it."""

    name: str
    id: str = ""
    files: list[Packed] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    members: tuple[Person, ...] = ()
    """Whose it is, if the platform lists them."""
    doubt: str | None = None
    """Why these may not be the files to mark."""
    came_later: bool = False
    """Whether its owner was enrolled only after the snapshot that is marked."""


@dataclass(frozen=True)
class Platform:
    prefix: str
    """What it puts before a file's own name. The groups are `name`, `id`, `late` and `when`."""
    times: Sequence[str] = ()
    """The forms of `when`, if a download has every attempt."""
    finish: Callable[[Sequence[Delivered], list[Packed]], None] = lambda *_: None
    """Applies what else it says. It takes its own files out of those that are nobody's."""

    def time(self, when: str) -> datetime | None:
        when = re.sub(r"\b(\d{3})\b", r"0\1", when)  # or 115 PM would be five past eleven
        for form in self.times:
            with suppress(ValueError):
                return datetime.strptime(when, form)
        return None


def maxima(grid: Grid, column: int) -> set[str]:
    """All that a sheet says of what a column is out of."""
    heading, words = grid.headings[column], [plain_words(each) for each in grid.headings]
    said = [found for form in _IN_HEADING for found in re.findall(form, heading, re.IGNORECASE)]
    said += [r.cells[column] for r in grid.rows if plain_words(r.cells[0]) in MAXIMUM_WORDS]
    for i, own in enumerate(words):
        is_beside = i == column + 1 and own in MAXIMUM_WORDS  # further off, it may be another's
        if is_beside or own in (*MOODLE_COLUMNS.values(), f"{words[column]} max points"):
            said += [row.cells[i] for row in grid.rows]
    return {*said} - {""}


def _restore_names(hand_ins: Sequence[Delivered], strays: list[Packed]) -> None:
    """Canvas renames a file that is sent again, as `tactics-1.py`, and the bot then misses it."""
    for hand_in in hand_ins:
        plain = [_SENT_AGAIN.sub("", file.path) for file in hand_in.files]
        for i, (file, name) in enumerate(zip(hand_in.files, plain, strict=True)):
            if name == file.path or plain.count(name) > 1 or is_archive(name):
                continue
            if not any(file.path in f.text(READ_LIMIT) for f in hand_in.files if f is not file):
                hand_in.files[i] = replace(file, parts=(name,))
                hand_in.notes.append(f"{quote(file.path)} is read as {quote(name)}.")


def _read_receipts(hand_ins: Sequence[Delivered], strays: list[Packed]) -> None:
    """Blackboard's prefix is `TITLE_LOGIN`, and either may hold a `_`. Its receipt tells which."""
    for hand_in in hand_ins:
        receipt = "".join(file.text(READ_LIMIT) for file in hand_in.files if file.path == ".txt")
        hand_in.files = [file for file in hand_in.files if file.path != ".txt"]
        prefix, values = hand_in.id, re.findall(r": (.*\S)", receipt)[:3]
        rests = [prefix[len(title) + 1 :] for title in values if prefix.startswith(f"{title}_")]
        rests += [login for login in re.findall(r"\((.+)\)", receipt) if prefix.endswith(login)]
        hand_in.id = login = rests[0] if rests else prefix.rpartition("_")[2]
        names = [value.removesuffix(f" ({login})") for value in values if f" ({login})" in value]
        hand_in.name = names[0] if names else login


def _read_submitters(hand_ins: Sequence[Delivered], strays: list[Packed]) -> None:
    """Gradescope numbers its folders anew at each attempt, and lists their owners in one file."""
    listings = [file for file in strays if file.path == "submission_metadata.yml"]
    for file in listings:
        strays.remove(file)
        try:
            # This loader makes only text, so an id keeps its zeros and no tag is obeyed.
            table = yaml.load(file.text(METADATA_LIMIT), yaml.BaseLoader)
            for hand_in in hand_ins:
                hand_in.members = members = tuple(
                    Person.checked("", *(each.get(key, "") for key in (":name", ":email", ":sid")))
                    for each in table.get(hand_in.name, {}).get(":submitters", ())
                )
                if members:
                    hand_in.name = listed((member.name for member in members), "and")
                    hand_in.id = "+".join(filter(None, (member.id for member in members)))
        except (yaml.YAMLError, AttributeError, TypeError, RecursionError):
            raise InputError(f"{file.path} is damaged; export the submissions again") from None


MOODLE = Platform(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?:file|onlinetext)_?")
CANVAS = Platform(
    r"(?:(?!LATE_|anon_)(?P<name>[^ ]+?)_)?(?P<late>(?i:late)_)?(?P<id>\d+|anon_[a-zA-Z0-9]{5})"
    r"_(?:\d+_|(?=(?:text|link)\.html$))",
    finish=_restore_names,
)
BLACKBOARD = Platform(
    r"(?P<id>.+?_.+?)_[^\W\d_]+_(?P<when>\d{4}(?:-\d\d){5})(?:_|(?=\.txt$))",
    ["%Y-%m-%d-%H-%M-%S"],
    _read_receipts,
)
BRIGHTSPACE = Platform(  # after a group's name comes that of the member who sent it
    rf"(?P<id>\d+)-\d+ - (?P<name>.+?)(?: - {_PIECE}+)?? - "
    rf"(?P<when>{_PIECE}*\b20\d\d\b{_PIECE}+)(?: - |$)",
    ["%b %d, %Y %I%M %p", "%B %d, %Y %I%M %p", "%d %B, %Y %I%M %p", "%d %B %Y %H%M"],
)
GRADESCOPE = Platform(r"(?P<name>submission_\d+)$", finish=_read_submitters)
PLATFORMS = (BLACKBOARD, BRIGHTSPACE, GRADESCOPE, MOODLE, CANVAS)
"""Those whose names are least likely to fit by chance come first."""
