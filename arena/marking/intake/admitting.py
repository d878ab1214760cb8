"""Takes a delivery into a marking: new hand-ins join it, and changed ones replace the old."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.competition.names import name_key
from arena.files.archives import contents
from arena.files.roster import Listed
from arena.marking.intake.finding import SeveralBots, Unclear, find_bot
from arena.marking.intake.preparing import build
from arena.marking.intake.unpacking import unpack_hand_in
from arena.marking.joining import names_agree, spellings
from arena.marking.platforms import Delivered
from arena.marking.state import HandIn, MarkingState
from arena.processes.confined import CappedLog
from arena.processes.programs import MachineFault
from arena.processes.sandbox import Sandbox
from arena.sandboxed.languages import fit_for
from engine import InputError
from engine.text import listed, quote

TOTAL_LIMIT = 4 << 30
"""Bytes that one delivery may unpack to."""


@dataclass(frozen=True)
class Wishes:
    """What the teacher says of single hand-ins, each by its name or its id."""

    choices: Mapping[str, str] = field(default_factory=dict)
    """Which of its bots to mark."""
    restored: Sequence[str] = ()
    """Those whose files count even though newer ones have replaced them."""


def admit(
    delivered: Sequence[Delivered],
    state: MarkingState,
    people: Sequence[Listed],
    wishes: Wishes,
    store: Path,
    sandbox: Sandbox | None,
    note: Callable[[str], None],
) -> list[HandIn]:
    """Every hand-in of the marking. With no `sandbox` it only looks, and builds nothing.

    An arena knows whose each is, and whether older files have been brought back.
    """
    known, room = state.hand_ins, TOTAL_LIMIT
    hand_ins = {hand_in.bot: hand_in for hand_in in known}
    chosen = {_named(who, delivered, "--choose"): file for who, file in wishes.choices.items()}
    restored = {_named(who, delivered, "--restore") for who in wishes.restored}
    run = 1 + max((hand_in.run for hand_in in known), default=0)
    if state.from_arena:
        by_owner = {old.name: old for old in known}
        earlier, restored = [by_owner.get(d.name) for d in delivered], set(range(len(delivered)))
    else:
        earlier = _earlier(delivered, known, people)
    for number, (student, old) in enumerate(zip(delivered, earlier, strict=True)):
        new = HandIn(
            old.bot if old else f"hand-in-{len(hand_ins) + 1}",
            (old or student).name,
            (old and old.id) or student.id,
            members=student.members or (old.members if old else ()),
            doubt=student.doubt,
            run=run,
        )
        new = take_in(new, student, old, chosen.get(number), store, sandbox)
        if old and state.cards_shown and _is_only_rehashed(new, old, store):
            continue  # so it keeps its mark, and the class needs no fresh cards
        if old and number not in restored and new.file_hash in old.replaced:
            note(
                f"These files of {quote(old.label)} were replaced in an earlier run, so the newer"
                " ones still count. To go back to these, add"
                f" --restore {quote(student.id or student.name)}."
            )
            continue
        if old:
            is_same = new.file_hash == old.file_hash and number not in restored
            replaced = tuple(sorted({*old.replaced, old.file_hash} - {new.file_hash}))
            new = replace(new, replaced=replaced, run=old.run if is_same else run)
        hand_ins[new.bot] = new
        kept = (path for path in (store / new.folder).rglob("*") if path.is_file())
        if (room := room - sum(path.stat().st_size for path in kept)) < 0:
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
            new = replace(new, file_hash=unpack_hand_in(student.files, folder, student.notes))
            same = old if old and old.file_hash == new.file_hash else None
            new = replace(new, choice=choice or (same.choice if same else ""))
            launch, command = find_bot(folder, new.choice)
            if not (same and same.launch == launch and (store / new.folder).is_dir()):
                if (fit := sandbox and fit_for(sandbox, folder, launch, command)) and command:
                    build(folder, command, launch.folder, fit, log)
                shutil.rmtree(store / new.folder, ignore_errors=True)
                folder.rename(store / new.folder)
            new = replace(new, launch=launch, build_log=log.text())
        except MachineFault as fault:
            why = f"{quote(new.label)} cannot be marked here: {fault}"
            raise MachineFault(f"{why}. Or mark the others without it") from fault
        except InputError as error:
            why = str(error)
            why = why if why.startswith("bot.toml") else why[:1].upper() + why[1:]
            new = replace(new, problem=f"{why}.", build_log=log.text())
            if isinstance(error, Unclear):
                choose = quote(f"{student.id or student.name}=FILE")
                advice = f" To mark one of them now, add --choose {choose}."
                new = replace(new, doubt=f"{why}.{advice * isinstance(error, SeveralBots)}")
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


def _is_only_rehashed(new: HandIn, old: HandIn, store: Path) -> bool:
    """Whether the files kept for `old` are those of `new`, once they are unpacked as it was."""
    if new.file_hash == old.file_hash or new.choice not in ("", old.choice):
        return False
    with suppress(InputError), TemporaryDirectory(prefix="arena-") as scratch, ExitStack() as stack:
        kept = contents(store / old.folder, stack)
        return unpack_hand_in(kept, Path(scratch, "files"), []) == new.file_hash
    return False


def _earlier(
    delivered: Sequence[Delivered], known: Sequence[HandIn], people: Sequence[Listed]
) -> list[HandIn | None]:
    """What each replaces. One that comes by email has no id, so then a name of its own will do."""
    by_id, by_name = defaultdict(list), defaultdict(set)
    bearers = Counter(spelling for row in people for spelling in spellings(row.person.name))
    for old in known:
        by_id[old.id or old.name].append(old)
        for spelling in spellings(old.name):
            if bearers[spelling] < 2:
                by_name[spelling].add(old)
    same = [
        {old for old in by_id[new.id or new.name] if names_agree(old.name, new.name)}
        for new in delivered
    ]
    taken, fits = set[HandIn]().union(*same), []
    for new, own in zip(delivered, same, strict=True):
        namesakes = set[HandIn]().union(*(by_name[spelling] for spelling in spellings(new.name)))
        fits.append(own or {old for old in namesakes if not (old.id and new.id)} - taken)
    wanted = Counter(old for own in fits for old in own)
    return [next((old for old in own if len(own) == wanted[old] == 1), None) for own in fits]


def _named(who: str, delivered: Sequence[Delivered], option: str) -> int:
    found = [i for i, d in enumerate(delivered) if name_key(who) in map(name_key, (d.id, d.name))]
    if len(found) != 1:
        raise InputError(
            f"{option}: {len(found)} hand-ins go by {quote(who)}; give an id or a name as"
            " --dry-run shows it"
        )
    return found[0]
