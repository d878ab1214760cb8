"""Workers on a Ray cluster. Each node needs card-arena; bots and folders are shipped."""

import io
import logging
import os
import pickle
import shutil
import socket
import sys
import tarfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import replace
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.files.archives import Allowance, in_tar, unpack
from arena.lab.entries import LocalBot
from arena.lab.workers.parcels import (
    ENVIRONMENT,
    WORKER_DIED,
    Cargo,
    Packer,
    Unpacker,
    WorkerPool,
    pack_bot,
)
from arena.sdk.loading.sources import Form, Source
from engine import InputError
from engine.text import printable, quote

MAX_FILES = 5_000
MAX_BYTES = 200_000_000
RETRIES = 3
"""Times that a call is made again after its worker has died."""
_CONNECT_TIME = 5.0
_NOT_SHIPPED = ("__pycache__", "node_modules", "arena-data")


@contextmanager
def ray_pool(address: str, cargo: Sequence[Cargo]) -> Iterator[WorkerPool]:
    """Connected for the block."""
    try:
        import ray
    except ImportError:
        raise InputError("Ray is not installed; run: pip install ray") from None
    if ray.is_initialized():
        raise InputError("Ray ships code only as it connects, so call ray.shutdown() first")
    _check_reachable(address)
    with ExitStack() as stack:
        stage = Path(stack.enter_context(TemporaryDirectory(prefix="arena-ray-")))
        staged = [_stage(each, stage) if isinstance(each, LocalBot) else each for each in cargo]
        stack.callback(ray.shutdown)
        try:
            ray.init(
                address,
                runtime_env={"working_dir": str(stage), "env_vars": ENVIRONMENT},
                logging_level=logging.ERROR,
            )
        except (ConnectionError, RuntimeError, ValueError) as error:
            # Its own advice on a missing token is long.
            raise InputError(f"Ray at {quote(address)}: {printable(str(error))}") from None
        numbers = {each: number for number, each in enumerate(cargo)}
        parcels = [ray.put(_parcel(each)) for each in staged]
        task = ray.remote(max_retries=RETRIES)(_run)

        def start(call: Callable[[], object]) -> Callable[[], object]:
            packed = Packer(call, numbers)
            held = {f"n{number}": parcels[number] for number in packed.holds}
            return partial(ray.get, task.remote(packed.data, **held))

        try:
            yield WorkerPool(max(1, int(ray.cluster_resources().get("CPU", 1))), start)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, InputError):
                raise error.cause from None
            raise
        except ray.exceptions.WorkerCrashedError:
            raise InputError(WORKER_DIED) from None
        except ray.exceptions.RayError as error:
            raise InputError(
                f"Ray could not do the work; has every node this version of card-arena, and the"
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
            f"no Ray cluster answers at {quote(address)}. To start one, run `ray get-auth-token"
            " --generate` and then `ray start --head`; every machine that joins or calls it needs"
            " a copy of ~/.ray/auth_token. An older Ray has no such command, and needs no token"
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


def _parcel(cargo: Cargo) -> bytes | io.BytesIO:
    """A bot's pickle, or a folder's archive. A class's folders may be too large to stage."""
    if isinstance(cargo, LocalBot):
        return pack_bot(cargo, script_is_there=False)
    return folder_parcel(cargo)


def folder_parcel(folder: Path) -> io.BytesIO:
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        archive.add(folder, ".")
    data.seek(0)
    return data


def unpack_parcel(parcel: io.BytesIO, folder: Path) -> Path:
    folder.mkdir()
    with tarfile.open(fileobj=parcel) as archive:
        for file in in_tar(archive):
            unpack(file, folder, Allowance(sys.maxsize, 1))
    return folder


def _run(call: bytes, **parcels: bytes | io.BytesIO) -> object:
    # Ray shows the caller what a worker prints.
    with redirect_stdout(sys.stderr), TemporaryDirectory(prefix="arena-") as scratch:

        @cache
        def received(number: int) -> Cargo:
            if isinstance(parcel := parcels[f"n{number}"], bytes):
                return _bot_on_node(parcel)
            return unpack_parcel(parcel, Path(scratch, str(number)))

        return Unpacker(call, received).load()()


@cache
def _bot_on_node(parcel: bytes) -> LocalBot:
    """Ray starts a worker in its copy of the stage."""
    entry: LocalBot = pickle.loads(parcel)
    if not isinstance(entry.bot, Source):
        return entry
    return replace(entry, bot=replace(entry.bot, folder=entry.bot.folder.absolute()))
