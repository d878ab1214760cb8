"""The .proto files, for authors who generate their own code."""

from pathlib import Path

from arena import v1
from engine import InputError

_PACKAGE = Path("arena", "v1")


def write_definitions(folder: Path) -> list[Path]:
    """Write them under a folder, which is then what `protoc -I` takes. Returns their paths."""
    written = []
    try:
        (folder / _PACKAGE).mkdir(parents=True, exist_ok=True)
        for source in _sources():
            written.append(folder / _PACKAGE / source.name)
            written[-1].write_bytes(source.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    return written


def _sources() -> list[Path]:
    """A wheel has them beside the generated code, and a source tree in proto/."""
    generated = Path(v1.__file__).parent
    in_tree = generated.parents[1] / "proto" / _PACKAGE
    return sorted(generated.glob("*.proto")) or sorted(in_tree.glob("*.proto"))
