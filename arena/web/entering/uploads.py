"""Code for the arena to run: typed in or sent as a file, read back, and what it printed."""

from contextlib import suppress
from importlib.resources import files
from pathlib import PurePosixPath
from urllib.parse import quote

from fastapi import APIRouter, Response

from arena.actions.bots import entered
from arena.client.arena_client import ArenaClient
from arena.client.uploads import fetch, send
from arena.queries.lookups import find_bot, slug, version_number
from arena.queries.reader import Role
from arena.settings.config import Pool
from arena.v1.accounts_pb2 import SubmitRequest
from arena.v1.uploads_pb2 import ListLogsRequest
from arena.web.entering.bots import latest_upload
from arena.web.entering.owners import check_is_new
from arena.web.forms import NOT_STORED, go_to
from arena.web.site import Page
from arena.web.visits import OWNERS_ONLY, TheVisit, Visit, only_for
from engine import InputError

EDIT_LIMIT = 200_000
"""Bytes of a script that the text box shows."""
_SCRIPTS = (".py", ".js", ".mjs", ".cjs")
_AND_STAFF = [only_for(Role.OWNER | Role.STAFF)]

router = APIRouter(prefix="/enter", include_in_schema=False)


@router.get("/upload", dependencies=OWNERS_ONLY)
def edit(visit: TheVisit) -> Response:
    """The query names the `pool`, and for a next version the `bot`."""
    typed, pool = visit.typed, visit.config.pool(visit.typed["pool"])
    file_name, code = _present_code(visit.client, pool, typed["bot"])
    typed.fields |= {"file_name": file_name, "code": code}
    return visit.form(_editor(visit, pool), typed)


@router.post("/upload", dependencies=OWNERS_ONLY)
def upload(visit: TheVisit) -> Response:
    typed, pool = visit.typed, visit.config.pool(visit.typed["pool"])
    name = typed["bot"] or typed["name"]
    file = typed.files.get("file") or (typed["file_name"] or "bot.py", typed["code"].encode())
    try:
        if not typed["bot"]:
            check_is_new(visit, name, pool.name)
        reply = send(visit.client, SubmitRequest(pool=pool.name, bot=name), *file)
    except InputError as error:
        return visit.refuse(_editor(visit, pool), error)
    return go_to(f"enter/bots/{pool.name}/{slug(name)}", entered(name, reply))


@router.get("/bots/{pool}/{name}/code", dependencies=_AND_STAFF)
def code(visit: TheVisit, pool: str, name: str) -> Response:
    version = version_number(visit.typed["version"] or "0")
    about, data = fetch(visit.client, pool, find_bot(visit.reader, pool, name).bot, version)
    saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(about.file_name)}"}
    return Response(data, headers=NOT_STORED | saved_as, media_type="application/octet-stream")


@router.get("/bots/{pool}/{name}/logs", dependencies=_AND_STAFF)
def logs(visit: TheVisit, pool: str, name: str) -> Response:
    client, bot, older = visit.client, find_bot(visit.reader, pool, name).bot, visit.typed["before"]
    found = client.uploads.ListLogs(ListLogsRequest(pool=pool, bot=bot, page_token=older))
    own = f"enter/bots/{pool}/{slug(bot)}"
    context = {"name": bot, "own": own, "found": found, "upload": latest_upload(client, pool, bot)}
    return visit.form(Page(f"{own}/logs", "entering/logs.html", context))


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


def _editor(visit: Visit, pool: Pool) -> Page:
    back = f"enter/bots/{pool.name}/{slug(bot)}" if (bot := visit.typed["bot"]) else "enter"
    context = {"pool": pool, "back": back, "limits": visit.config.limits}
    return Page("enter/upload", "entering/upload.html", context)
