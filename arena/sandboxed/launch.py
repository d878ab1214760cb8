"""How the bot in a folder is started."""

import sys
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from zlib import crc32

from arena.processes.sandbox import Isolation, Sandbox
from arena.sandboxed import inside

# Imports leave no garbage, so looking for some would only slow the start of every match.
_START_INSIDE = f"import gc; gc.disable(); from {inside.__name__} import main; main()"


@dataclass(frozen=True)
class Launch:
    """How to start the bot in a folder. One field besides `within` is set. Paths use `/`."""

    python: str = ""
    """`file.py` or `file.py:Class`. It starts in that file's folder."""
    script: str = ""
    """A `stdio:` program in Python or JavaScript, which starts in its folder too."""
    command: str = ""
    """A shell command that starts a `stdio:` program, in the folder `within`."""
    within: str = "."
    javascript: str = ""
    """A module that exports `move`, like the starter's bot.js. It starts in its folder."""

    def __str__(self) -> str:
        return self.python or self.script or self.javascript or self.command

    @property
    def file(self) -> PurePosixPath:
        return PurePosixPath(self.python or self.script or self.javascript)

    @property
    def folder(self) -> str:
        return self.within if self.command else str(self.file.parent)

    def words(self, sandbox: Sandbox, dice: str = "") -> list[str]:
        if self.command:
            return shell_words(self.command, sandbox)
        if self.python:
            return [sandbox.python, "-P", "-c", _START_INSIDE]
        if self.file.suffix.lower() == ".py":
            return [sandbox.python, f"./{self.file.name}"]
        node = ["node", f"--random-seed={crc32(dice.encode()) // 2 or 1}"]
        if self.javascript:
            caller = Path(inside.__file__).with_suffix(".mjs").read_text("utf-8")
            node += ["--input-type=module", "--eval", caller]
        return [*node, f"./{self.file.name}"]


def shell_words(command: str, sandbox: Sandbox) -> list[str]:
    on_windows = sys.platform == "win32" and sandbox.isolation is Isolation.NONE
    return ["cmd", "/c", command] if on_windows else ["/bin/sh", "-c", command]
