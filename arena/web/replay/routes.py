"""A replay's page and files, over HTTP."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from arena.web.http.app import show
from arena.web.replay.pages import RECORD_FILE, Replay, compact


def replay_routes(prefix: str, find: Callable[..., Any]) -> APIRouter:
    """Routes under `prefix`, such as `/matches/{id}`.

    `find` is a FastAPI dependency that gives the `Replay` or raises. Every route goes through it,
    so it is the one place that decides who may see what.
    """
    router = APIRouter(prefix=prefix, include_in_schema=False)

    @router.get("")
    def page(request: Request, replay: Annotated[Replay, Depends(find)]) -> Response:
        return show(request, replay.page())

    @router.get(f"/{RECORD_FILE}")
    def record(replay: Annotated[Replay, Depends(find)]) -> Response:
        return _json(replay.data)

    @router.get("/deals/{deal}/{viewer}.json")
    def deal_steps(deal: int, viewer: str, replay: Annotated[Replay, Depends(find)]) -> Response:
        viewers = replay.viewers()
        if not 1 <= deal <= replay.deal_count or viewer not in viewers:
            raise HTTPException(404, "There is no such deal or seat.")
        return _json(replay.deal_json(deal, viewers[viewer]))

    return router


def _json(data: object) -> Response:
    return Response(compact(data), media_type="application/json")
