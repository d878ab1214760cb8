"""A new tournament, from a form or from a file. Neither can start a bot or open a file."""

from fastapi import APIRouter, Response

from arena.client.arena_client import ArenaClient
from arena.competition.formats.plan import Format
from arena.competition.names import name_key
from arena.files.toml import check_settings
from arena.queries import bots
from arena.settings.drafts import Draft, settings_to_json
from arena.settings.tournament_file import TournamentSettings, read_uploaded_tournament
from arena.storage.accounts.registry import BotKind
from arena.v1 import tournaments_pb2 as pb
from arena.web.forms import FormData, go_to
from arena.web.site import Page
from arena.web.tournaments.overview import path_of
from arena.web.visits import TheVisit, Visit
from engine import InputError
from engine.text import quote

router = APIRouter(prefix="/new")

SUPPOSED_FIELD = 16
"""For the preview of a tournament whose entrants have yet to sign up."""
STAGES_OFFERED = 4
USUAL_STAGES = {
    "stage1-name": "Groups",
    "stage1-format": Format.ROUND_ROBIN.value,
    "stage1-groups": "2",
    "stage1-advance": "2",
    "stage2-name": "Final",
    "stage2-format": Format.KNOCKOUT.value,
}
"""What a blank form suggests."""

_PLAIN = ("name", "pool", "seeding", "seats", "deals", "move_time", "absent_wait")
_OF_A_FORMAT = ("format", "rounds", "max_deals")
_OF_A_STAGE = ("name", "groups", "advance", "deals", "seats", *_OF_A_FORMAT)
_SWITCHES = ("rated", "private", "sign_up", "uploads_only")
_LABELS = {
    "move_time": "seconds a move",
    "absent_wait": "the wait for an absent bot",
    "max_deals": "most deals",
    "starts_at": "the start time",
    "qualify.ladder": "top of the ladder",
    "stages #": "stage ",
    "entrants #": "named entrant ",
    "opponents #": "opponent ",
}


@router.get("")
def blank(visit: TheVisit) -> Response:
    return visit.form(_page(visit), FormData(USUAL_STAGES | visit.typed.fields))


@router.post("")
def preview_or_create(visit: TheVisit) -> Response:
    client, typed = visit.client, visit.typed
    try:
        settings = _from_file(typed) if typed["from"] == "file" else _from_form(visit)
        if typed["do"] != "create":
            preview = _preview(client, settings, typed["supposed"].strip())
            return visit.form(_page(visit, settings=settings, preview=preview), typed)
        asked = pb.CreateTournamentRequest(settings_json=settings_to_json(settings))
        made = client.tournaments.CreateTournament(asked).tournament
    except InputError as error:
        said = error if typed["from"] == "file" else _in_form_words(error)
        return visit.refuse(_page(visit), said)
    return go_to(f"organise/{path_of(made.name)}", "The tournament is created.")


def _page(visit: Visit, **previewed: object) -> Page:
    offered = {"formats": list(Format), "stages_offered": STAGES_OFFERED}
    context = {"pools": visit.config.all_pools, "preview": None, **offered, **previewed}
    return Page("organise/new", "organising/new.html", context)


def _preview(
    client: ArenaClient, settings: TournamentSettings, supposed: str
) -> pb.PreviewTournamentResponse:
    if supposed and not (supposed.isdecimal() and len(supposed) < 10):
        raise InputError(f"the expected entrants, {quote(supposed)}, are not a whole number")
    field = max(int(supposed or SUPPOSED_FIELD), len(settings.entrants)) if settings.sign_up else 0
    asked = pb.PreviewTournamentRequest(entrants=field, check_entrants=True, must_be_new=True)
    asked.settings_json = settings_to_json(settings)
    return client.tournaments.PreviewTournament(asked)


def _from_file(typed: FormData) -> TournamentSettings:
    typed.read_files()
    if not typed["toml"].strip():
        raise InputError("choose a tournament file, or paste its text")
    source = typed.source("toml", "the tournament file")
    return read_uploaded_tournament(typed["toml"], source, typed["roster"].rstrip())


def _from_form(visit: Visit) -> TournamentSettings:
    typed = visit.typed
    table = _given(typed, _PLAIN) | {key: bool(typed[key]) for key in _SWITCHES}
    if typed["format"] == Format.STAGES:
        table["stages"] = _stages(typed)
    else:
        table |= _with_opponents(typed, _given(typed, _OF_A_FORMAT))
    if typed["starts_at"]:
        table["starts_at"] = typed["starts_at"] + typed["offset"]
    if top := typed["ladder"].strip():
        table["qualify"] = {"ladder": top, "house": not typed["no_house"]}
    table["entrants"] = entrants = _entrants(visit)
    settings = check_settings(table, "the tournament", TournamentSettings)
    if len(entrants) < (least := settings.format.least_entrants) and not settings.field_is_open:
        raise InputError(
            f"too few entrants: a {settings.format.noun} needs {least}, and this has"
            f" {len(entrants)}; name more, take the top of the ladder, or let owners sign up"
        )
    # The form asks for a game, so it is held to the rule for a file that names one.
    draft = Draft.of(settings, visit.config)
    draft.check_rated(visit.config.pool(draft.pool), "leave those empty, or switch Rated off")
    return settings


def _in_form_words(error: InputError) -> InputError:
    """The settings name a key as a file spells it, and the form has labels."""
    text = str(error)
    for key, label in _LABELS.items():
        text = text.replace(key, label)
    return error if text == str(error) else InputError(text)


def _given(typed: FormData, keys: tuple[str, ...], prefix: str = "") -> dict[str, object]:
    return {key: text for key in keys if (text := typed[prefix + key].strip())}


def _stages(typed: FormData) -> list[dict[str, object]]:
    rows = [_given(typed, _OF_A_STAGE, f"stage{n}-") for n in range(1, STAGES_OFFERED + 1)]
    if not (stages := [row for row in rows if row]):
        raise InputError("a tournament in stages needs a stage; give one a name and a format")
    return [_with_opponents(typed, s) if s.get("format") == Format.GAUNTLET else s for s in stages]


def _with_opponents(typed: FormData, table: dict[str, object]) -> dict[str, object]:
    opponents = typed.lines("opponents")
    if table.get("format") == Format.GAUNTLET and not opponents:
        raise InputError("a gauntlet needs opponents; name them under Opponents, one a line")
    return table | {"opponents": opponents}


def _entrants(visit: Visit) -> list[str]:
    typed, entrants = visit.typed, visit.typed.lines("entrants")
    if not typed["everyone"]:
        return entrants
    named = {name_key(name) for name in (*entrants, *typed.lines("opponents"))}
    found = bots.in_pool(visit.reader, visit.config.pool(typed["pool"]).name)
    on_ladder = [v.bot for v in found if v.plays_on_ladder and v.kind is BotKind.SUBMITTED]
    return entrants + [bot for bot in on_ladder if name_key(bot) not in named]
