"""Write arena/v1 from the .proto files or, with --check, fail if it is out of date.

Generated code refuses to load on a grpcio or protobuf older than its generator. So this uses the
old generator in requirements.txt, which `make proto` installs in a folder of its own.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROTO = Path(__file__).resolve().parent
PACKAGE = PROTO.parent / "arena" / "v1"
GENERATOR = PROTO.parent / ".venv" / "generator"
GENERATED = "*_pb2*"


def generate() -> dict[str, str]:
    """The text of every generated file, by name."""
    if not GENERATOR.is_dir():
        sys.exit("the generator is not installed; run: make proto")
    # protoc looks for the typing plug-ins on PATH, and they are installed beside Python.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    sources = sorted(PROTO.glob("arena/v1/*.proto"))
    services = [source for source in sources if "\nservice " in source.read_text("utf-8")]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}"]
    with tempfile.TemporaryDirectory() as out:
        for flags, inputs in (
            ([f"--python_out={out}", f"--mypy_out=quiet:{out}"], sources),
            ([f"--grpc_python_out={out}", f"--mypy_grpc_out=quiet:{out}"], services),
        ):
            # `-m` looks in the working folder first, before any newer generator.
            if subprocess.run([*protoc, *flags, *inputs], cwd=GENERATOR).returncode:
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
