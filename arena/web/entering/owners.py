"""Signing up, an owner's own page and team, and entering a new bot."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response

from arena.actions import bots
from arena.actions.action import Done
from arena.client.arena_client import ArenaClient
from arena.competition.names import name_key
from arena.protocol.errors import Reason, Refusal
from arena.queries.bots import own as own_versions
from arena.queries.reader import Role
from arena.v1 import accounts_pb2 as pb
from arena.web.acting import TheClient, carry_out, client_for, question_page
from arena.web.backend import Backend, TheArena
from arena.web.entering.bots import OWNERS_ONLY, address_for_bots, bot_page
from arena.web.forms import FormData, Question, TheForm, go_to, show_form
from arena.web.http.visitors import TOKEN_COOKIE, TheVisitor, Visitor, keep_secret, visitor_with
from arena.web.site import Page
from engine import InputError
from engine.text import quote

router = APIRouter(prefix="/enter", include_in_schema=False)

_ROTATE = Question(
    "Replace your token?",
    "The old one stops working at once, in every browser and terminal. Your bots have tokens of"
    " their own, and play on.",
    "Replace it",
    final=True,
).page("enter/token", back="enter")


@router.get("")
def home(
    request: Request, backend: TheArena, visitor: TheVisitor, client: TheClient, typed: TheForm
) -> Response:
    if visitor.caller.role is Role.OWNER:
        return show_form(request, _home(request, backend, client), typed)
    return show_form(request, _sign_up_page(backend, client), typed)


@router.post("")
def sign_up(request: Request, backend: TheArena, client: TheClient, typed: TheForm) -> Response:
    asked = pb.RegisterRequest(owner=typed["owner"], invite_code=typed["invite"].strip())
    try:
        token = client.accounts.Register(asked).token
    except InputError as error:
        return show_form(request, _sign_up_page(backend, client), typed, error)
    return _welcome(request, backend, token)


@router.get("/bots")
def back_home() -> Response:
    return go_to("enter")


@router.post("/bots", dependencies=OWNERS_ONLY)
def submit(
    request: Request, backend: TheArena, visitor: TheVisitor, client: TheClient, typed: TheForm
) -> Response:
    name, pool = typed["bot"], typed["pool"]
    try:
        check_is_new(backend, visitor, name, pool)
        done = bots.submit(client, name, typed["description"], typed["endpoint"], pool=pool)
    except InputError as error:
        return show_form(request, _home(request, backend, client), typed, error)
    return show_form(
        request, bot_page(request, backend, client, done.value.pool, name, done.tokens)
    )


@router.get("/token", dependencies=OWNERS_ONLY)
def ask_to_rotate(request: Request) -> Response:
    return show_form(request, _ROTATE)


@router.post("/token", dependencies=OWNERS_ONLY)
def rotate(request: Request, backend: TheArena, client: TheClient) -> Response:
    try:
        token = bots.rotate(client).value.token
    except InputError as error:
        return show_form(request, _ROTATE, error=error)
    return _welcome(request, backend, token)


@router.get("/team/{action}", dependencies=OWNERS_ONLY)
def ask_about_team(request: Request, typed: TheForm, action: str) -> Response:
    return show_form(request, _team_question(action, typed))


@router.post("/team/{action}", dependencies=OWNERS_ONLY)
def change_team(
    request: Request, backend: TheArena, client: TheClient, typed: TheForm, action: str
) -> Response:
    def with_code(done: Done) -> Page:
        return _home(request, backend, client, code=done.tokens[0].token)

    question = _team_question(action, typed)
    return carry_out(request, client, bots.TEAM_ACTIONS[action], question, typed, with_code)


def _team_question(action: str, typed: FormData) -> Page:
    return question_page(bots.TEAM_ACTIONS, action, f"enter/team/{action}", "enter", typed)


def _sign_up_page(backend: Backend, client: ArenaClient) -> Page:
    access = backend.config.access
    context = {"registration": access.registration}
    takes_uploads = False
    with suppress(Refusal):  # the page may hold what was typed
        takes_uploads = client.accounts.GetArena(pb.GetArenaRequest()).takes_uploads
    return Page("enter", "entering/sign_up.html", context | {"takes_uploads": takes_uploads})


def _home(
    request: Request, backend: Backend, client: ArenaClient, token: str = "", code: str = ""
) -> Page:
    try:
        own = client.accounts.ListBots(pb.ListBotsRequest())
        takes_uploads = client.accounts.GetArena(pb.GetArenaRequest()).takes_uploads
    except Refusal:  # the page may hold what was typed, or the only copy of a token
        own, takes_uploads = None, False
    context = {
        "bots": own and list(own.bots),
        "team": own,
        "pools": backend.config.all_pools,
        "takes_uploads": takes_uploads,
        "token": token,
        "code": code,
        "address": address_for_bots(request, backend),
    }
    return Page("enter", "entering/home.html", context)


def _welcome(request: Request, backend: Backend, token: str) -> Response:
    """Sign the visitor in with a new token, and show it."""
    request.state.visitor = visitor = visitor_with(request, backend, token)
    with client_for(backend, visitor) as client:
        response = show_form(request, _home(request, backend, client, token))
    keep_secret(request, response, TOKEN_COOKIE, token)
    return response


def check_is_new(backend: Backend, visitor: Visitor, name: str, pool: str) -> None:
    """To the referee a known name means its next version, and that is asked about first."""
    wanted = backend.config.pool(pool).name, name_key(name)
    with backend.reading(visitor.caller) as reader:
        own = own_versions(reader)
    if any((bot.pool, name_key(bot.bot)) == wanted for bot in own):
        why = f"you have entered {quote(name)} already; open it to make a new version"
        raise Refusal(Reason.NAME_TAKEN, f"{why}, or choose another name")
