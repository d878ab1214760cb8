"""The form of each of the organiser's actions, and the page that it leads back to."""

from datetime import UTC, datetime

from fastapi import APIRouter, Depends, Response

from arena.actions import organising, tournaments
from arena.actions.action import Done
from arena.queries.lookups import arena_notice
from arena.queries.reader import Reader, Role
from arena.web.acting import carry_out, question_page
from arena.web.forms import FormData
from arena.web.site import Page
from arena.web.tournaments.overview import path_of
from arena.web.visits import TheVisit

ACTS = organising.ACTIONS | organising.STAFF_ACTIONS | tournaments.ACTIONS
del ACTS["sign-up"]  # which is an owner's


async def _check_offered(visit: TheVisit, name: str) -> None:
    if not visit.visitor.may(name):
        visit.visitor.require(Role.ADMIN)


router = APIRouter(prefix="/acts/{name}", dependencies=[Depends(_check_offered)])


@router.get("")
def ask(visit: TheVisit, name: str) -> Response:
    if name == "notice":
        visit.typed = _present_notice(visit.reader)
    return visit.form(_question(name, visit.typed), visit.typed)


@router.post("")
def act(visit: TheVisit, name: str) -> Response:
    def in_full(done: Done) -> Page:
        return Page(_home(name, visit.typed), "organising/done.html", {"done": done})

    question = _question(name, visit.typed)
    return carry_out(visit, ACTS[name], question, in_full)


def _present_notice(reader: Reader) -> FormData:
    notice = arena_notice(reader)
    # Left empty, the title still follows arena.toml.
    fields = {"text": notice.text, "title": notice.title * (notice.title != reader.config.name)}
    if notice.closes_at:
        fields["closes_at"] = f"{datetime.fromtimestamp(notice.closes_at, UTC):%Y-%m-%dT%H:%M}"
    return FormData(fields)


def _question(name: str, typed: FormData) -> Page:
    """It adds what the link says: which tournament, and which of its tables in words."""
    typed.fields = {"name": typed["tournament"], "table": "this table", **typed.fields}
    return question_page(ACTS, name, f"organise/acts/{name}", _home(name, typed), typed)


def _home(name: str, typed: FormData) -> str:
    if name in organising.STAFF_ACTIONS:
        return "organise/staff"
    if typed["tournament"]:
        return f"organise/{path_of(typed['tournament'])}"
    return "organise/owners" if typed["owner"] else "organise"
