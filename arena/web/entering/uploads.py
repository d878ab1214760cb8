"""Code for the arena to run: typed in or sent as a file, read back, and what it printed."""

from contextlib import suppress
from importlib.resources import files
from pathlib import PurePosixPath
from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from arena.actions.bots import entered
from arena.client.arena_client import ArenaClient
from arena.client.uploads import fetch, send
from arena.queries.lookups import find_bot, slug, version_number
from arena.queries.reader import Role
from arena.settings.config import Pool
from arena.v1.accounts_pb2 import SubmitRequest
from arena.v1.uploads_pb2 import ListLogsRequest
from arena.web.acting import TheClient, only_for
from arena.web.backend import Backend, TheArena
from arena.web.entering.bots import OWNERS_ONLY, latest_upload
from arena.web.entering.owners import check_is_new
from arena.web.forms import NOT_STORED, FormData, TheForm, go_to, show_form
from arena.web.http.visitors import TheReader, TheVisitor
from arena.web.site import Page
from engine import InputError

EDIT_LIMIT = 200_000
"""Bytes of a script that the text box shows."""
_SCRIPTS = (".py", ".js", ".mjs", ".cjs")
_AND_STAFF = [only_for(Role.OWNER | Role.STAFF)]

router = APIRouter(prefix="/enter", include_in_schema=False)


@router.get("/upload", dependencies=OWNERS_ONLY)
def edit(request: Request, backend: TheArena, client: TheClient, typed: TheForm) -> Response:
    """The query names the `pool`, and for a next version the `bot`."""
    pool = backend.config.pool(typed["pool"])
    file_name, code = _present_code(client, pool, typed["bot"])
    typed.fields |= {"file_name": file_name, "code": code}
    return show_form(request, _editor(backend, pool, typed), typed)


@router.post("/upload", dependencies=OWNERS_ONLY)
def upload(
    request: Request, backend: TheArena, visitor: TheVisitor, client: TheClient, typed: TheForm
) -> Response:
    pool, name = backend.config.pool(typed["pool"]), typed["bot"] or typed["name"]
    file = typed.files.get("file") or (typed["file_name"] or "bot.py", typed["code"].encode())
    try:
        if not typed["bot"]:
            check_is_new(backend, visitor, name, pool.name)
        reply = send(client, SubmitRequest(pool=pool.name, bot=name), *file)
    except InputError as error:
        return show_form(request, _editor(backend, pool, typed), typed, error)
    return go_to(f"enter/bots/{pool.name}/{slug(name)}", entered(name, reply))


@router.get("/bots/{pool}/{name}/code", dependencies=_AND_STAFF)
def code(reader: TheReader, client: TheClient, typed: TheForm, pool: str, name: str) -> Response:
    version = version_number(typed["version"] or "0")
    about, data = fetch(client, pool, find_bot(reader, pool, name).bot, version)
    saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(about.file_name)}"}
    return Response(data, headers=NOT_STORED | saved_as, media_type="application/octet-stream")


@router.get("/bots/{pool}/{name}/logs", dependencies=_AND_STAFF)
def logs(
    request: Request, reader: TheReader, client: TheClient, typed: TheForm, pool: str, name: str
) -> Response:
    bot = find_bot(reader, pool, name).bot
    found = client.uploads.ListLogs(ListLogsRequest(pool=pool, bot=bot, page_token=typed["before"]))
    own = f"enter/bots/{pool}/{slug(bot)}"
    context = {"name": bot, "own": own, "found": found, "upload": latest_upload(client, pool, bot)}
    return show_form(request, Page(f"{own}/logs", "entering/logs.html", context))


def _present_code(client: ArenaClient, pool: Pool, bot: str) -> tuple[str, str]:
    """A file's name and text: the bot's own, or the starter. None for what cannot be edited."""
    if not (bot and (about := latest_upload(client, pool.name, bot))):
        kind = "no-cards/python" if pool.terms.setup.game.edition else "python"
        return "bot.py", (files("arena") / "templates" / kind / "bot.py").read_text("utf-8")
    if PurePosixPath(about.file_name).suffix.lower() in _SCRIPTS and about.size <= EDIT_LIMIT:
        with suppress(UnicodeError):
            data = fetch(client, pool.name, bot, about.version)[1]
            return about.file_name, data.decode("utf-8-sig")
    return "", ""


def _editor(backend: Backend, pool: Pool, typed: FormData) -> Page:
    back = f"enter/bots/{pool.name}/{slug(typed['bot'])}" if typed["bot"] else "enter"
    context = {"pool": pool, "back": back, "limits": backend.config.limits}
    return Page("enter/upload", "entering/upload.html", context)
