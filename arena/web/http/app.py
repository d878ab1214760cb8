"""What every server of the site starts from: static files, security headers and error pages."""

import mimetypes
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import unquote

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.protocol.errors import Reason, Refusal
from arena.web.site import POLICY, STATIC, Page, Site, for_a_page
from engine import InputError
from engine.text import printable

SAID_LIMIT = 300
SAID_COOKIE = "arena_said"
"""What a form has just done, for the page that it leads to."""
HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Permissions-Policy": "camera=(), microphone=(), geolocation=()",
    # Modules import each other by plain names, so a browser must ask whether its copy is current.
    "Cache-Control": "private, no-cache",
}

_ADVICE = {
    400: ("That did not work", "Go back, correct it and try again."),
    401: ("Sign in first", "Sign in, then open this page again."),
    403: ("That is not allowed", "Sign in as someone who may do this, or ask the organiser."),
    404: ("There is no such page", "Check the address, or look for it from the start page."),
    413: ("That is too large", "Go back and send less."),
    429: ("Too many requests", "Wait a moment, then try again."),
    500: ("Something broke", "Try again. If it keeps happening, tell the organiser."),
    503: ("The arena is not answering", "Try again in a moment, or tell the organiser."),
}
_STATUSES = {
    Reason.BAD_TOKEN: 401,
    Reason.NOT_ALLOWED: 403,
    Reason.BANNED: 403,
    Reason.REGISTRATION_CLOSED: 403,
    Reason.NOT_FOUND: 404,
    Reason.LIMIT_REACHED: 429,
    Reason.INTERNAL: 500,
    Reason.UNAVAILABLE: 503,
}


def base_app(site: Site) -> FastAPI:
    """An app with no pages yet. A route may raise `InputError` or `HTTPException`."""
    # FastAPI's own documentation pages load their scripts from another host.
    app = FastAPI(title=site.name, docs_url=None, redoc_url=None, openapi_url=None)
    app.state.site = site
    # Windows may map .js to text/plain, which a browser refuses to run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_middleware(GZipMiddleware, compresslevel=4)
    app.add_middleware(_SecurityHeaders)
    for kind in (HTTPException, RequestValidationError, InputError, Exception):
        app.add_exception_handler(kind, explain)
    return app


def show(
    request: Request, page: Page, status: int = 200, headers: Mapping[str, str] | None = None
) -> HTMLResponse:
    """A page as a response. Its template also sees `visitor`, which is None without an arena."""
    site: Site = request.app.state.site
    if news := getattr(request.state, "news", None):
        site = site.announcing(*news)
    visitor = getattr(request.state, "visitor", None)
    said = printable(unquote(request.cookies.get(SAID_COOKIE, "")), SAID_LIMIT)
    response = HTMLResponse(site.render(page, visitor, said), status, headers)
    if said:
        response.delete_cookie(SAID_COOKIE)
    return response


def wants_json(request: Request) -> bool:
    """Whether the request is a program's, to be refused in JSON."""
    path: str = request.scope["path"]
    return path.startswith(("/api/", "/rpc/")) or path.endswith(".json")


def status_of(refusal: Refusal) -> int:
    return _STATUSES.get(refusal.reason, 400)


def explain(request: Request, error: Exception) -> Response:
    """An error as a response."""
    headers: Mapping[str, str] = {}
    match error:
        case HTTPException():
            status, detail, headers = error.status_code, error.detail, error.headers or {}
        case RequestValidationError():
            first = error.errors()[0]
            status, detail = 400, printable(f"{first['loc'][-1]}: {first['msg']}", 200)
        case Refusal():
            status, detail = status_of(error), str(error)
            headers = {"Retry-After": "1"} if error.reason is Reason.LIMIT_REACHED else {}
        case InputError():
            status, detail = 400, str(error)
        case _:
            status, detail = 500, HTTPStatus(500).phrase
    response: Response
    if wants_json(request):
        response = JSONResponse({"error": detail}, status)
    else:
        title, advice = _ADVICE.get(status, _ADVICE[500 if status >= 500 else 400])
        cause = None if detail == HTTPStatus(status).phrase else detail
        if isinstance(error, Refusal):
            cause = for_a_page(error)
        context = {"status": status, "title": title, "advice": advice, "cause": cause}
        response = show(request, Page("error", "error.html", context), status)
    # The answer to an unexpected error passes through no middleware.
    response.headers.update({**HEADERS, **headers})
    return response


class _SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, send_with_headers)
