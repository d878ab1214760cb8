"""The form of each of the organiser's actions, and the page that it leads back to."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from arena.actions import organising, tournaments
from arena.actions.action import Done
from arena.queries.lookups import arena_notice
from arena.queries.reader import Role
from arena.web.acting import TheClient, carry_out, question_page
from arena.web.forms import FormData, TheForm, show_form
from arena.web.http.visitors import TheReader, TheVisitor
from arena.web.site import Page
from arena.web.tournaments.overview import path_of

ACTS = organising.ACTIONS | organising.STAFF_ACTIONS | tournaments.ACTIONS
del ACTS["sign-up"]  # which is an owner's


async def _check_offered(request: Request, visitor: TheVisitor) -> None:
    if not visitor.may(request.path_params.get("name", "notice")):
        visitor.caller.require(Role.ADMIN)


router = APIRouter(prefix="/acts", dependencies=[Depends(_check_offered)])


def _fields(typed: TheForm) -> FormData:
    """A link says which tournament, and which of its tables in words."""
    return FormData({"name": typed["tournament"], "table": "this table", **typed.fields})


TheFields = Annotated[FormData, Depends(_fields)]


@router.get("/notice")
def ask_for_notice(request: Request, reader: TheReader) -> Response:
    notice = arena_notice(reader)
    # Left empty, the title still follows arena.toml.
    fields = {"text": notice.text, "title": notice.title * (notice.title != reader.config.name)}
    if notice.closes_at:
        fields["closes_at"] = f"{datetime.fromtimestamp(notice.closes_at, UTC):%Y-%m-%dT%H:%M}"
    return ask(request, FormData(fields), "notice")


@router.get("/{name}")
def ask(request: Request, typed: TheFields, name: str) -> Response:
    return show_form(request, _question(name, typed), typed)


@router.post("/{name}")
def act(request: Request, client: TheClient, typed: TheFields, name: str) -> Response:
    def in_full(done: Done) -> Page:
        return Page(_home(name, typed), "organising/done.html", {"done": done})

    question = _question(name, typed)
    return carry_out(request, client, ACTS[name], question, typed, in_full)


def _question(name: str, typed: FormData) -> Page:
    return question_page(ACTS, name, f"organise/acts/{name}", _home(name, typed), typed)


def _home(name: str, typed: FormData) -> str:
    if name in organising.STAFF_ACTIONS:
        return "organise/staff"
    if typed["tournament"]:
        return f"organise/{path_of(typed['tournament'])}"
    return "organise/owners" if typed["owner"] else "organise"
