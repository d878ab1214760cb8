"""Who is at the site, and how they sign in: with the same token as on the command line."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.requests import HTTPConnection

from arena.actions import organising, tournaments
from arena.protocol.errors import Refusal
from arena.queries.reader import Caller, Role, identify
from arena.web.forms import NOT_STORED, TheForm, go_to, read_form
from arena.web.http.app import show
from arena.web.site import Page
from engine import InputError

TOKEN_COOKIE = "arena_token"
_SIGNED_IN_FOR = 14 * 24 * 3600
# A path of this site. Two slashes, or a backslash, would lead a browser to another host.
_OWN_PAGE = re.compile(r"/(?!/)[\w/.~%?&=+-]{0,2000}", re.ASCII)
_RESEND = "resend"
_FOR_ASSISTANTS = {
    name for name, action in (organising.ACTIONS | tournaments.ACTIONS).items() if action.assistants
}

router = APIRouter(include_in_schema=False)


class SignInNeeded(Exception):
    """The visitor has no token, or one that has been replaced. `ask_to_sign_in` answers it."""


@dataclass(frozen=True)
class Visitor(Caller):
    """Templates see it as `visitor`."""

    token: str | None = None

    def may(self, act: str) -> bool:
        """Whether the form of one of the organiser's actions is offered."""
        return self.is_organiser or (self.is_staff and act in _FOR_ASSISTANTS)


def recognise(request: Request) -> Visitor:
    """The holder of the request's bearer token, or else of its cookie's.

    A bad bearer token is refused. A cookie whose token has been replaced just counts for nothing.
    """
    if (token := bearer_token(request)) is not None:
        return visitor_with(request, token)
    try:
        return visitor_with(request, request.cookies.get(TOKEN_COOKIE))
    except Refusal:
        return visitor_with(request, None)


def bearer_token(request: HTTPConnection) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def keep_secret(request: Request, response: Response, name: str, secret: str) -> None:
    """Put a secret in a cookie that no script can read and no other site can send a form with."""
    secure = request.url.scheme == "https"
    response.set_cookie(name, secret, _SIGNED_IN_FOR, secure=secure, httponly=True, samesite="lax")


@router.get("/sign-in")
def sign_in_form(request: Request, then: str = "/") -> Response:
    return _form(request, then)


@router.post("/sign-in")
def sign_in(request: Request, typed: TheForm) -> Response:
    token, then = typed["token"].strip().strip("\"'"), typed["then"]
    waiting = typed.fields if typed[_RESEND] else None
    try:
        visitor_with(request, token).require(Role.OWNER | Role.STAFF)
    except Refusal as refusal:
        return _form(request, then, refusal, waiting)
    # On a 307 the browser sends the same fields again, to the form's own address.
    is_own = _OWN_PAGE.fullmatch(then)
    response = RedirectResponse(then if is_own else "/", 307 if is_own and waiting else 303)
    keep_secret(request, response, TOKEN_COOKIE, token)
    return response


async def ask_to_sign_in(request: Request, error: Exception | None = None) -> Response:
    """Lead through sign-in to the page that was wanted. A form that was sent is kept meanwhile."""
    then = f"{quote(request.url.path)}?{request.url.query}".removesuffix("?")
    if request.method != "POST":
        return go_to(f"sign-in?{urlencode({'then': then})}")
    typed = await read_form(request)
    with suppress(InputError):
        typed.read_files()
    return _form(request, then, waiting=typed.fields | {_RESEND: "on"})


@router.post("/sign-out")
def sign_out() -> Response:
    response = go_to("")
    response.delete_cookie(TOKEN_COOKIE)
    return response


def _form(
    request: Request, then: str, error: Refusal | str = "", waiting: dict[str, str] | None = None
) -> Response:
    context = {
        "then": then,
        "error": error,
        "closed": request.app.state.backend.config.access.sign_in_required,
        "waiting": {k: v for k, v in (waiting or {}).items() if k not in ("token", "then")},
    }
    page = Page("sign-in", "sign_in.html", context)
    return show(request, page, 401 if error or waiting else 200, NOT_STORED)


def visitor_with(request: Request, token: str | None) -> Visitor:
    """Refuses a token that is unknown or banned, or a runner's."""
    backend, address = request.app.state.backend, request.client.host if request.client else ""
    with backend.reading() as reader:
        caller = identify(reader.db, token, address, backend.config.access.sign_in_required)
    if caller.role not in Role.ANYONE:
        caller.require(Role.OWNER | Role.STAFF)
    return Visitor(**vars(caller), token=token or None)
