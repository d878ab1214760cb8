"""Bubblewrap's command line: what a program sees of this machine, and the user that it runs as."""

import os
import platform
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from arena.processes.packages import base_python
from arena.processes.system_calls import seccomp_filter

_SYSTEM = (
    "bin",
    "sbin",
    "lib",
    "lib32",
    "lib64",
    "etc/alternatives",
    "etc/ld.so.cache",
    "etc/java*",
    "usr/bin",
    "usr/sbin",
    "usr/lib",
    "usr/lib32",
    "usr/lib64",
    "usr/libexec",
    "usr/include",
    "usr/share",
    "usr/local/bin",
    "usr/local/lib",
    "usr/local/include",
    "usr/local/go",
)
_OTHER_PACKAGES = ("lib*/python*/*-packages", "lib/node_modules")
_SHARED_MEMORY = 8 << 20
_SPARE_USERS = range(0x7000_0000, 0x7FFE_0000)  # systemd gives these ids to nobody


def command(
    tools: Iterable[Path],
    mounts: Iterable[tuple[Path, str]],
    disks: Mapping[str, int],
    variables: Mapping[str, str],
    leave_root: bool = False,
) -> list[str]:
    """The words that go before the program's own.

    Linux limits no process count of root's, even in a user namespace. So with `leave_root` the
    program runs as a user of its own instead.
    """
    words = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--new-session"]
    words += ["--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts"]
    words += ["--unshare-cgroup-try", "--cap-drop", "ALL"]
    if leave_root:
        words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        words += ["--unshare-user", "--disable-userns"]
    words += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    for inside, size in {**disks, "/dev/shm": _SHARED_MEMORY}.items():
        words += ["--perms", "1777", "--size", str(size), "--tmpfs", inside]
    words += _system_view()
    for path, inside in mounts:
        words += ["--dir", str(Path(inside).parent), "--ro-bind", str(path), inside]
    folders = [*(f"{tool}/bin" for tool in tools), *map(str, tools), str(base_python().parent)]
    folders += ["/programs", "/usr/local/go/bin", "/usr/local/bin", "/usr/bin", "/bin"]
    for key, value in {**variables, "PATH": ":".join(folders)}.items():
        words += ["--setenv", key, value]
    words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]
    if leave_root:
        user = secrets.choice(_SPARE_USERS)
        words += ["/usr/bin/setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
        words.append("--inh-caps=-all")
    return words


def filter_pipe() -> int | None:
    """A descriptor for `--seccomp`, which the caller closes."""
    if not (program := seccomp_filter()):
        return None
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(program)
    return reading


def counts_processes_apart() -> bool:
    """An older kernel would count the user's processes outside the sandbox too."""
    return [int(part) for part in re.findall(r"\d+", platform.release())[:2]] >= [5, 14]


@cache
def _system_view() -> list[str]:
    """The system's programs and Python's standard library, without other packages."""
    words, python = [], Path(sys.base_prefix).resolve()
    shown = [path for pattern in _SYSTEM for path in sorted(Path("/").glob(pattern))]
    shown += [path for path in (python / "bin", python / "lib") if path.is_dir()]
    for path in dict.fromkeys(shown):
        is_link = path.is_symlink() and path.parent == Path("/")
        words += (
            ["--symlink", str(path.readlink())]
            if is_link
            else ["--dir", str(path.parent), "--ro-bind", str(path)]
        )
        words.append(str(path))
    prefixes = {Path("/usr"), Path("/usr/local"), python}
    hidden = {p.resolve() for top in prefixes for kind in _OTHER_PACKAGES for p in top.glob(kind)}
    for path in sorted(hidden):
        if path.is_dir() and any(path.is_relative_to(folder) for folder in shown):
            words += ["--tmpfs", str(path), "--remount-ro", str(path)]
    if node := shutil.which("node"):  # it is often installed in a home folder
        words += ["--dir", "/programs", "--ro-bind", str(Path(node).resolve()), "/programs/node"]
    return words
