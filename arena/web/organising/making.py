"""A new tournament, from a form or from a file. Neither can start a bot or open a file."""

from fastapi import APIRouter, Request, Response

from arena.client.arena_client import ArenaClient
from arena.competition.formats import Format
from arena.competition.names import name_key
from arena.files.toml import check_settings
from arena.queries import bots
from arena.settings.drafts import settings_to_json
from arena.settings.tournament_file import TournamentSettings, read_uploaded_tournament
from arena.storage.accounts.registry import BotKind
from arena.v1 import tournaments_pb2 as pb
from arena.web.acting import TheClient
from arena.web.backend import Backend, TheArena
from arena.web.forms import FormData, TheForm, go_to, show_form
from arena.web.site import Page
from arena.web.tournaments.overview import path_of
from engine.errors import InputError
from engine.text import quote

router = APIRouter(prefix="/new")

SUPPOSED_FIELD = 16
"""For the preview of a tournament whose entrants have yet to sign up."""

_PLAIN = ("name", "pool", "format", "seats", "rounds", "deals", "move_time", "absent_wait")
_SWITCHES = ("rated", "private", "sign_up")


@router.get("")
def blank(request: Request, backend: TheArena, typed: TheForm) -> Response:
    return show_form(request, _page(backend), typed)


@router.post("")
def preview_or_create(
    request: Request, backend: TheArena, client: TheClient, typed: TheForm
) -> Response:
    try:
        settings = _from_file(typed) if typed["from"] == "file" else _from_form(backend, typed)
        if typed["do"] != "create":
            page = _page(backend, settings, _preview(client, settings, typed["supposed"].strip()))
            return show_form(request, page, typed)
        asked = pb.CreateTournamentRequest(settings_json=settings_to_json(settings))
        made = client.tournaments.CreateTournament(asked).tournament
    except InputError as error:
        return show_form(request, _page(backend), typed, error)
    return go_to(f"organise/{path_of(made.name)}")


def _page(
    backend: Backend,
    settings: TournamentSettings | None = None,
    preview: pb.PreviewTournamentResponse | None = None,
) -> Page:
    pools, formats = backend.config.all_pools, [f for f in Format if f is not Format.STAGES]
    context = {"pools": pools, "formats": formats, "settings": settings, "preview": preview}
    return Page("organise/new", "organising/new.html", context)


def _preview(
    client: ArenaClient, settings: TournamentSettings, supposed: str
) -> pb.PreviewTournamentResponse:
    if supposed and not (supposed.isdecimal() and len(supposed) < 10):
        raise InputError(f"the expected entrants, {quote(supposed)}, are not a whole number")
    field = 0
    if settings.sign_up:
        field = max(int(supposed or SUPPOSED_FIELD), len(settings.entrants))
    asked = pb.PreviewTournamentRequest(
        settings_json=settings_to_json(settings), entrants=field, check_entrants=True
    )
    preview: pb.PreviewTournamentResponse = client.tournaments.PreviewTournament(asked)
    return preview


def _from_file(typed: FormData) -> TournamentSettings:
    typed.read_files()
    if not typed["toml"].strip():
        raise InputError("choose a tournament file, or paste its text")
    source = typed.source("toml", "the tournament file")
    return read_uploaded_tournament(typed["toml"], source, typed["roster"].rstrip())


def _from_form(backend: Backend, typed: FormData) -> TournamentSettings:
    table: dict[str, object] = {key: typed[key].strip() for key in _PLAIN if typed[key].strip()}
    table |= {key: bool(typed[key]) for key in _SWITCHES}
    if typed["starts_at"]:
        table["starts_at"] = typed["starts_at"] + typed["offset"]
    entrants, opponents = _lines(typed["entrants"]), _lines(typed["opponents"])
    if typed["everyone"]:
        named = {name_key(name) for name in (*entrants, *opponents)}
        entrants += [
            bot for bot in _on_ladder(backend, typed["pool"]) if name_key(bot) not in named
        ]
    table |= {"entrants": entrants, "opponents": opponents}
    settings = check_settings(table, "the tournament", TournamentSettings)
    if len(entrants) < (least := settings.format.least_entrants) and not settings.sign_up:
        raise InputError(
            f"too few entrants: a {settings.format} needs {least}, and this has {len(entrants)};"
            " name more, or let owners sign up"
        )
    return settings


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _on_ladder(backend: Backend, pool_name: str) -> list[str]:
    with backend.reading() as reader:
        found = bots.in_pool(reader, backend.config.pool(pool_name).name)
    return [v.bot for v in found if v.plays_on_ladder and v.kind is BotKind.SUBMITTED]
