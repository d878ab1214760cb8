"""A new tournament, from a form or from a file. Neither can start a bot or open a file."""

from fastapi import APIRouter, Request, Response

from arena.client.arena_client import ArenaClient
from arena.competition.formats.plan import Format
from arena.settings.drafts import settings_to_json
from arena.settings.tournament_file import TournamentSettings, read_uploaded_tournament
from arena.v1 import tournaments_pb2 as pb
from arena.web.acting import TheClient
from arena.web.backend import Backend, TheArena
from arena.web.forms import FormData, TheForm, go_to, show_form
from arena.web.organising.settings_form import (
    STAGES_OFFERED,
    USUAL_STAGES,
    from_form,
    in_form_words,
)
from arena.web.site import Page
from arena.web.tournaments.overview import path_of
from engine import InputError
from engine.text import quote

router = APIRouter(prefix="/new")

SUPPOSED_FIELD = 16
"""For the preview of a tournament whose entrants have yet to sign up."""


@router.get("")
def blank(request: Request, backend: TheArena, typed: TheForm) -> Response:
    return show_form(request, _page(backend), FormData(USUAL_STAGES | typed.fields))


@router.post("")
def preview_or_create(
    request: Request, backend: TheArena, client: TheClient, typed: TheForm
) -> Response:
    try:
        settings = _from_file(typed) if typed["from"] == "file" else from_form(backend, typed)
        if typed["do"] != "create":
            page = _page(backend, settings, _preview(client, settings, typed["supposed"].strip()))
            return show_form(request, page, typed)
        asked = pb.CreateTournamentRequest(settings_json=settings_to_json(settings))
        made = client.tournaments.CreateTournament(asked).tournament
    except InputError as error:
        said = error if typed["from"] == "file" else in_form_words(error)
        return show_form(request, _page(backend), typed, said)
    return go_to(f"organise/{path_of(made.name)}", "The tournament is created.")


def _page(
    backend: Backend,
    settings: TournamentSettings | None = None,
    preview: pb.PreviewTournamentResponse | None = None,
) -> Page:
    context = {
        "pools": backend.config.all_pools,
        "formats": list(Format),
        "stages_offered": STAGES_OFFERED,
        "settings": settings,
        "preview": preview,
    }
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
        settings_json=settings_to_json(settings),
        entrants=field,
        check_entrants=True,
        must_be_new=True,
    )
    preview: pb.PreviewTournamentResponse = client.tournaments.PreviewTournament(asked)
    return preview


def _from_file(typed: FormData) -> TournamentSettings:
    typed.read_files()
    if not typed["toml"].strip():
        raise InputError("choose a tournament file, or paste its text")
    source = typed.source("toml", "the tournament file")
    return read_uploaded_tournament(typed["toml"], source, typed["roster"].rstrip())
