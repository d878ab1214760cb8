"""Signing up, an owner's own page and team, and entering a new bot."""

from contextlib import suppress
from dataclasses import replace

from fastapi import APIRouter, Response

from arena.actions import bots
from arena.actions.action import Done
from arena.competition.names import name_key
from arena.protocol.errors import Reason, Refusal
from arena.queries.bots import own as own_versions
from arena.queries.reader import Role
from arena.v1 import accounts_pb2 as pb
from arena.web.acting import carry_out, question_page
from arena.web.entering.bots import address_for_bots, bot_page
from arena.web.forms import FormData, Question, go_to
from arena.web.http.visitors import TOKEN_COOKIE, keep_secret, visitor_with
from arena.web.site import Page
from arena.web.visits import OWNERS_ONLY, TheVisit, Visit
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
def home(visit: TheVisit) -> Response:
    page = _home if visit.visitor.role is Role.OWNER else _sign_up_page
    return visit.form(page(visit), visit.typed)


@router.post("")
def sign_up(visit: TheVisit) -> Response:
    owner, code = visit.typed["owner"], visit.typed["invite"].strip()
    try:
        reply = visit.client.accounts.Register(pb.RegisterRequest(owner=owner, invite_code=code))
    except InputError as error:
        return visit.refuse(_sign_up_page(visit), error)
    return _welcome(visit, reply.token)


@router.get("/bots")
def back_home() -> Response:
    return go_to("enter")


@router.post("/bots", dependencies=OWNERS_ONLY)
def submit(visit: TheVisit) -> Response:
    typed, name, pool = visit.typed, visit.typed["bot"], visit.typed["pool"]
    try:
        check_is_new(visit, name, pool)
        done = bots.submit(visit.client, name, typed["description"], typed["endpoint"], pool=pool)
    except InputError as error:
        return visit.refuse(_home(visit), error)
    return visit.form(bot_page(visit, done.value.pool, name, done.tokens))


@router.get("/token", dependencies=OWNERS_ONLY)
def ask_to_rotate(visit: TheVisit) -> Response:
    return visit.form(_ROTATE)


@router.post("/token", dependencies=OWNERS_ONLY)
def rotate(visit: TheVisit) -> Response:
    try:
        token = bots.rotate(visit.client).value.token
    except InputError as error:
        return visit.refuse(_ROTATE, error)
    return _welcome(visit, token)


@router.get("/team/{action}", dependencies=OWNERS_ONLY)
def ask_about_team(visit: TheVisit, action: str) -> Response:
    return visit.form(_team_question(action, visit.typed))


@router.post("/team/{action}", dependencies=OWNERS_ONLY)
def change_team(visit: TheVisit, action: str) -> Response:
    def with_code(done: Done) -> Page:
        return _home(visit, code=done.tokens[0].token)

    question = _team_question(action, visit.typed)
    return carry_out(visit, bots.TEAM_ACTIONS[action], question, with_code)


def _team_question(action: str, typed: FormData) -> Page:
    return question_page(bots.TEAM_ACTIONS, action, f"enter/team/{action}", "enter", typed)


def _sign_up_page(visit: Visit) -> Page:
    context = {
        "registration": visit.config.access.registration,
        "takes_uploads": _takes_uploads(visit),
    }
    return Page("enter", "entering/sign_up.html", context)


def _home(visit: Visit, token: str = "", code: str = "") -> Page:
    own = None
    with suppress(Refusal):  # the page may hold what was typed, or the only copy of a token
        own = visit.client.accounts.ListBots(pb.ListBotsRequest())
    context = {
        "bots": own and list(own.bots),
        "team": own,
        "pools": visit.config.all_pools,
        "takes_uploads": own is not None and _takes_uploads(visit),
        "token": token,
        "code": code,
        "address": address_for_bots(visit),
    }
    return Page("enter", "entering/home.html", context)


def _takes_uploads(visit: Visit) -> bool:
    with suppress(Refusal):  # the page may hold what was typed
        return visit.client.accounts.GetArena(pb.GetArenaRequest()).takes_uploads
    return False


def _welcome(visit: Visit, token: str) -> Response:
    """Sign the visitor in with a new token, and show it."""
    visit.request.state.visitor = visitor = visitor_with(visit.request, token)
    response = visit.form(_home(replace(visit, visitor=visitor), token))
    keep_secret(visit.request, response, TOKEN_COOKIE, token)
    return response


def check_is_new(visit: Visit, name: str, pool: str) -> None:
    """To the referee a known name means its next version, and that is asked about first."""
    wanted = visit.config.pool(pool).name, name_key(name)
    if any((bot.pool, name_key(bot.bot)) == wanted for bot in own_versions(visit.reader)):
        why = f"you have entered {quote(name)} already; open it to make a new version"
        raise Refusal(Reason.NAME_TAKEN, f"{why}, or choose another name")
