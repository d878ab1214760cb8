"""Makes an action's form from its function, and carries out what the form sends."""

from collections.abc import Callable, Mapping
from datetime import datetime
from inspect import Parameter
from typing import Any, get_args

from fastapi import HTTPException, Response

from arena.actions.action import Action, Done, Label
from arena.competition.people import EXACTLY
from arena.v1.accounts_pb2 import OwnBot
from arena.web.forms import Field, FormData, Question, go_to
from arena.web.http.app import SAID_LIMIT
from arena.web.site import Page
from arena.web.visits import Visit
from engine import InputError
from engine.text import printable, quote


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
    named = {key: printable(text.removeprefix(EXACTLY), 100) for key, text in typed.fields.items()}
    fields = tuple(filter(None, (_field(each, bot) for each in action.fields)))
    title = action.question.format_map(FormData(named))
    return Question(title, action.consequence, action.button, fields, action.final).page(path, back)


def carry_out(
    visit: Visit, action: Action, question: Page, in_full: Callable[[Done], Page]
) -> Response:
    """`in_full` gives the page for a result that has tokens, or is too long to say in passing."""
    try:
        given = {field.name: _value(field, visit.typed) for field in action.fields}
        done = action.do(visit.client, **given)
    except InputError as error:
        return visit.refuse(question, error)
    if done.tokens or len(done.said) > SAID_LIMIT:
        return visit.form(in_full(done))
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
