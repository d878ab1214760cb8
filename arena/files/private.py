"""Files that hold tokens."""

import os
from pathlib import Path
from tempfile import mkstemp

from arena.files.text import source_name
from engine.errors import InputError


def write_private(path: Path, text: str) -> None:
    """Replace a file, all at once, with one that only its user can read."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, name = mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(handle, "w", encoding="utf-8") as file:
                file.write(text)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{source_name(path)}: cannot be written ({error.strerror})") from None
