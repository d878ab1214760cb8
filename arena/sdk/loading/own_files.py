"""The files that a bot is made of, when its folder may hold other bots too."""

import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

FILE_LIMIT = 2_000
_READ_LIMIT = 500_000
_CODE = (".py", ".js", ".mjs", ".cjs", ".sh")
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+\(?([\w.,* \t]+)", re.M)
# A name that is followed by a mode for writing is the bot's output, such as its log.
_NAMED = re.compile(r"""["']([\w./ -]{1,200})["'](?!\s*,\s*(?:mode\s*=\s*)?["'][wax])""")


def files_hash(main: Path, alone: bool = False) -> str:
    """A lone file's SHA-256. With others, the SHA-256 of what `sha256sum` prints for them all."""
    files = [main] if alone else own_files(main)
    return _hash(main) if len(files) == 1 else listing_hash(main.parent, files)


def listing_hash(folder: Path, files: list[Path]) -> str:
    names = {path.relative_to(folder).as_posix(): path for path in files}
    lines = (f"{_hash(path)}  {name}\n" for name, path in sorted(names.items()))
    return sha256("".join(lines).encode(errors="replace")).hexdigest()


def own_files(main: Path) -> list[Path]:
    """A file, with all in its folder or below that it imports or names in quotes, and so on."""
    found = [main]
    for file in found:
        for path in _mentioned(file, main.parent) if file.suffix.lower() in _CODE else ():
            is_own = ".." not in path.relative_to(main.parent).parts and path.suffix != ".log"
            if is_own and len(found) < FILE_LIMIT and path not in found and os.path.isfile(path):  # noqa: PTH113
                found.append(path)
    return found


def _mentioned(file: Path, top: Path) -> Iterator[Path]:
    with file.open("rb") as stream:
        text = stream.read(_READ_LIMIT).decode(errors="replace")
    names = [n + end for n in _NAMED.findall(text) if n[0] != "/" for end in ("", ".js")]
    for package, imported in _IMPORT.findall(text):
        for module in filter(str.strip, imported.split(",")):
            parts = [part for part in f"{package}.{module.split()[0]}".split(".") if part]
            stems = ("/".join(parts[: depth + 1]) for depth in range(len(parts)))
            names += [stem + end for stem in stems for end in (".py", "/__init__.py")]
    return (folder / name for name in names for folder in dict.fromkeys((top, file.parent)))


def _hash(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()
