"""Builds an unpacked hand-in in the sandbox."""

import shutil
import tarfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from shlex import quote as shell_quote
from tempfile import TemporaryDirectory

from arena.files.archives import Allowance, in_tar, unpack
from arena.marking.intake.unpacking import FILE_LIMIT, SIZE_LIMIT
from arena.processes.confined import CappedLog, Confined
from arena.processes.sandbox import MB, WORK, Isolation, Sandbox, SandboxLimits
from arena.sandboxed.launch import shell_words
from engine import InputError

BUILD_TIME = 180.0
BUILD_LIMITS = SandboxLimits(memory=2048 * MB, processes=512, disk=512 * MB)
_SEND_PLAIN_FILES = f"tar -C {WORK} --dereference --hard-dereference -cf - ."


def build(folder: Path, command: str, within: str, sandbox: Sandbox, log: CappedLog) -> None:
    """Replace the folder with what the command leaves in it, or raise `InputError`."""
    sandbox = replace(sandbox, limits=BUILD_LIMITS)
    in_place = sandbox.isolation is Isolation.NONE
    if not in_place:  # its folder vanishes with the sandbox, so it is sent out as an archive
        command = f"/bin/sh -c {shell_quote(command)} >&2 && {_SEND_PLAIN_FILES}"
    words = shell_words(command, sandbox)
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
        except (tarfile.TarError, ValueError):
            pass  # a build that fails sends no archive
        code = program.finish(BUILD_TIME)
        if program.timed_out:
            raise InputError(f"its build took more than {BUILD_TIME:g} s")
        if code or not (in_place or built.exists()):
            raise InputError(f"its build {program.ending(code)}")
        if not in_place:
            shutil.rmtree(folder)
            built.rename(folder)
