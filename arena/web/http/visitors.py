"""Who is at the site, and how they sign in: with the same token as on the command line."""

import re
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse

from arena.protocol.errors import Reason, Refusal
from arena.queries.callers import Caller, Role, identify
from arena.web.backend import Backend, TheArena
from arena.web.http.app import show
from arena.web.site import Page

TOKEN_COOKIE = "arena_token"
_SIGNED_IN_FOR = 14 * 24 * 3600
# A path of this site. Two slashes, or a backslash, would lead a browser to another host.
_OWN_PAGE = re.compile(r"/(?!/)[\w/.~%?&=+-]{0,500}", re.ASCII)

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Visitor:
    """Templates see it as `visitor`."""

    caller: Caller
    token: str | None = None

    @property
    def is_organiser(self) -> bool:
        return self.caller.is_organiser


def recognise(request: Request, backend: Backend) -> Visitor:
    """The holder of the request's bearer token, or else of its cookie's.

    A bad bearer token is refused. A cookie whose token has been replaced just counts for nothing.
    """
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return holder(request, backend, token.strip())
    try:
        return holder(request, backend, request.cookies.get(TOKEN_COOKIE))
    except Refusal:
        return holder(request, backend, None)


def keep_secret(request: Request, response: Response, name: str, secret: str) -> None:
    """Put a secret in a cookie that no script can read and no other site can send a form with."""
    secure = request.url.scheme == "https"
    response.set_cookie(name, secret, _SIGNED_IN_FOR, secure=secure, httponly=True, samesite="lax")


async def _visitor(request: Request) -> Visitor:
    visitor: Visitor = request.state.visitor
    return visitor


TheVisitor = Annotated[Visitor, Depends(_visitor)]
"""For a route's parameter."""


@router.get("/sign-in")
def sign_in_form(request: Request, then: str = "/") -> Response:
    return _form(request, then)


@router.post("/sign-in")
def sign_in(
    request: Request,
    backend: TheArena,
    token: Annotated[str, Form()] = "",
    then: Annotated[str, Form()] = "/",
) -> Response:
    token = token.strip().strip("\"'")
    try:
        if holder(request, backend, token).caller.role not in Role.OWNER | Role.ADMIN:
            what = "that is a bot's token" if token else "no token was given"
            raise Refusal(Reason.NOT_ALLOWED, f"{what}; paste an owner's token or the admin token")
    except Refusal as refusal:
        return _form(request, then, refusal)
    response = RedirectResponse(then if _OWN_PAGE.fullmatch(then) else "/", 303)
    keep_secret(request, response, TOKEN_COOKIE, token)
    return response


@router.post("/sign-out")
def sign_out() -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(TOKEN_COOKIE)
    return response


def _form(request: Request, then: str, error: Refusal | str = "") -> Response:
    closed = request.app.state.backend.config.access.sign_in_required
    page = Page("sign-in", "sign_in.html", {"then": then, "error": error, "closed": closed})
    return show(request, page, 401 if error else 200)


def holder(request: Request, backend: Backend, token: str | None) -> Visitor:
    """Refuses a token that is unknown or banned."""
    address = request.client.host if request.client else ""
    with backend.reading() as reader:
        caller = identify(reader.db, token, address, backend.config.access.sign_in_required)
    return Visitor(caller, token or None)
