"""A Python that loads some modules once, and then forks a sandbox for each request. Linux only.

It sees the files that a sandbox sees. It runs no stranger's code, and only the fork reads what it
is to run, so each starts from the same memory. `warm.py` is the end outside.
"""

import ctypes
import fcntl
import gc
import json
import os
import resource
import signal
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from select import select
from typing import NoReturn

from arena.processes.system_calls import clone_number, seccomp_filter

assert sys.platform == "linux"

_IDLE_TIME = 2.0
# From Linux's headers. `_NEW` is a new namespace of every kind but time.
_NEW = 0x7E02_0000
_NO_SUID, _NO_DEVICES, _NO_PROGRAMS = 2, 4, 8
_SET_DUMPABLE, _SET_SECCOMP, _FILTER_MODE = 4, 22, 2
_CAPABILITIES_V3, _SET_INTERFACE_FLAGS, _UP = 0x2008_0522, 0x8914, 1

_libc = ctypes.PyDLL(None, use_errno=True)
_filter = ctypes.create_string_buffer(seccomp_filter())


def serve(first: str, *others: str) -> None:
    """Standard input is a socket. Each fork calls `main` of the `first` module."""
    module, *_ = map(import_module, (first, *others))
    requests, user, group = socket.socket(fileno=0), os.getuid(), os.getgid()
    gc.freeze()
    while _is_wanted(requests):
        process_group, descriptors, *_ = socket.recv_fds(requests, 16, 6)
        if not descriptors:
            return
        line, folder, cgroup, *pipes = descriptors
        pid = _libc.syscall(*map(ctypes.c_long, (clone_number(), _NEW | signal.SIGCHLD, 0, 0, 0)))
        if pid == 0:
            requests.detach()
            for number, pipe in enumerate(pipes):
                os.dup2(pipe, number)
            with suppress(OSError):  # the kernel may not let it in
                os.write(cgroup, b"0")
            plan = json.loads(os.read(line, 1 << 16))
            _furnish(user, group, plan["disks"])
            _copy(folder, plan["work"])
            _drop_rights(plan["processes"], line)
            os.chdir(plan["start"])  # only now, when no link can lead outside
            os.environ["PWD"] = plan["start"]
            _run(module.main, line)
        if pid > 0:  # or else the kernel has refused, which the closing of `line` tells
            os.setpgid(pid, int(process_group))
            os.write(line, b"%d" % pid)
        for descriptor in descriptors:
            os.close(descriptor)


def _is_wanted(requests: socket.socket) -> bool:
    """Wait for a request. False if none comes, and every fork has ended."""
    while True:
        has_request = bool(select([requests], [], [], _IDLE_TIME)[0])
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return has_request
        if has_request:
            return True


def _furnish(user: int, group: int, disks: dict[str, int]) -> None:
    """Give the new namespaces their own of everything that can be written to."""
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in (maps | {"oom_score_adj": "1000"}).items():
        with open(f"/proc/self/{name}", "wb", buffering=0) as file:  # noqa: PTH123
            file.write(text.encode())
    _mount("proc", "/proc", _NO_DEVICES | _NO_PROGRAMS, "")
    _mount("devpts", "/dev/pts", _NO_PROGRAMS, "newinstance,ptmxmode=0666,mode=620")
    for path, size in disks.items():
        if os.listdir(path):  # noqa: PTH208
            os._exit(1)  # a new disk would hide an allowed folder, so bubblewrap must start it
        _mount("tmpfs", path, _NO_DEVICES, f"mode=1777,size={size}")
    with socket.socket() as network:
        fcntl.ioctl(network, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def _copy(folder: int, work: str) -> None:
    os.fchdir(folder)
    if os.waitpid(os.posix_spawnp("cp", ["cp", "-R", ".", work], {}), 0)[1]:
        os._exit(1)
    os.chdir(work)


def _drop_rights(processes: int, line: int) -> None:
    """Bubblewrap has already seen to it that running a program gives none back."""
    os.closerange(3, line)
    os.closerange(line + 1, os.sysconf("SC_OPEN_MAX"))
    resource.setrlimit(resource.RLIMIT_NPROC, (processes, processes))
    _call("capset", struct.pack("Ii", _CAPABILITIES_V3, 0), bytes(24))
    steps = struct.pack("HP", len(_filter) // 8, ctypes.addressof(_filter))
    _call("prctl", _SET_SECCOMP, _FILTER_MODE, steps)


def _run(main: Callable[[], object], line: int) -> NoReturn:
    """Stay as the first process, whose end is that of all, and tell `line` how `main` ended."""
    _call("prctl", _SET_DUMPABLE, 0)  # it has this machine's terminal, so nothing may take it over
    os.write(line, b"\n")
    if not (pid := os.fork()):
        os.close(line)
        os.setsid()
        _call("prctl", _SET_DUMPABLE, 1)
        os.write(1, b"\n")
        main()
        os._exit(0)
    while (ended := os.wait())[0] != pid:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    os.write(line, b"%d" % (code if code >= 0 else 128 - code))  # as bubblewrap reports a signal
    os._exit(0)


def _mount(kind: str, path: str, flags: int, options: str) -> None:
    _call("mount", kind.encode(), path.encode(), kind.encode(), flags | _NO_SUID, options.encode())


def _call(name: str, *arguments: int | bytes) -> None:
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    if getattr(_libc, name)(*words) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
