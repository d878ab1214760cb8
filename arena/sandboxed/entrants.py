"""A tournament's `run` entrants in the sandbox. The process that holds the token stays outside."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.processes.sandbox import Sandbox
from arena.sandboxed.bots import sandboxed_bot
from arena.sandboxed.languages import fit_for
from arena.sandboxed.launch import Launch
from arena.sdk.bot import Bot
from arena.sdk.loading.sources import Form, Source
from engine import InputError
from engine.text import printable, quote

_LINE_LIMIT = 500
_LINES_SHOWN = 20


@dataclass(frozen=True)
class SandboxedEntrant:
    """Call it to make a bot for one match."""

    name: str
    sandbox: Sandbox
    folder: Path
    launch: Launch

    def __call__(self) -> Bot:
        bot = sandboxed_bot(self.sandbox, self.folder, self.launch)
        bot.on_close = self._show
        return bot

    def _show(self, output: str) -> None:
        for line in output.splitlines()[-_LINES_SHOWN:]:
            print(f"{self.name}: {printable(line, _LINE_LIMIT)}", file=sys.stderr)


def stage_entrants(
    sources: Mapping[str, Source], sandbox: Sandbox, stage: Path, private: Sequence[Path]
) -> dict[str, SandboxedEntrant]:
    """Copy each entrant's files under `stage`. Samples need no sandbox, and are left out.

    An entrant gets the folder of each file that its `run` names, unless that folder also holds
    another entrant or something `private`. Then it gets only the file.
    """
    staged = {}
    for number, (name, source) in enumerate(sources.items()):
        if source.form is Form.SAMPLE:
            continue
        if source.form not in (Form.FILE, Form.STDIO) or source.settings:
            raise InputError(
                f"{quote(name)} cannot run in the sandbox; its run must be a plain file.py or"
                " stdio:COMMAND"
            )
        own = source.named_files()
        others = [file for other in sources.values() for file in other.named_files()]
        shared = [path.resolve() for path in (*private, source.folder, *others) if path not in own]
        (folder := stage / str(number)).mkdir()
        for file in own:
            top = file.parent if source.form is Form.FILE else source.folder
            if not file.resolve().is_relative_to(top.resolve()):
                continue
            copy = folder / file.resolve().relative_to(top.resolve())
            if any(path.is_relative_to(file.parent.resolve()) for path in shared):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
            else:
                shutil.copytree(file.parent, copy.parent, symlinks=True, dirs_exist_ok=True)
        if source.form is Form.FILE:
            launch = Launch(python=":".join(filter(None, [source.path.name, source.class_name])))
        else:
            launch = Launch(command=source.target)
        staged[name] = SandboxedEntrant(name, fit_for(sandbox, folder, launch), folder, launch)
    return staged
