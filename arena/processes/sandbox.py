"""Starts a stranger's program in a sandbox: bubblewrap, Docker or Podman.

Inside, the program has a copy of its folder that vanishes with it, no network, the system's
programs, and the Python packages that were chosen.
"""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Lock
from typing import Any, cast

from arena.processes import bubblewrap, containers
from arena.processes.packages import (
    OWN_MODULES,
    base_python,
    is_compiled,
    module_paths,
    package_paths,
)
from arena.processes.programs import MachineFault, fault_of
from arena.processes.warm import Fork, WarmPython
from engine.text import printable

MB = 1 << 20
WORK = "/work"

_ORIGINAL, _PACKAGES = "/original", "/packages"
_JOIN_CGROUP = 'echo 0 2>/dev/null >"$0"; exec "$@"'
_OPEN_FILES = 1_024  # a pipe or a socket holds memory too
_RESERVED = 4  # Java, Go and Node.js reserve several times the memory that they use
_SPARE = 2  # the kernel allows more processes than the limit, so that the cause can be named
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # or the order of a set of cards would differ from run to run
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "GOMAXPROCS": "2",
}

_warm: dict[object, WarmPython] = {}
_warming = Lock()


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
    """Those of the games, which must load inside. Each is shown with its whole package."""
    image: str | None = None

    @property
    def is_container(self) -> bool:
        return self.isolation in (Isolation.DOCKER, Isolation.PODMAN)

    @property
    def python(self) -> str:
        """What starts Python inside."""
        if self.isolation is Isolation.NONE:
            return sys.executable
        return "python3" if self.is_container else str(base_python())

    def check(self) -> None:
        """Raise `InputError` if something that is allowed is not on this machine."""
        _shown(self)

    def disks(self, folder: Path) -> dict[str, int]:
        """The size of each place that it can write to. They are kept in memory."""
        own = sum(file.stat().st_size + 4096 for file in folder.rglob("*") if file.is_file())
        return {WORK: self.limits.disk + own, "/tmp": self.limits.disk}

    def start(
        self,
        words: Sequence[str],
        folder: Path,
        name: str,
        start_in: str,
        cgroup: str = "",
        warm: tuple[str, ...] = (),
        **options: Any,
    ) -> Popen[bytes]:
        """Run `words` with three pipes, in a copy of `folder`, starting in `start_in` within it.

        The sandbox prints a newline once it stands. With no isolation, it runs in `folder` itself.
        `cgroup` is the file by which it joins one. Where the kernel allows, a Python that has
        loaded the modules `warm` is forked instead, and calls `main` of the first.
        """
        own = {key: value for key, value in os.environ.items() if not key.startswith("ARENA_")}
        options |= {"env": own | _ENVIRONMENT, "stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        if self.isolation is Isolation.NONE:
            return Popen(words, cwd=folder / start_in, **options)
        _let_others_read(folder)
        disks, process = self.disks(folder), None
        if warm and self._can_fork():
            plan = {
                "disks": disks | bubblewrap.SHARED_MEMORY,
                "work": WORK,
                "start": Path(WORK, start_in).as_posix(),
                "processes": _SPARE * self.limits.processes,
            }
            with suppress(OSError):
                python, group = _warm_python(self, warm), options["process_group"]
                process = cast(Popen[bytes], Fork(python, folder, cgroup, plan, group))
        if not process:
            if not self.is_container:
                options["env"] = {}  # the program could read those of bubblewrap's first process
            script = f'{self._limits_of_one()}cp -R {_ORIGINAL}/. {WORK} && echo && cd "{WORK}/$0"'
            with _closed_after() as pipes:
                outer = self._command(script, disks, pipes, folder.absolute(), name)
                joining = ["/bin/sh", "-c", _JOIN_CGROUP, cgroup] if cgroup else []
                process = Popen([*joining, *outer, start_in, *words], pass_fds=pipes, **options)
        if sys.platform == "linux":  # or another user could not open /dev/stdin and the like
            for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
                os.fchmod(pipe.fileno(), 0o666)
        return process

    def _command(
        self,
        script: str,
        disks: dict[str, int],
        pipes: list[int],
        folder: Path | None = None,
        name: str = "",
    ) -> list[str]:
        """The script's `$0` and the program's words must follow. A warm Python has no folder."""
        (packages, tools), limits = _shown(self), self.limits
        mounts = [(folder, _ORIGINAL)] if folder else []
        mounts += [(path, f"{_PACKAGES}/{path.name}") for path in packages]
        mounts += [(path, path.as_posix()) for path in tools]
        variables = _ENVIRONMENT | {
            "HOME": "/tmp",
            "USER": bubblewrap.USER,
            "LANG": "C.UTF-8",
            "PYTHONPATH": _PACKAGES,
            "JAVA_TOOL_OPTIONS": f"-XX:MaxRAM={limits.memory} -XX:+UseSerialGC",
        }
        if self.is_container:
            which = self.isolation.value, self.image or containers.PYTHON_IMAGE, name
            outer = containers.command(
                *which, mounts, disks, variables, limits.memory, limits.processes
            )
        else:
            leave_root = _can_leave_root(self)
            outer = bubblewrap.command(mounts, disks, variables, leave_root, pipes, not folder)
            most = f"ulimit -c 0; ulimit -d {_RESERVED * limits.memory // 1024}"
            script = f"{most}; ulimit -n {_OPEN_FILES} 2>/dev/null; {script}"
        first = "".join(f"{tool.as_posix()}/bin:{tool.as_posix()}:" for tool in tools)
        script += f' && export PATH={shlex.quote(first)}"$PATH" && exec "$@"'
        return [*outer, "/bin/sh", "-c", script]

    def _limits_of_one(self) -> str:
        """Those that a fork sets for itself, since they must not bind the warm Python."""
        if self.is_container:
            return ""
        script = "echo 1000 2>/dev/null >/proc/self/oom_score_adj; "  # the first to be killed
        if bubblewrap.counts_processes_apart() or _can_leave_root(self):
            most = _SPARE * self.limits.processes
            script += f"{{ ulimit -u {most} || ulimit -p {most}; }} 2>/dev/null; "
        return script

    def _can_fork(self) -> bool:
        """Not as root, who would own the new /proc, and whose processes are not counted."""
        is_known = self.isolation is Isolation.BUBBLEWRAP and bubblewrap.counts_processes_apart()
        return sys.platform == "linux" and is_known and bool(os.geteuid() or _can_leave_root(self))


def _warm_python(sandbox: Sandbox, modules: tuple[str, ...]) -> WarmPython:
    with _warming, _closed_after() as pipes:
        if not (python := _warm.get((sandbox, modules))) or python.process.returncode is not None:
            serve = f"from arena.processes.forking import serve; serve(*{modules!r})"
            outer = sandbox._command(":", dict.fromkeys((WORK, "/tmp"), MB), pipes)
            python = WarmPython([*outer, "warm", sandbox.python, "-P", "-c", serve], pipes)
            _warm[sandbox, modules] = python
        return python


@contextmanager
def _closed_after() -> Iterator[list[int]]:
    descriptors: list[int] = []
    try:
        yield descriptors
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


@cache
def find_isolation() -> Isolation:
    """The first sandbox that works on this machine, or a `MachineFault` that says why none does."""
    faults = []
    for isolation, program in (
        (Isolation.BUBBLEWRAP, "bwrap"),
        (Isolation.DOCKER, "docker"),
        (Isolation.PODMAN, "podman"),
    ):
        if not shutil.which(program):
            fault = f"it is not installed. {bubblewrap.TO_INSTALL * (program == 'bwrap')}".strip()
        else:
            fault = bubblewrap.fault() if program == "bwrap" else fault_of([program, "info"])
        if not fault:
            return isolation
        faults.append(f"\n  {isolation}: {fault}")
    raise MachineFault(f"no sandbox works on this machine. Any of these will do:{''.join(faults)}")


@cache
def _can_leave_root(sandbox: Sandbox) -> bool:
    packages, tools = _shown(sandbox)
    return bubblewrap.can_leave_root([*packages, *tools, Path(os.__file__), base_python()])


@cache
def _shown(sandbox: Sandbox) -> tuple[list[Path], list[Path]]:
    """The Python packages, and the folders of programs."""
    packages, tools = module_paths([*OWN_MODULES, *sandbox.modules]), []
    for name in sandbox.allowed:
        if not Path(name).is_absolute():
            packages |= package_paths(name)
        elif Path(name).is_dir():
            tools.append(Path(name))
        else:
            raise MachineFault(f"{printable(name, 200)}: there is no such folder to allow")
    if sandbox.is_container:  # what was compiled here may not suit an image, which needs its own
        packages = {path for path in packages if not is_compiled(path)}
    return sorted(path for path in packages if path.exists()), tools


def _let_others_read(folder: Path) -> None:
    """The program may run as another user. The folder above this one keeps the files private."""
    for path in (folder, *folder.rglob("*")):
        mode = path.lstat().st_mode
        if (wanted := mode | (0o055 if mode & 0o100 else 0o044)) != mode and not path.is_symlink():
            path.chmod(wanted)
