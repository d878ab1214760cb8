"""`proto`: the protocol's definitions, for authors in any language."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from arena.cli.support.options import Json
from arena.cli.support.output import print_result
from arena.protocol.definitions import write_definitions
from engine.text import counted

app = Typer()


@app.command(epilog="Example: arena proto proto")
def proto(
    folder: Annotated[Path, Argument(metavar="DIR", help="It is made if need be.")],
    as_json: Json = False,
) -> None:
    """Write out the .proto files, to generate a gRPC client in any language."""
    written = write_definitions(folder)
    print_result(
        as_json,
        {"files": [str(path) for path in written]},
        f"Wrote {counted(len(written), 'file')} to {written[0].parent}. Start with play.proto.",
        f"Give protoc this include path: -I {folder}",
    )
