"""The form for the arena's title and the organiser's notice."""

from datetime import UTC, datetime

from fastapi import APIRouter, Request, Response

from arena.queries.notices import arena_notice
from arena.storage.notices import TEXT_LIMIT, TITLE_LIMIT
from arena.v1.admin_pb2 import SetNoticeRequest
from arena.web.acting import TheClient
from arena.web.backend import TheArena
from arena.web.forms import FormData, TheForm, go_to, show_form
from arena.web.results.finding import TheReader
from arena.web.site import Page
from engine import InputError
from engine.text import quote

router = APIRouter(prefix="/notice")

_PAGE = Page(
    "organise/notice", "organising/notice.html", {"most": TEXT_LIMIT, "longest": TITLE_LIMIT}
)


@router.get("")
def ask(request: Request, reader: TheReader) -> Response:
    notice = arena_notice(reader)
    fields = {"title": notice.title, "text": notice.text}
    if notice.closes_at:
        fields["closes_at"] = f"{datetime.fromtimestamp(notice.closes_at, UTC):%Y-%m-%dT%H:%M}"
    return show_form(request, _PAGE, FormData(fields))


@router.post("")
def save(request: Request, backend: TheArena, client: TheClient, typed: TheForm) -> Response:
    # Left as it was, the title still follows arena.toml.
    title = "" if typed["title"] == backend.config.name else typed["title"]
    try:
        closes_at = _seconds(typed["closes_at"], typed["offset"]) if typed["closes_at"] else None
        asked = SetNoticeRequest(title=title, text=typed["text"], closes_at=closes_at)
        client.admin.SetNotice(asked)
    except InputError as error:
        return show_form(request, _PAGE, typed, error)
    return go_to("", "The title and the notice are saved.")


def _seconds(time: str, offset: str) -> float:
    try:
        return datetime.fromisoformat(time + (offset or "Z")).timestamp()
    except (ValueError, OverflowError):
        raise InputError(f"the closing time, {quote(time)}, is not a date and time") from None
