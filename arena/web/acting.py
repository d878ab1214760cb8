"""Calls to the referee in a visitor's name, so that it alone decides what they may do.

An action's form is made here from its function, and what the form sends is carried out.
"""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from inspect import Parameter
from typing import Annotated, Any, get_args

from fastapi import Depends, HTTPException, Request, Response

from arena.actions.action import Action, Done, Label
from arena.client.arena_client import ArenaClient
from arena.competition.people import EXACTLY
from arena.queries.reader import Role
from arena.v1.accounts_pb2 import OwnBot
from arena.web.backend import Backend, TheArena
from arena.web.forms import Field, FormData, Question, go_to, show_form
from arena.web.http.app import SAID_LIMIT
from arena.web.http.visitors import SignInNeeded, TheVisitor, Visitor
from arena.web.site import Page
from engine import InputError
from engine.text import printable, quote


def client_for(backend: Backend, visitor: Visitor) -> ArenaClient:
    """It carries the visitor's token, and its calls count against the visitor's address."""
    address = visitor.caller.address
    return ArenaClient(backend.address, visitor.token, site_key=backend.key, visitor=address)


def _client(backend: TheArena, visitor: TheVisitor) -> Iterator[ArenaClient]:
    with client_for(backend, visitor) as client:
        yield client


TheClient = Annotated[ArenaClient, Depends(_client)]
"""For a route's parameter."""


def only_for(role: Role) -> Any:
    """A route's dependency. A visitor with no token is sent to sign in, and then comes back."""

    async def check(visitor: TheVisitor) -> None:
        if not visitor.token:
            raise SignInNeeded
        visitor.caller.require(role)

    return Depends(check)


ORGANISER_ONLY = [only_for(Role.ADMIN)]


def question_page(
    actions: Mapping[str, Action],
    name: str,
    path: str,
    back: str,
    typed: FormData,
    bot: OwnBot | None = None,
) -> Page:
    """`typed` says what the action is done to."""
    if not (action := actions.get(name)):
        raise HTTPException(404)
    named = FormData(
        {key: printable(value.removeprefix(EXACTLY), 100) for key, value in typed.fields.items()}
    )
    fields = tuple(filter(None, (_field(each, bot) for each in action.fields)))
    title = action.question.format_map(named)
    return Question(title, action.consequence, action.button, fields, action.final).page(path, back)


def carry_out(
    request: Request,
    client: ArenaClient,
    action: Action,
    question: Page,
    typed: FormData,
    in_full: Callable[[Done], Page],
) -> Response:
    """A refusal puts the question again, with all that was typed.

    `in_full` gives the page for a result that has tokens, or is too long to say in passing.
    """
    try:
        done = action.do(client, **{field.name: _value(field, typed) for field in action.fields})
    except InputError as error:
        return show_form(request, question, typed, error)
    if done.tokens or len(done.said) > SAID_LIMIT:
        return show_form(request, in_full(done))
    return go_to(str(question.context["back"]), done.said)


def _field(field: Parameter, bot: OwnBot | None) -> Field | None:
    match get_args(field.annotation):
        case _, option, Label() as label:
            return Field(
                field.name,
                label.text,
                label.hint or option.help,
                required=field.default is field.empty,
                usual=label.usual(bot) if bot and label.usual else "",
                choices=[*map(str, label.choices(bot))] if bot and label.choices else (),
                lines=label.lines,
                is_time=_kind(field) is datetime,
            )
    return None


def _kind(field: Parameter) -> Any:
    """The first type that its annotation names."""
    kind = field.annotation
    while get_args(kind):
        kind = get_args(kind)[0]
    return kind


def _value(field: Parameter, typed: FormData) -> object:
    kind, text = _kind(field), typed[field.name]
    if kind is bool:  # a form sends a switch only if it is on
        return bool(text)
    if not text and field.default is not field.empty:
        return field.default
    if kind is int and not (text.isdecimal() and len(text) < 10):
        raise InputError(f"{quote(text)} is not a whole number of up to nine digits")
    if kind is not datetime:
        return kind(text)
    try:
        return datetime.fromisoformat(text + (typed["offset"] or "Z"))
    except ValueError:
        raise InputError(f"{quote(text)} is not a date and time") from None
