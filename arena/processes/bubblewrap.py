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
from arena.processes.programs import fault_of, output_of
from arena.processes.system_calls import seccomp_filter

USER = "bot"
SHARED_MEMORY = {"/dev/shm": 8 << 20}
TO_INSTALL = "It must be 0.8 or later; on Debian or Ubuntu: apt install bubblewrap"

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
_SPARE_USERS = range(0x7000_0000, 0x7FFE_0000)  # systemd gives these ids to nobody
_BLOCKED = re.compile("uid map: Permission denied|RTM_NEWADDR: Operation not permitted")
_TO_UNBLOCK = """
    AppArmor denies it a user namespace, as it does from Ubuntu 23.10 on. To let it make one:
    echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' |
      sudo tee /etc/apparmor.d/bwrap && sudo systemctl reload apparmor"""


def fault() -> str:
    """Why bubblewrap does not work here, and the cure if it is known; empty if it works."""
    said = fault_of([*command((), {"/tmp": 1 << 20}, {}), "/bin/sh", "-c", ":"])
    if "Unknown option" in said:
        return f"{said}. {TO_INSTALL}"
    return said + _TO_UNBLOCK if _BLOCKED.search(said) else said


def can_leave_root(needed: Iterable[Path]) -> bool:
    """Not if root's own rights are cut, or if another user could not read what is `needed`."""
    if sys.platform != "linux" or os.geteuid() or not seccomp_filter():
        return False
    mounts = [(path, f"/{number}") for number, path in enumerate(needed)]
    script = " && ".join(f"test -r {inside}" for _, inside in mounts)
    return not fault_of([*command(mounts, {}, {}, True), "/bin/sh", "-c", script])


def command(
    mounts: Iterable[tuple[Path, str]],
    disks: dict[str, int],
    variables: Mapping[str, str],
    leave_root: bool = False,
    pipes: list[int] | None = None,
    forks: bool = False,
) -> list[str]:
    """The words that go before the program's own. It adds to `pipes` what to pass, and then close.

    Linux limits no process count of root's, even in a user namespace. So with `leave_root` the
    program runs as a user of its own instead. With `forks` it is our own `forking.py`, which stays
    among this machine's processes, and shuts each of its forks in by itself.
    """
    words = [shutil.which("bwrap") or "bwrap", "--unshare-ipc", "--unshare-net", "--unshare-uts"]
    words += ["--unshare-cgroup-try", "--cap-drop", "ALL"]
    if leave_root:
        words += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        words += ["--unshare-user"] if forks else ["--unshare-user", "--disable-userns"]
    if forks:
        words += ["--bind", "/proc", "/proc"]  # Linux mounts a new one only where one is seen whole
    else:
        words += ["--die-with-parent", "--new-session", "--unshare-pid", "--proc", "/proc"]
    words += ["--hostname", "sandbox", "--dev", "/dev"]
    for inside, size in (disks | SHARED_MEMORY).items():
        words += ["--perms", "1777", "--size", str(size), "--tmpfs", inside]
    words += _system_view()
    user = secrets.choice(_SPARE_USERS)
    if pipes is not None and sys.platform == "linux":
        words += _own_files(
            user if leave_root else os.getuid(), b"" if forks else seccomp_filter(), pipes
        )
    for path, inside in mounts:
        words += ["--dir", str(Path(inside).parent), "--ro-bind", str(path), inside]
    folders = ["/programs", str(base_python().parent)]
    folders += ["/usr/local/go/bin", "/usr/local/bin", "/usr/bin", "/bin"]
    for key, value in {**variables, "PATH": ":".join(folders)}.items():
        words += ["--setenv", key, value]
    words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]
    if leave_root:
        words += ["/usr/bin/setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
        words.append("--inh-caps=-all")
    return words


def _own_files(user: int, calls: bytes, pipes: list[int]) -> list[str]:
    """The filter of system calls, and a name for its user and for itself, as any machine has."""

    def piped(data: bytes) -> str:
        reading, writing = os.pipe()
        pipes.append(reading)
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(data)
        return str(reading)

    words = ["--seccomp", piped(calls)] if calls else []
    for path, text in (
        ("/etc/passwd", f"{USER}:x:{user}:{user}::/tmp:/bin/sh\n"),
        ("/etc/hosts", "127.0.0.1 localhost sandbox\n"),
    ):
        words += ["--dir", "/etc", "--perms", "0644", "--file", piped(text.encode()), path]
    return words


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
    programs = {"python": base_python(), "python3": base_python()}
    if node := output_of("node", "--print", "process.execPath").strip():
        # It is often in a home folder, behind a script, with libraries of its own.
        programs["node"] = Path(node)
        for file in (node, *re.findall(r"=> (/.*) \(0x", output_of("ldd", node))):
            path = Path(os.path.normpath(file))
            if not any(path.is_relative_to(folder) for folder in shown):
                words += ["--dir", str(path.parent), "--ro-bind", file, str(path)]
    for name, path in programs.items():
        words += ["--dir", "/programs", "--symlink", str(path), f"/programs/{name}"]
    return words
