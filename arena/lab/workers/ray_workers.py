"""Plays a series on a Ray cluster. Each node needs card-arena; the bots' folders are shipped."""

import logging
import os
import shutil
import socket
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import replace
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arena.lab.entries import LocalBot
from arena.lab.playing import Job, JobResult, Series, Workers
from arena.lab.workers.cores import AHEAD, ENVIRONMENT, WORKER_DIED, in_order, work
from arena.sdk.loading.sources import Form, Source
from engine import InputError
from engine.text import printable, quote

MAX_FILES = 5_000
MAX_BYTES = 200_000_000
RETRIES = 3
"""Times that a match is played again after its worker has died."""
_CONNECT_TIME = 5.0
_NOT_SHIPPED = ("__pycache__", "node_modules", "arena-data")


def cluster(address: str) -> Workers:
    """Play on the running Ray cluster at `HOST:PORT`, `ray://HOST:PORT` or `auto`."""
    return partial(_play, address)


def _play(address: str, series: Series) -> Generator[JobResult, None, None]:
    with connected(address, series.entries, _work_on_node) as (ray, task, shipped):
        lineups = tuple(tuple(shipped[entry] for entry in lineup) for lineup in series.lineups)
        window = AHEAD * max(1, int(ray.cluster_resources().get("CPU", 1)))
        yield from in_order(replace(series, lineups=lineups).jobs(), task.remote, ray.get, window)


@contextmanager
def connected(
    address: str, entries: Iterable[LocalBot], function: Callable[..., object]
) -> Iterator[tuple[Any, Any, dict[LocalBot, LocalBot]]]:
    """Yields Ray, `function` as its task, and each bot as it was shipped. See `on_node`."""
    try:
        import ray
    except ImportError:
        raise InputError("Ray is not installed; run: pip install 'card-arena[ray]'") from None
    if ray.is_initialized():
        raise InputError("Ray ships code only as it connects, so call ray.shutdown() first")
    _check_reachable(address)
    with ExitStack() as stack:
        stage = Path(stack.enter_context(TemporaryDirectory(prefix="arena-ray-")))
        shipped = {entry: _stage(entry, stage) for entry in entries}
        stack.callback(ray.shutdown)
        try:
            ray.init(
                address,
                runtime_env={"working_dir": str(stage), "env_vars": ENVIRONMENT},
                logging_level=logging.ERROR,
            )
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise InputError(f"Ray at {quote(address)}: {printable(str(error), 300)}") from None
        try:
            yield ray, ray.remote(max_retries=RETRIES)(function), shipped
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, InputError):
                raise error.cause from None
            raise
        except ray.exceptions.WorkerCrashedError:
            raise InputError(WORKER_DIED) from None
        except ray.exceptions.RayError as error:
            raise InputError(
                f"Ray could not play a match; has every node this version of card-arena, and the"
                f" game? It says: {printable(str(error).strip().splitlines()[-1], 300)}"
            ) from None


def _check_reachable(address: str) -> None:
    """Ray itself tries a wrong address for many minutes."""
    if address == "auto":
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isascii() and port.isdigit() and len(port) < 6 and int(port) < 65_536):
        raise InputError(f"Ray address {quote(address)} is not HOST:PORT, ray://HOST:PORT or auto")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_TIME).close()
    except (OSError, UnicodeError):
        raise InputError(
            f"no Ray cluster answers at {quote(address)}; start one with: ray start --head"
        ) from None


def _stage(entry: LocalBot, stage: Path) -> LocalBot:
    """Copy a bot's folder for shipping, and return the bot as a worker will find it."""
    source, folder = entry.bot, entry.folder
    if not isinstance(source, Source) or folder is None:
        return entry
    if source.form is Form.FILE:
        if not source.path.is_file():
            raise InputError(f"{printable(source.text, 300)}: there is no such file")
        target = ":".join(filter(None, [source.path.name, source.class_name]))
        source = replace(source, target=target)
    there = Path(f"bot-{sha256(bytes(folder)).hexdigest()[:12]}")
    if not (stage / there).exists():
        for file in list(_files(folder)):
            copy = stage / there / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
    return replace(entry, bot=replace(source, folder=there))


def _files(folder: Path) -> Iterator[Path]:
    """All in a folder but hidden files, virtual environments and caches."""
    count = size = 0
    for root, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not (name.startswith(".") or name in _NOT_SHIPPED)
            and not Path(root, name, "pyvenv.cfg").exists()
        ]
        for file in (Path(root, name) for name in names if not name.startswith(".")):
            if file.is_file() and os.access(file, os.R_OK):
                count, size = count + 1, size + file.stat().st_size
                if count > MAX_FILES or size > MAX_BYTES:
                    raise InputError(
                        f"{printable(str(folder), 300)} is too large to ship: the limit is"
                        f" {MAX_FILES:,} files and {MAX_BYTES // 10**6} MB."
                        " Give the bot a folder of its own"
                    )
                yield file


def _work_on_node(job: Job) -> JobResult:
    # Ray starts a worker in the shipped folder, and shows the caller what it prints.
    with redirect_stdout(sys.stderr):
        return work(replace(job, lineup=tuple(map(on_node, job.lineup))))


@cache
def on_node(entry: LocalBot) -> LocalBot:
    """A shipped bot, as a task must load it."""
    if not isinstance(entry.bot, Source):
        return entry
    return replace(entry, bot=replace(entry.bot, folder=entry.bot.folder.absolute()))
