"""Unpacks one hand-in into a folder of its own, and builds it in the sandbox."""

import shutil
import tarfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from shlex import quote as shell_quote
from tempfile import TemporaryDirectory

from arena.files.archives import DAMAGED, Allowance, Packed, contents, in_tar, is_archive, unpack
from arena.processes.confined import CappedLog, Confined
from arena.processes.sandbox import MB, WORK, Isolation, Sandbox, SandboxLimits
from arena.sandboxed.launch import shell_words
from arena.sdk.loading.own_files import listing_hash
from engine import InputError
from engine.text import quote

SIZE_LIMIT, FILE_LIMIT, NESTING_LIMIT = 50 * MB, 2_000, 3
BUILD_TIME = 180.0
BUILD_LIMITS = SandboxLimits(memory=2048 * MB, processes=512, disk=512 * MB)
_AS_PLAIN_FILES = "--dereference --hard-dereference"


def unpack_hand_in(files: Sequence[Packed], folder: Path, notes: list[str]) -> None:
    """Archives at its top are unpacked too. Raises `InputError`, with the student's fault."""
    folder.mkdir(parents=True)
    _unpack(files, folder, Allowance(SIZE_LIMIT, FILE_LIMIT), notes, NESTING_LIMIT)


def folder_hash(folder: Path) -> str:
    """The SHA-256 of what `sha256sum` prints for all its files, sorted by path."""
    return listing_hash(folder, [path for path in folder.rglob("*") if path.is_file()])


def build(folder: Path, command: str, within: str, sandbox: Sandbox, log: CappedLog) -> None:
    """Replace the folder with what the command leaves in it, or raise `InputError`."""
    sandbox = replace(sandbox, limits=BUILD_LIMITS)
    in_place = sandbox.isolation is Isolation.NONE
    if not in_place:  # its folder vanishes with the sandbox, so it is sent out as an archive
        command = (
            f"/bin/sh -c {shell_quote(command)} >&2 && tar -C {WORK} {_AS_PLAIN_FILES} -cf - ."
        )
    words = shell_words(command, sandbox)
    sandbox.fetch(words)
    with (
        TemporaryDirectory(dir=folder.parent) as scratch,
        closing(Confined(sandbox, words, folder, within, log, in_place)) as program,
    ):
        program.start_clock(BUILD_TIME)
        program.close_input()
        built, allowance = Path(scratch, "built"), Allowance(4 * SIZE_LIMIT, 4 * FILE_LIMIT)
        try:
            while in_place and (data := program.output.read(MB)):
                log.add(data)
            with tarfile.open(fileobj=program.output, mode="r|") as archive:
                for file in in_tar(archive):
                    if file.is_plain:
                        unpack(file, built, allowance)
        except InputError as error:
            raise InputError(f"its build failed: {error}") from None
        except DAMAGED:
            pass  # a build that fails sends no archive
        code = program.finish(BUILD_TIME)
        if program.timed_out:
            raise InputError(f"its build took more than {BUILD_TIME:g} s")
        if code or not (in_place or built.exists()):
            raise InputError(f"its build {program.ending(code)}")
        if not in_place:
            shutil.rmtree(folder)
            built.rename(folder)


def _unpack(
    files: Sequence[Packed], folder: Path, allowance: Allowance, notes: list[str], depth: int
) -> None:
    while len({file.parts[0] for file in files}) == 1 and all(len(f.parts) > 1 for f in files):
        files = [replace(file, parts=file.parts[1:]) for file in files]
    if links := [file.path for file in files if not file.is_plain]:
        notes.append(f"Links are left out, such as {quote(links[0])}.")
    for file in (file for file in files if file.is_plain):
        if len(file.parts) > 1 or not is_archive(file.path):
            unpack(file, folder, allowance)
            continue
        if not depth:
            raise InputError(f"its archives are nested more than {NESTING_LIMIT} deep")
        with TemporaryDirectory(prefix="arena-") as scratch, ExitStack() as stack:
            inner = contents(unpack(file, Path(scratch), allowance), stack)
            # Beside other files it gets a folder, so that neither replaces the other.
            stem = file.path.rpartition(".")[0].strip(". ") or "archive"  # "...zip" would give ".."
            place = folder if len(files) == 1 else folder / stem
            _unpack(inner, place, allowance, notes, depth - 1)
