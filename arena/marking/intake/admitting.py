"""Takes a delivery into a marking: new hand-ins join it, and changed ones replace the old."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.competition.formats import ENTRANT_LIMIT
from arena.competition.names import name_key
from arena.files.archives import Packed, contents, is_archive
from arena.files.text import opened, source_name
from arena.marking.intake.delivery import Delivered, by_student
from arena.marking.intake.finding import SCRIPT_ENDINGS, find_bot
from arena.marking.intake.preparing import build, folder_hash, unpack_hand_in
from arena.marking.state import HandIn
from arena.processes.confined import CappedLog
from arena.processes.sandbox import Sandbox
from engine import InputError
from engine.text import listed, quote

TOTAL_LIMIT = 4 << 30
"""Bytes that one delivery may unpack to."""


def read_delivery(
    path: Path, stack: ExitStack, one: bool, out: Path, note: Callable[[str], None]
) -> list[Delivered]:
    """With `one`, all of `path` is a single hand-in. The folder `out` is never part of it."""
    if not path.is_dir():
        opened(path).close()
    name = path.resolve().stem
    if path.is_file() and path.name.casefold().endswith(SCRIPT_ENDINGS):
        files = [Packed((path.name,), lambda: path.open("rb"))]
    else:
        files = contents(path, stack)
    if out.resolve().is_relative_to(path.resolve()):
        if not (own := out.resolve().relative_to(path.resolve()).parts):
            raise InputError(f"{source_name(out)}: the hand-ins are here; give --out a new folder")
        files = [file for file in files if file.parts[: len(own)] != own]
    top = name if is_archive(path.name) else path.resolve().name
    found = [Delivered(name, "", files)] if one else by_student(files, top, note)
    if not found:
        raise InputError(f"{source_name(path)}: it holds no hand-ins; for just one, give --one")
    if len(found) > ENTRANT_LIMIT:
        raise InputError(f"{source_name(path)}: the limit is {ENTRANT_LIMIT:,} hand-ins")
    return found


def admit(
    delivered: Sequence[Delivered],
    known: Sequence[HandIn],
    choices: Mapping[str, str],
    store: Path,
    sandbox: Sandbox | None,
) -> list[HandIn]:
    """Every hand-in of the marking. With no `sandbox` it only looks, and builds nothing."""
    hand_ins, room = {hand_in.bot: hand_in for hand_in in known}, TOTAL_LIMIT
    chosen = _choices(choices, delivered)
    for number, student in enumerate(delivered):
        old = _earlier(student, known, delivered)
        new = HandIn(old.bot if old else f"hand-in-{len(hand_ins) + 1}", student.name, student.id)
        new = replace(new, name=old.name, id=old.id) if old else new
        new = hand_ins[new.bot] = take_in(new, student, old, chosen.get(number), store, sandbox)
        if (room := room - _size(store / new.folder)) < 0:
            raise InputError(
                f"the hand-ins unpack to over {TOTAL_LIMIT >> 30} GB; mark fewer at once"
            )
    return list(hand_ins.values())


def take_in(
    new: HandIn,
    student: Delivered,
    old: HandIn | None,
    choice: str | None,
    store: Path,
    sandbox: Sandbox | None,
) -> HandIn:
    """`new` with its bot, or with the reason why it has none. Its files are then in `store`."""
    log = CappedLog()
    store.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="unfinished-", dir=store) as scratch:
        folder = Path(scratch, "files")
        try:
            unpack_hand_in(student.files, folder, student.notes)
            new = replace(new, file_hash=folder_hash(folder))
            same = old if old and old.file_hash == new.file_hash else None
            new = replace(new, choice=choice or (same.choice if same else ""))
            launch, command = find_bot(folder, new.choice)
            if not (same and same.launch == launch and (store / new.folder).is_dir()):
                if command and sandbox:
                    build(folder, command, launch.folder, sandbox, log)
                shutil.rmtree(store / new.folder, ignore_errors=True)
                folder.rename(store / new.folder)
            new = replace(new, launch=launch)
        except InputError as error:
            why = str(error)
            why = why if why.startswith("bot.toml") else why[:1].upper() + why[1:]
            new = replace(new, problem=f"{why}.", build_log=log.text())
    return replace(new, notes=tuple(student.notes))


def copies(hand_ins: Sequence[HandIn]) -> list[str]:
    """A sentence for each set of hand-ins whose files are the same."""
    by_hash = defaultdict(list)
    for hand_in in hand_ins:
        by_hash[hand_in.file_hash].append(hand_in.label)
    return [
        f"These handed in the very same files: {listed(map(quote, names), 'and')}."
        for file_hash, names in by_hash.items()
        if file_hash and len(names) > 1
    ]


def _earlier(
    student: Delivered, known: Sequence[HandIn], delivered: Sequence[Delivered]
) -> HandIn | None:
    """By id. A hand-in that comes by email has none, so then a name that nobody shares will do."""
    for old in known:
        if old.id == student.id and (old.id or old.name == student.name):
            return old
    key = name_key(student.name)
    namesakes = [old for old in known if name_key(old.name) == key and not (old.id and student.id)]
    is_alone = sum(name_key(other.name) == key for other in delivered) == 1
    return namesakes[0] if len(namesakes) == 1 and is_alone else None


def _choices(choices: Mapping[str, str], delivered: Sequence[Delivered]) -> dict[int, str]:
    chosen = {}
    for who, file in choices.items():
        found = [i for i, s in enumerate(delivered) if name_key(who) in (s.id, name_key(s.name))]
        if len(found) != 1:
            raise InputError(
                f"--choose: {len(found)} hand-ins go by {quote(who)}; give an id or a name as"
                " --dry-run shows it"
            )
        chosen[found[0]] = file
    return chosen


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
