"""The `arena` command of a Windows Python, run by Wine. `make test-windows` installs it."""

import os
import pty
import shutil
import subprocess
import threading
from contextlib import suppress

import psutil

from tests.processes import LONGEST_RUN, Running, Served, Shell, kill
from tests.programs import ROOT, need

HOME = ROOT / ".venv" / "windows"
SCRIPTS = HOME / "venv" / "Scripts"


class OnWindows(Running):
    """It has a console, as in PowerShell, so a test can press Ctrl-C."""

    def __init__(self, words, folder, log, env):
        self._log = log
        self._keyboard, terminal = pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "wine", *words],
            cwd=folder,
            env=env,
            stdin=terminal,
            stdout=subprocess.PIPE,  # Python under Wine cannot start if its output is a file
            stderr=subprocess.STDOUT,
        )
        os.close(terminal)
        log.touch()
        self._copying = threading.Thread(target=self._copy_output, daemon=True)
        self._copying.start()

    def press_ctrl_c(self):
        os.write(self._keyboard, b"\x03")

    def wait(self):
        code = self.process.wait(LONGEST_RUN)
        self._copying.join(5)
        return code

    def close(self):
        os.close(self._keyboard)

    def _copy_output(self):
        with self.process.stdout as output, self._log.open("ab", buffering=0) as log:
            while data := output.read1():
                log.write(data)


class ServedOnWindows(OnWindows, Served):
    pass


class WindowsShell(Shell):
    """As if the venv were activated."""

    def __enter__(self):
        need(shutil.which("wine") and (SCRIPTS / "arena.exe").exists(), "run: make test-windows")
        return self

    def __exit__(self, *error):
        kill(self.programs())
        super().__exit__(*error)
        for running in self._started:
            running.close()

    def start(self, *words, env=None, kind=OnWindows):
        wine = {
            "WINEPREFIX": str(HOME / "prefix"),
            "WINEDEBUG": "-all",
            "WINEPATH": "Z:" + str(SCRIPTS).replace("/", "\\"),
            "STARTED_BY_TEST": str(self.folder),
        }
        words = [SCRIPTS / "arena.exe", *map(str, words)]
        log = self.folder / f"windows-{len(self._started)}.log"
        kind = ServedOnWindows if kind is Served else kind
        self._started.append(kind(words, self.folder, log, os.environ | wine | (env or {})))
        return self._started[-1]

    def run(self, *words, code=0):
        """Run `arena WORDS` to its end, and return all that it printed."""
        running = self.start(*words)
        assert running.wait() == code, running.output
        return running.output

    def programs(self, word=""):
        """The Pythons that this shell's commands have left running. Wine's have no parent."""
        return [
            process
            for process in psutil.process_iter(["cmdline", "name"])
            if (process.info["name"] or "").lower() in ("python.exe", "arena.exe")
            and word in " ".join(process.info["cmdline"] or ())
            and _started_by(process) == str(self.folder)
        ]


def _started_by(process):
    with suppress(psutil.Error):
        return process.environ().get("STARTED_BY_TEST")
