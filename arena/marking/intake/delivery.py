"""Reads what the teacher gives, and sorts its files by who handed them in."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath

from arena.competition.formats.plan import ENTRANT_LIMIT
from arena.competition.names import name_key
from arena.files.archives import Packed, contents, is_archive
from arena.files.text import opened, source_name
from arena.marking.intake.finding import MANIFEST, NOTEBOOK, SCRIPT_ENDINGS, UNREAD, holds_one_bot
from arena.marking.joining import spellings
from arena.marking.platforms import CANVAS, MOODLE, PLATFORMS, Delivered, Platform
from engine import InputError
from engine.text import counted, listed, quote

NAME_LIMIT = 100

_PREFIX_LIMIT = 255
_CLASSROOM = re.compile(r"(.+)-(?:submissions|\d\d-\d\d-\d{4}-\d\d-\d\d-\d\d)")
_COMPILED = (".java", ".go", ".c", ".cpp", ".rs")
_SIGNS_OF_ONE = (MANIFEST, "bot.py", "bot.js")


def read_delivery(
    path: Path,
    stack: ExitStack,
    one: bool,
    out: Path,
    note: Callable[[str], None] = lambda _: None,
    students: Iterable[str] = (),
) -> list[Delivered]:
    """With `one`, all of `path` is a single hand-in. The folder `out` is never part of it.

    The names of `students` tell one's own folder from a folder of hand-ins.
    """
    name, files = path.resolve().stem, files_in(path, stack)
    known = {each for student in students if not student.isdecimal() for each in spellings(student)}
    if out.resolve().is_relative_to(path.resolve()):
        if not (own := out.resolve().relative_to(path.resolve()).parts):
            raise InputError(f"{source_name(out)}: the hand-ins are here; give --out a new folder")
        files = [file for file in files if file.parts[: len(own)] != own]
    top = name if is_archive(path.name) else path.resolve().name
    found = [Delivered(name, "", files)] if one else _by_student(files, top, known, note)
    if not found:
        raise InputError(f"{source_name(path)}: it holds no hand-ins; for just one, give --one")
    if len(found) > ENTRANT_LIMIT:
        raise InputError(f"{source_name(path)}: the limit is {ENTRANT_LIMIT:,} hand-ins")
    return found


def files_in(path: Path, stack: ExitStack) -> list[Packed]:
    """Those of a folder or an archive, or the one that it is."""
    if not path.is_dir():
        opened(path).close()
    if is_one_file(path):
        return [Packed((path.name,), lambda: opened(path))]
    return contents(path, stack)


def is_one_file(path: Path) -> bool:
    return path.is_file() and path.name.casefold().endswith((*SCRIPT_ENDINGS, NOTEBOOK))


def _by_student(
    files: list[Packed], top: str, known: set[str], note: Callable[[str], None]
) -> list[Delivered]:
    """`top` is the name of the archive or folder. `note` is told of files that are nobody's."""
    while not (is_own := _is_one_students(top, files, known)) and _is_wrapped(files):
        top, files = files[0].parts[0], [replace(f, parts=f.parts[1:]) for f in files]
    if is_own:
        return [Delivered(top[:NAME_LIMIT], "", files)]
    # A student chooses the end of a name, and could make it look like a rival's on another
    # platform. The true platform fits that name too, and everyone else's, so it goes first.
    tops, found = {file.parts[0]: file.parts for file in files}.values(), []
    for platform in sorted(PLATFORMS, key=lambda p: -sum(bool(_prefix(p, top)) for top in tops)):
        hand_ins, files = _named_by(platform, files)
        if hand_ins:
            platform.finish(hand_ins, files)
        found += hand_ins
    assignment = f"{named[1]}-" if (named := _CLASSROOM.fullmatch(top)) else ""
    stems = {_stem(f.path) for f in files if len(f.parts) == 1 and _may_be_a_bot(f.path)}
    compiled = (_stem(f.path) for f in files if len(f.parts) == 1 and f.path.endswith(_COMPILED))
    stems |= {stem for stem in compiled if spellings(stem) & known}
    plain, strays = defaultdict(list), []
    for file in files:
        first, *rest = file.parts
        if rest and not first.startswith("."):
            plain[first.removeprefix(assignment)].append(replace(file, parts=tuple(rest)))
        elif not rest and _stem(first) in stems:
            plain[_stem(first)].append(file)
        else:
            strays.append(file.path)
    if strays:
        more = f", and {len(strays) - 5:,} more" if len(strays) > 5 else ""
        note(f"Left out, as nobody's hand-in: {listed(map(quote, strays[:5]), 'and')}{more}.")
    found += [Delivered(name, "", own) for name, own in plain.items()]
    found = [replace(each, name=each.name[:NAME_LIMIT], id=each.id[:NAME_LIMIT]) for each in found]
    return sorted(found, key=lambda each: (name_key(each.name), each.id))


def _prefix(platform: Platform, parts: Sequence[str]) -> re.Match[str] | None:
    name = parts[0][:_PREFIX_LIMIT]
    # Canvas makes no folders, so lab_2030_05_ann is a plain one, unless it may be a forgery.
    if platform is CANVAS and parts[1:] and not re.match(MOODLE.prefix, name):
        return None
    return re.match(platform.prefix, name)


def _named_by(platform: Platform, files: Sequence[Packed]) -> tuple[list[Delivered], list[Packed]]:
    """The hand-ins that have this platform's names, and the other files."""
    attempts: dict[tuple[str, str], dict[str, Delivered]] = defaultdict(dict)
    others = []
    for file in files:
        first, *rest = file.parts
        if not (found := _prefix(platform, file.parts)):
            others.append(file)
            continue
        said = defaultdict(str, found.groupdict(""))
        name, id = said["name"] or said["id"], said["id"]
        new = Delivered(name, id, notes=["It was handed in late."] if said["late"] else [])
        parts = (*filter(None, [first[found.end() :]]), *rest) or (first,)
        attempts[name, id].setdefault(said["when"], new).files.append(replace(file, parts=parts))
    return [_latest(platform, each) for each in attempts.values()], others


def _latest(platform: Platform, attempts: Mapping[str, Delivered]) -> Delivered:
    times = {time: when for when in attempts if (time := platform.time(when))}
    when = times[max(times)] if times else max(attempts)
    hand_in, several = attempts[when], counted(len(attempts), "attempt")
    has_code = any(_may_be_a_bot(f.path) or f.parts[-1] == MANIFEST for f in hand_in.files)
    if len(attempts) > max(1, len(times)):
        hand_in.doubt = f"It is unclear which of {several} is the latest; remove the others."
    elif len(attempts) > 1 and not has_code:
        hand_in.doubt = f"The latest of {several} has no code; remove those that do not count."
    elif len(attempts) > 1:
        hand_in.notes.append(f"Of {several}, the latest counts: {quote(when)}.")
    return hand_in


def _is_one_students(name: str, files: Sequence[Packed], known: set[str]) -> bool:
    """Whether a folder is named for a student, and holds no class."""
    tops = {file.parts[0] for file in files}
    is_class = sum(bool(spellings(_stem(top)) & known) for top in tops) > 1
    is_download = any(_prefix(platform, [top]) for platform in PLATFORMS for top in tops)
    return bool(tops and spellings(name) & known) and not (is_class or is_download)


def _is_wrapped(files: Sequence[Packed]) -> bool:
    """Whether all lies in one folder that is not itself a hand-in."""
    if len({file.parts[0] for file in files}) != 1 or any(len(f.parts) < 2 for f in files):
        return False
    inside = [file for file in files if len(file.parts) == 2]
    if any(file.parts[1] in _SIGNS_OF_ONE for file in inside):
        return False
    if any(_prefix(platform, files[0].parts) for platform in PLATFORMS):
        return False
    if any(_prefix(platform, file.parts[1:]) for file in files for platform in PLATFORMS):
        return True
    return any(is_archive(file.path) for file in inside) or not holds_one_bot(files)


def _may_be_a_bot(name: str) -> bool:
    """Also one that cannot be run as it is, so that its author is told so."""
    return is_archive(name) or name.casefold().endswith((*SCRIPT_ENDINGS, NOTEBOOK, *UNREAD))


def _stem(name: str) -> str:
    return PurePosixPath(name).stem.removesuffix(".tar").removesuffix(".py").removesuffix(".js")
