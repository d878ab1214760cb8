"""`logs` and `code`: what an uploaded bot has printed, and its code as it was sent."""

from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Option

from arena.actions.bots import Name
from arena.cli.support.option_groups import AnyPool, Anywhere, Commands
from arena.cli.support.options import Json
from arena.cli.support.output import local_time, print_json, print_result, print_untrusted
from arena.client.arena_client import paged
from arena.client.uploads import fetch
from arena.files.text import source_name
from arena.protocol.statuses import trial_words
from arena.v1.uploads_pb2 import GetUploadRequest, ListLogsRequest
from engine import InputError

app = Commands()

Version = Annotated[
    int | None, Option(metavar="N", min=1, max=2**31, help="Which upload. Default: the latest.")
]


@app.command(epilog="Example: arena logs first")
def logs(
    name: Name,
    version: Version = None,
    match: Annotated[str, Option(metavar="ID", help="Only this match's log.")] = "",
    limit: Annotated[int, Option(metavar="N", min=1, max=10_000, help="How many to show.")] = 5,
    *,
    pool: AnyPool,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Show how an upload's build and trial went, and what the bot printed in its last matches."""
    request = ListLogsRequest(pool=pool, bot=name, match_id=match)
    asked = GetUploadRequest(pool=pool, bot=name, version=version or 0)
    with target.connect() as client:
        upload = client.uploads.GetUpload(asked)
        every = paged(client.uploads.ListLogs, request, "logs")
        found = list(islice((log for log in every if version in (None, log.version)), limit))
    if as_json:
        print_json({"upload": upload, "logs": found})
        return
    by = upload.made_by and f", by {upload.made_by},"
    print_untrusted(f"Version {upload.version}{by} {trial_words(upload)}. {upload.problem}".strip())
    _print_indented(upload.build_output)
    for log in found:
        where = f"version {log.version}, match {log.match_id}"
        print_untrusted("", f"{local_time(log.time)}  {log.purpose}: {where}")
        _print_indented(log.text)
    if not found:
        print("There is no log. A match has one if the bot prints something in it.")


@app.command(epilog="Example: arena code first --out old")
def code(
    name: Name,
    version: Version = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where to save it.")] = Path(),
    *,
    pool: AnyPool,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Download an upload, as it was sent. It replaces no file."""
    with target.connect() as client:
        upload, data = fetch(client, pool, name, version or 0)
    path = out / Path(upload.file_name).name
    try:
        out.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(data)
    except OSError as error:
        why = f"cannot be written ({error.strerror}); give another --out"
        raise InputError(f"{source_name(path)}: {why}") from None
    said = f"Version {upload.version} is saved as {source_name(path)}."
    print_result(as_json, {"version": upload.version, "path": str(path)}, said)


def _print_indented(text: str) -> None:
    print_untrusted(*(f"  {line}" for line in text.expandtabs().splitlines()))
