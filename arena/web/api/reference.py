"""The API's OpenAPI document, and a page made from it."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from arena.web.api.routes import PREFIX
from arena.web.backend import TheArena
from arena.web.http.app import show
from arena.web.site import Page

router = APIRouter(include_in_schema=False)


@router.get(f"{PREFIX}/openapi.json")
def openapi(request: Request) -> Response:
    return JSONResponse(_document(request))


@router.get("/api")
def reference(request: Request, backend: TheArena) -> Response:
    context = {
        "paths": _document(request)["paths"],
        "root": str(request.base_url).rstrip("/"),
        "pool": next(iter(backend.config.all_pools)),
    }
    return show(request, Page("api", "api.html", context))


def _document(request: Request) -> dict[str, Any]:
    document: dict[str, Any] = request.app.openapi()
    document["info"]["version"] = PREFIX.rpartition("/")[2]
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{}, {"token": []}]
    return document
