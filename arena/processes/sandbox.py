"""Starts a stranger's program in a sandbox: bubblewrap, Docker or Podman.

Inside, the program has a copy of its folder that vanishes with it, no network, the system's
programs, and the Python packages that were chosen.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from subprocess import PIPE
from typing import Any

from arena.processes import bubblewrap
from arena.processes.groups import ProcessGroup
from arena.processes.packages import OWN_MODULES, base_python, module_paths, package_paths
from arena.processes.system_calls import seccomp_filter
from engine import InputError
from engine.text import printable

MB = 1 << 20
WORK = "/work"
PYTHON_IMAGE = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim"
NODE_IMAGE = "node:22-slim"

_ORIGINAL, _PACKAGES = "/original", "/packages"
_PROBE_TIME, _PULL_TIME = 60, 1_800
_OPEN_FILES = 1_024
_RESERVED = 4  # Java, Go and Node.js reserve several times the memory that they use
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # or the order of a set of cards would differ from run to run
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "GOMAXPROCS": "2",
}


class Isolation(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    DOCKER = "docker"
    PODMAN = "podman"
    NONE = "none"


@dataclass(frozen=True)
class SandboxLimits:
    memory: int = 512 * MB
    processes: int = 128
    """Threads count too."""
    disk: int = 64 * MB
    """That it may write in its folder, and again in /tmp."""


@dataclass(frozen=True)
class Sandbox:
    """A choice that holds no paths of this machine, so that it can be sent to another."""

    isolation: Isolation
    limits: SandboxLimits = SandboxLimits()
    allowed: tuple[str, ...] = ()
    """Python packages by name, and folders of programs by their full path."""
    modules: tuple[str, ...] = ()
    """Top-level modules to show besides the arena's own, such as a plug-in game's."""
    image: str | None = None

    @property
    def is_container(self) -> bool:
        return self.isolation in (Isolation.DOCKER, Isolation.PODMAN)

    @property
    def python(self) -> list[str]:
        """The words that start Python inside."""
        if self.isolation is Isolation.NONE:
            return [sys.executable, "-P"]
        return ["python3" if self.is_container else str(base_python()), "-P", "-S"]

    def check(self) -> None:
        """Raise `InputError` if something that is allowed is not on this machine."""
        _shown(self.allowed, self.modules)

    def start(
        self, words: Sequence[str], folder: Path, name: str, start_in: str, group: ProcessGroup
    ) -> subprocess.Popen[bytes]:
        """Run `words` with three pipes, in a copy of `folder`, starting in `start_in` within it.

        With no isolation, it runs in `folder` itself.
        """
        own = {key: value for key, value in os.environ.items() if not key.startswith("ARENA_")}
        options: dict[str, Any] = group.options | {"env": own | _ENVIRONMENT}
        with ExitStack() as lent:
            if self.isolation is Isolation.NONE:
                options["cwd"] = folder / start_in
            else:
                words = self._command(words, folder.absolute(), name, start_in)
            if self.isolation is Isolation.BUBBLEWRAP:
                options["env"] = {}  # the program could read those of bubblewrap's first process
                if calls := bubblewrap.filter_pipe():
                    lent.callback(os.close, calls)
                    words = [words[0], "--seccomp", str(calls), *words[1:]]
                    options["pass_fds"] = [calls]
            process = subprocess.Popen(words, stdin=PIPE, stdout=PIPE, stderr=PIPE, **options)
        group.adopt(process.pid)
        if sys.platform == "linux":  # or another user could not open /dev/stdin and the like
            for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
                os.fchmod(pipe.fileno(), 0o666)
        return process

    def image_for(self, words: Sequence[str]) -> str:
        return self.image or (NODE_IMAGE if words[0] == "node" else PYTHON_IMAGE)

    def fetch(self, words: Sequence[str]) -> None:
        """Get the image that `words` need now, so that no bot's clock waits for it."""
        if self.is_container:
            _fetch(self.isolation.value, self.image_for(words))

    def removal(self, name: str) -> list[str]:
        """The command that ends a container, which would outlive the command that started it."""
        return [self.isolation.value, "rm", "--force", name] if self.is_container else [":"]

    def remove(self, name: str) -> None:
        if self.is_container:
            _fault(self.removal(name))

    def _command(self, words: Sequence[str], folder: Path, name: str, start_in: str) -> list[str]:
        packages, tools = _shown(self.allowed, self.modules)
        mounts = [(folder, _ORIGINAL), *((path, f"{_PACKAGES}/{path.name}") for path in packages)]
        mounts += [(path, path.as_posix()) for path in tools]
        _let_others_read(folder)
        own = sum(file.stat().st_size + 4096 for file in folder.rglob("*") if file.is_file())
        disks = {WORK: self.limits.disk + own, "/tmp": self.limits.disk}
        variables = _ENVIRONMENT | {
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
            "PYTHONPATH": _PACKAGES,
            "JAVA_TOOL_OPTIONS": f"-XX:MaxRAM={self.limits.memory} -XX:+UseSerialGC",
        }
        if self.is_container:
            outer = self._container(name, self.image_for(words), mounts, disks, variables)
        else:
            outer = bubblewrap.command(tools, mounts, disks, variables, _can_leave_root(self))
        script = f'{self._ulimits()}cp -R {_ORIGINAL}/. {WORK} && cd "{WORK}/$0" && exec "$@"'
        return [*outer, "/bin/sh", "-c", script, start_in, *words]

    def _ulimits(self) -> str:
        if self.is_container:
            return ""
        script = f"ulimit -c 0; ulimit -d {_RESERVED * self.limits.memory // 1024}; "
        script += f"ulimit -n {_OPEN_FILES} 2>/dev/null; "  # a pipe or a socket holds memory too
        if bubblewrap.counts_processes_apart() or _can_leave_root(self):
            most = 2 * self.limits.processes  # above the limit, so that the cause can be named
            script += f"{{ ulimit -u {most} || ulimit -p {most}; }} 2>/dev/null; "
        return script

    def _container(
        self,
        name: str,
        image: str,
        mounts: Iterable[tuple[Path, str]],
        disks: dict[str, int],
        variables: dict[str, str],
    ) -> list[str]:
        words = [self.isolation.value, "run", "--rm", "--interactive", "--name", name]
        words += ["--network", "none", "--read-only", "--cap-drop", "all", "--user", "65534:65534"]
        words += ["--security-opt", "no-new-privileges", "--log-driver", "none", "--cpus", "1"]
        words += ["--memory", str(self.limits.memory), "--memory-swap", str(self.limits.memory)]
        words += ["--pids-limit", str(self.limits.processes), "--entrypoint", ""]
        for path, inside in mounts:
            words += ["--volume", f"{path}:{inside}:ro"]
        for inside, size in disks.items():
            words += ["--tmpfs", f"{inside}:exec,mode=1777,size={size}"]
        for key, value in variables.items():
            words += ["--env", f"{key}={value}"]
        return [*words, image]


@cache
def find_isolation() -> Isolation:
    """The first sandbox that works on this machine, or an `InputError` that says why none does."""
    faults = []
    for isolation, probe in (
        (
            Isolation.BUBBLEWRAP,
            [*bubblewrap.command((), (), {"/tmp": MB}, {}), "/bin/sh", "-c", ":"],
        ),
        (Isolation.DOCKER, ["docker", "info"]),
        (Isolation.PODMAN, ["podman", "info"]),
    ):
        if not (fault := _fault(probe) if shutil.which(probe[0]) else "it is not installed"):
            return isolation
        faults.append(f"\n  {isolation}: {fault}")
    raise InputError(
        "no sandbox works on this machine. Install bubblewrap 0.8 or later (on Debian: apt install"
        f" bubblewrap), Docker or Podman.{''.join(faults)}"
    )


@cache
def _can_leave_root(sandbox: Sandbox) -> bool:
    """Not if root's own rights are cut, or if another user could not read what the bot needs."""
    if sys.platform != "linux" or os.geteuid() or not seccomp_filter():
        return False
    packages, tools = _shown(sandbox.allowed, sandbox.modules)
    needed = [*packages, *tools, Path(os.__file__), base_python()]
    mounts = [(path, f"/{number}") for number, path in enumerate(needed)]
    script = " && ".join(f"test -r {inside}" for _, inside in mounts)
    return not _fault([*bubblewrap.command((), mounts, {}, {}, True), "/bin/sh", "-c", script])


@cache
def _shown(allowed: tuple[str, ...], modules: tuple[str, ...]) -> tuple[list[Path], list[Path]]:
    """The Python packages, and the folders of programs."""
    packages, tools = module_paths([*OWN_MODULES, *modules]), []
    for name in allowed:
        if not Path(name).is_absolute():
            packages |= package_paths(name)
        elif Path(name).is_dir():
            tools.append(Path(name))
        else:
            raise InputError(f"{printable(name, 200)}: there is no such folder to allow")
    return sorted(path for path in packages if path.exists()), tools


def _let_others_read(folder: Path) -> None:
    """The program may run as another user. The folder above this one keeps the files private."""
    for path in (folder, *folder.rglob("*")):
        mode = path.lstat().st_mode
        if (wanted := mode | (0o055 if mode & 0o100 else 0o044)) != mode and not path.is_symlink():
            path.chmod(wanted)


@cache
def _fetch(engine: str, image: str) -> None:
    is_missing = _fault([engine, "image", "inspect", image])
    if is_missing and (fault := _fault([engine, "pull", image], _PULL_TIME)):
        raise InputError(f"{engine} cannot get the image {printable(image, 200)}: {fault}")


def _fault(words: Sequence[str], seconds: float = _PROBE_TIME) -> str:
    """What a command says if it fails; empty if it works."""
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired) as error:
        return printable(str(error), 200)
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return printable(said or f"exit code {done.returncode}", 200) if done.returncode else ""
