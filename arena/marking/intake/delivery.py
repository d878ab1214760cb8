"""Sorts a delivery's files by student, from the names that each platform gives them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from arena.competition.names import name_key
from arena.files.archives import Packed, is_archive
from arena.marking.intake.finding import MANIFEST, SCRIPT_ENDINGS, holds_one_bot
from engine.text import listed, quote

NAME_LIMIT = 100

_MOODLE = re.compile(
    r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)"
)
_CANVAS = re.compile(r"(?P<name>[^_ ]+)_(?P<late>LATE_|late_)?(?P<id>\d+)_\d+_(?P<file>.+)")
_RESUBMITTED = re.compile(r"-\d+(?=\.\w+$)")
_CLASSROOM = re.compile(r"(.+)-(?:submissions|\d\d-\d\d-\d{4}-\d\d-\d\d-\d\d)")
_SIGNS_OF_ONE = (MANIFEST, "bot.py", "bot.js")


@dataclass
class Delivered:
    """One student's files, with paths that start inside the hand-in."""

    name: str
    id: str = ""
    files: list[Packed] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def by_student(files: Sequence[Packed], top: str, note: Callable[[str], None]) -> list[Delivered]:
    """`top` is the name of the archive or folder. `note` is told of files that are nobody's."""
    while _is_wrapped(files):
        top, files = files[0].parts[0], [replace(f, parts=f.parts[1:]) for f in files]
    assignment = f"{found[1]}-" if (found := _CLASSROOM.fullmatch(top)) else ""
    stems = {_stem(f.path) for f in files if len(f.parts) == 1 and _may_be_a_bot(f.path)}
    students: dict[tuple[str, str], Delivered] = {}
    strays, from_canvas = [], set()
    for file in files:
        first, *rest = file.parts
        id, late = "", False
        if found := _platform_name(first, is_folder=bool(rest)):
            name, id, late = found["name"], found["id"], bool(found.groupdict().get("late"))
            rest = [*filter(None, [found["file"]]), *rest] or [first]
            if found.re is _CANVAS:
                from_canvas.add(id)
        elif rest and not first.startswith("."):
            name = first.removeprefix(assignment)
        elif not rest and _stem(first) in stems:
            name, rest = _stem(first), [first]
        else:
            strays.append(file.path)
            continue
        key = (id, "" if id else name)
        student = students.setdefault(key, Delivered(name[:NAME_LIMIT], id[:NAME_LIMIT]))
        student.files.append(replace(file, parts=tuple(rest)))
        if late and not student.notes:
            student.notes.append("Canvas marks it as late.")
    if strays:
        more = f", and {len(strays) - 5:,} more" if len(strays) > 5 else ""
        note(f"Left out, as nobody's hand-in: {listed(map(quote, strays[:5]), 'and')}{more}.")
    for id in from_canvas:
        _restore_names(students[id, ""])
    return sorted(students.values(), key=lambda student: (name_key(student.name), student.id))


def _platform_name(name: str, is_folder: bool) -> re.Match[str] | None:
    """A student chooses the end of a Canvas name, and could make it a rival's Moodle name."""
    canvas, moodle = _CANVAS.fullmatch(name), _MOODLE.fullmatch(name)
    return canvas if canvas and (moodle or not is_folder) else moodle


def _is_wrapped(files: Sequence[Packed]) -> bool:
    """Whether all lies in one folder that is not itself a hand-in."""
    if len({file.parts[0] for file in files}) != 1 or any(len(f.parts) < 2 for f in files):
        return False
    inside = [file for file in files if len(file.parts) == 2]
    if _MOODLE.fullmatch(files[0].parts[0]) or any(f.parts[1] in _SIGNS_OF_ONE for f in inside):
        return False
    if any(_MOODLE.fullmatch(f.parts[1]) or _CANVAS.fullmatch(f.parts[1]) for f in files):
        return True
    return any(is_archive(file.path) for file in inside) or not holds_one_bot(files)


def _restore_names(student: Delivered) -> None:
    """Canvas renames a file that is sent again to `tactics-1.py`, which breaks its import."""
    plain = [_RESUBMITTED.sub("", file.path) for file in student.files]
    times = Counter(plain)
    for i, (file, name) in enumerate(zip(student.files, plain, strict=True)):
        if name != file.path and times[name] == 1 and name.endswith(SCRIPT_ENDINGS):
            student.files[i] = replace(file, parts=(name,))
            student.notes.append(f"{quote(file.path)} is read as {quote(name)}.")


def _may_be_a_bot(name: str) -> bool:
    return is_archive(name) or name.casefold().endswith(SCRIPT_ENDINGS)


def _stem(name: str) -> str:
    return PurePosixPath(name).stem.removesuffix(".tar")
