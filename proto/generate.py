"""Write arena/v1 from the .proto files or, with --check, fail if it is out of date."""

import os
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from grpc_tools import protoc

PROTO = Path(__file__).resolve().parent
PACKAGE = PROTO.parent / "arena" / "v1"
GENERATED = "*_pb2*"


def generate() -> dict[str, str]:
    """The text of every generated file, by name."""
    # protoc looks for the typing plug-ins on PATH, and they are installed beside Python.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    sources = sorted(PROTO.glob("arena/v1/*.proto"))
    services = [source for source in sources if "\nservice " in source.read_text("utf-8")]
    includes = [f"-I{PROTO}", f"-I{files('grpc_tools') / '_proto'}"]
    with tempfile.TemporaryDirectory() as out:
        for flags, inputs in (
            ([f"--python_out={out}", f"--mypy_out=quiet:{out}"], sources),
            ([f"--grpc_python_out={out}", f"--mypy_grpc_out=quiet:{out}"], services),
        ):
            if protoc.main(["protoc", *includes, *flags, *map(str, inputs)]):
                sys.exit("protoc failed")
        return _read(Path(out, "arena", "v1"))


def _read(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text("utf-8") for path in folder.glob(GENERATED)}


def main() -> None:
    wanted, found = generate(), _read(PACKAGE)
    stale = sorted(name for name in {*wanted, *found} if wanted.get(name) != found.get(name))
    if stale and "--check" in sys.argv:
        sys.exit(f"arena/v1 is out of date ({', '.join(stale)}); run: make proto")
    for name in stale:
        if name in wanted:
            (PACKAGE / name).write_text(wanted[name], "utf-8", newline="\n")
        else:
            (PACKAGE / name).unlink()


if __name__ == "__main__":
    main()
