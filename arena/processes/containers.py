"""The command line of Docker and Podman, which is the same for both."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from arena.processes.programs import MachineFault, fault_of, output_of
from engine.text import printable

PYTHON_IMAGE = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim"
NODE_IMAGE = "node:22-slim"

_PULL_TIME = 1_800
_SHUT_IN = (
    *("--rm", "--interactive", "--network", "none", "--read-only", "--cap-drop", "all"),
    *("--user", "65534:65534", "--security-opt", "no-new-privileges", "--log-driver", "none"),
    *("--security-opt", "label=disable"),  # or SELinux would hide the folders that are shown
    *("--entrypoint", "", "--stop-timeout", "0"),  # or Podman would wait 10 s to end one
)
# Both hand in this machine's proxies, passwords and all, unless the names are set.
_PROXIES = [f"{kind}_proxy" for kind in ("http", "https", "ftp", "all", "no")]
_NO_PROXIES = dict.fromkeys([*_PROXIES, *map(str.upper, _PROXIES)], "")


def command(
    engine: str,
    image: str,
    name: str,
    mounts: Iterable[tuple[Path, str]],
    disks: Mapping[str, int],
    variables: Mapping[str, str],
    memory: int,
    processes: int,
) -> list[str]:
    """The words that go before the program's own."""
    _fetch(engine, image)
    total = str(memory + sum(disks.values()))  # its disks count as memory here
    words = [engine, "run", "--name", name, *_SHUT_IN, *_one_core(engine, image)]
    words += ["--memory", total, "--memory-swap", total, "--pids-limit", str(processes)]
    for path, inside in mounts:
        words += ["--volume", f"{path}:{inside}:ro"]
    for inside, size in disks.items():
        words += ["--tmpfs", f"{inside}:exec,mode=1777,size={size}"]
    for key, value in {**_NO_PROXIES, **variables}.items():
        words += ["--env", f"{key}={value}"]
    return [*words, image]


def first_process(engine: str, name: str) -> int | None:
    """None if it cannot be seen from here, as when the engine runs in a virtual machine."""
    with suppress(OSError, ValueError):
        pid, id = output_of(engine, "inspect", "--format", "{{.State.Pid}} {{.Id}}", name).split()
        if id in Path("/proc", pid, "mountinfo").read_text("utf-8"):  # or it is another's number
            return int(pid)
    return None


@cache
def _fetch(engine: str, image: str) -> None:
    is_missing = fault_of([engine, "image", "inspect", image])
    if is_missing and (fault := fault_of([engine, "pull", image], _PULL_TIME)):
        raise MachineFault(f"{engine} cannot get the image {printable(image, 200)}: {fault}")


@cache
def _one_core(engine: str, image: str) -> tuple[str, ...]:
    """Rootless Podman may not limit it under systemd before 252. Then all hand-ins go without."""
    limit = ("--cpus", "1")
    return (
        () if fault_of([engine, "run", *_SHUT_IN, *limit, image, "/bin/sh", "-c", ":"]) else limit
    )
