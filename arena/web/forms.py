"""What was typed into a form, and the pages that answer it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse

from arena.files.sheets import sheet_text
from arena.files.text import explained
from arena.web.http.app import SAID_COOKIE
from arena.web.site import Page
from engine.text import printable

NOT_STORED = {"Cache-Control": "no-store"}
_MOST_FIELDS, _MOST_FILES = 200, 2
_SAID_FOR = 30


@dataclass
class FormData:
    """A request's query and form. `typed["name"]` is "" for a field that was not sent."""

    fields: dict[str, str] = field(default_factory=dict)
    files: Mapping[str, tuple[str, bytes]] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self[name].splitlines() if line.strip()]

    def read_files(self, note: Callable[[str], None] = lambda _: None) -> None:
        """Make each file the text of the field of its name, which a refused form can show again."""
        for name, (source, data) in self.files.items():
            with explained(source):
                self.fields[name] = sheet_text(data, self["encoding"].strip() or None, note)

    def source(self, name: str, otherwise: str) -> str:
        """What an error calls a field's text."""
        return self.files[name][0] if name in self.files else otherwise


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str = ""
    required: bool = False
    usual: str = ""
    choices: Sequence[str] = ()
    lines: int = 1
    is_time: bool = False


@dataclass(frozen=True)
class Question:
    """What is asked before an act. The page sends its answer to its own address."""

    title: str
    consequence: str
    button: str
    fields: tuple[Field, ...] = ()
    final: bool = False
    """Whether the act cannot be undone."""

    def page(self, path: str, back: str) -> Page:
        return Page(path, "question.html", {"question": self, "back": back})


def for_fields(advice: str, labels: Mapping[str, str]) -> str:
    """Advice that names a flag, for a form with a field of that name. `labels` is by name."""
    flags = rf"(?:`arena [a-z -]+ )?--({'|'.join(labels)})\b`?"
    return re.sub(flags, lambda flag: labels[flag[1]], advice)


def go_to(path: str, said: str = "") -> Response:
    """The answer to a form that has done its work. The next page shows `said`, once."""
    response = RedirectResponse(f"/{path}", 303)
    if said:
        response.set_cookie(SAID_COOKIE, quote(said), _SAID_FOR, httponly=True, samesite="lax")
    return response


async def read_form(request: Request) -> FormData:
    fields, files = dict(request.query_params), {}
    async with request.form(max_files=_MOST_FILES, max_fields=_MOST_FIELDS) as form:
        for name, value in form.multi_items():
            if isinstance(value, str):
                # A browser counts a line break as one character, and sends it as two.
                fields[name] = value.replace("\r\n", "\n")
            elif value.filename:
                files[name] = printable(value.filename, 100), await value.read()
    return FormData(fields, files)


TheForm = Annotated[FormData, Depends(read_form)]
"""For a route's parameter."""
