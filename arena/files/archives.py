"""Unpacks strangers' archives and folders: only plain files, only inside, and only so much."""

import os
import stat
import tarfile
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from errno import EDQUOT, ENOSPC
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo, is_zipfile

from arena.files.text import opened
from engine import InputError
from engine.text import printable, quote

ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
ENTRY_LIMIT = 200_000
DEPTH_LIMIT = 20
TAR_LIMIT = 2 << 30

_LITTER = {
    *("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", ".git", ".svn", ".hg"),
    *(".venv", "venv", ".tox", ".idea", ".vs", ".vscode", ".history", ".ipynb_checkpoints"),
    *(".pytest_cache", ".mypy_cache", ".ruff_cache", "$RECYCLE.BIN", "System Volume Information"),
}
# An environment may have any name, and may share its folder with its author's own files.
_ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")
_ENVIRONMENT_PARTS = {
    *_ENVIRONMENT_SIGNS,
    *("bin", "lib", "lib64", "include", "share", "etc", "scripts", "library", "dlls", "tools"),
}
_UTF8_FLAG = 0x800
_CHUNK = 1 << 20


@dataclass(frozen=True)
class Packed:
    """A file in an archive or a folder."""

    parts: tuple[str, ...]
    open: Callable[[], IO[bytes] | None]
    is_plain: bool = True
    """False for a link or a device."""
    is_program: bool = False

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def text(self, limit: int) -> str:
        """Its start, to search in. Damage gives none, and is reported when it is unpacked."""
        with suppress(Exception):
            if self.is_plain and (stream := self.open()):
                with stream:
                    return stream.read(limit).decode("utf-8-sig", "replace")
        return ""


class OverAllowance(InputError):
    pass


class Allowance:
    """How much may still be unpacked."""

    def __init__(self, size: int, files: int) -> None:
        self._size, self._files, self._limit = size, files, f"{size >> 20:,} MB and {files:,} files"

    def spend(self, size: int = 0, files: int = 0) -> None:
        self._size, self._files = self._size - size, self._files - files
        if self._size < 0 or self._files < 0:
            raise OverAllowance(f"it unpacks to more than the limit of {self._limit}")


def is_archive(name: str) -> bool:
    return name.casefold().endswith(ARCHIVE_ENDINGS)


def contents(path: Path, stack: ExitStack) -> list[Packed]:
    """The files in a folder or an archive, less litter. They can be read until `stack` closes."""
    try:
        if path.is_dir():
            found = _in_folder(path)
        elif is_zipfile(path) and not tarfile.is_tarfile(path):  # a tar may end with a zip
            found = _in_zip(stack.enter_context(ZipFile(path)))
        else:
            found = in_tar(stack.enter_context(tarfile.open(path)))  # noqa: SIM115
        files = []
        for number, file in enumerate(found):
            if number == ENTRY_LIMIT:
                raise InputError(f"it holds more than {ENTRY_LIMIT:,} files")
            if file.parts and not _is_litter(file.parts):
                files.append(file)
    except InputError:
        raise
    except Exception:  # each decompressor has errors of its own, and Python gains new ones
        raise InputError(f"{quote(path.name)} is damaged, or is no zip or tar archive") from None
    return sorted(_without_environments(files), key=lambda file: file.parts)


def in_tar(archive: tarfile.TarFile) -> Iterator[Packed]:
    for member in archive:
        if member.offset + member.size > TAR_LIMIT:  # merely listing more would take minutes
            raise InputError(f"it unpacks to more than {TAR_LIMIT >> 30} GB")
        if not member.isdir():
            reader = partial(archive.extractfile, member)
            yield Packed(_parts(member.name), reader, member.isfile(), bool(member.mode & 0o100))


def unpack(file: Packed, folder: Path, allowance: Allowance) -> Path:
    """Write a plain file under `folder`, or raise `InputError`. It never replaces another."""
    if ".." in file.parts or (os.name == "nt" and ":" in file.path):
        raise InputError(f"the path {quote(file.path)} leads outside its folder")
    if len(file.parts) > DEPTH_LIMIT:
        raise InputError(f"{quote(file.path)} is more than {DEPTH_LIMIT} folders deep")
    allowance.spend(files=1)
    target = folder.joinpath(*file.parts)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        source = file.open()
        assert source
        with source, target.open("xb") as copy:
            while data := source.read(_CHUNK):
                allowance.spend(len(data))
                copy.write(data)
        target.chmod(0o755 if file.is_program else 0o644)
    except InputError:
        raise
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"it has two files named {quote(file.path)}") from None
    except Exception as error:
        if getattr(error, "errno", None) in (ENOSPC, EDQUOT):
            raise  # the teacher's disk is no fault of the hand-in
        cause = "it needs a password" if "encrypted" in str(error) else printable(str(error), 100)
        why = getattr(error, "strerror", None) or cause
        raise InputError(f"{quote(file.path)} cannot be unpacked ({why})") from None
    return target


def _in_folder(folder: Path) -> Iterator[Packed]:
    for root, folders, names in os.walk(folder):
        links = [name for name in folders if Path(root, name).is_symlink()]
        folders[:] = [name for name in folders if name not in _LITTER]
        for path in (Path(root, name) for name in (*names, *links)):
            mode, parts = path.lstat().st_mode, _parts(path.relative_to(folder).as_posix())
            yield Packed(parts, partial(opened, path), stat.S_ISREG(mode), bool(mode & 0o100))


def _in_zip(archive: ZipFile) -> Iterator[Packed]:
    for member in archive.infolist():
        if not member.filename.endswith(("/", "\\")):
            mode, reader = member.external_attr >> 16, partial(archive.open, member)
            yield Packed(_parts(_name(member)), reader, not stat.S_ISLNK(mode), bool(mode & 0o100))


def _name(member: ZipInfo) -> str:
    """macOS and Linux write UTF-8 without saying so."""
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _parts(name: str) -> tuple[str, ...]:
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))


def _is_litter(parts: tuple[str, ...]) -> bool:
    return parts[-1].startswith("._") or not _LITTER.isdisjoint(parts)


def _without_environments(files: list[Packed]) -> Iterator[Packed]:
    roots = {f.parts[:i] for f in files for i, p in enumerate(f.parts) if p in _ENVIRONMENT_SIGNS}
    for file in files:
        places = (i for i, part in enumerate(file.parts) if part.casefold() in _ENVIRONMENT_PARTS)
        if not any(file.parts[:i] in roots for i in places):
            yield file
