"""Pages as text, the same for a server and for a folder of static files."""

import re
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from arena.protocol.errors import Refusal
from arena.protocol.statuses import status_words, trial_words
from arena.queries.lookups import slug
from arena.storage.notices import ArenaNotice
from arena.storage.schedule import Coming
from engine import BaseGame, InputError
from engine.text import counted, ordinal

STATIC = Path(__file__).with_name("static")
POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'"
"""The content security policy. Pages carry it too, since a static host sends no such header."""


@dataclass(frozen=True)
class Page:
    """A template and what fills it. `path` has no leading slash; the home page's is empty."""

    path: str
    template: str
    context: Mapping[str, object] = field(default_factory=dict)

    @property
    def file(self) -> str:
        """Where it lies in a static site."""
        return _html_file(self.path)


@dataclass(frozen=True)
class NavSection:
    """An item of the navigation. It is marked as current on its page and on those below it."""

    title: str
    path: str


@dataclass(frozen=True)
class Site:
    """What all pages share."""

    name: str = "Card Arena"
    sections: tuple[NavSection, ...] = ()
    static: bool = False
    """Whether pages are files that link to each other by relative paths."""
    has_contest: bool = True
    """Whether bots and tournaments have pages to link to."""
    replayed: Collection[str] | None = None
    """The matches that have a page, if not all do."""
    manuals: Collection[str] = ()
    """The games whose rules have a page."""
    notice: ArenaNotice = field(default_factory=ArenaNotice)
    deadlines: Mapping[str, float] = field(default_factory=dict)
    """By pool: those that hold for the visitor."""
    coming: Sequence[Coming] = ()
    """From the schedule."""

    def announcing(
        self,
        notice: ArenaNotice,
        deadlines: Mapping[str, float] = {},
        coming: Sequence[Coming] = (),
    ) -> "Site":
        """The same site under the organiser's title, notice, deadlines and schedule."""
        return replace(self, name=notice.title, notice=notice, deadlines=deadlines, coming=coming)

    def takes_versions(self, pool: str) -> bool:
        """Whether the visitor's deadline for a pool is still to come, if there is one."""
        return pool not in self.deadlines or time.time() <= self.deadlines[pool]

    def has(self, path: str) -> bool:
        """Whether a section is there to link to."""
        return any(section.path == path for section in self.sections)

    def rules_of(self, game: BaseGame) -> str | None:
        """The page of a game's rules, if there is one."""
        has_page = self.has("rules") if game.file else game.name in self.manuals
        return rules_path(game) if has_page else None

    def render(self, page: Page, visitor: object = None, said: str = "") -> str:
        """The page's HTML. Templates link with `url(page)`, `file_url(file)` and `asset(name)`."""
        root = "../" * page.path.count("/") if self.static else "/"

        def file_url(path: str) -> str:
            return root + quote(path, errors="replace")

        text = TEMPLATES.get_template(page.template).render(
            page.context,
            visitor=visitor,
            said=said,
            site=self,
            path=page.path,
            url=lambda path: file_url(_html_file(path) if self.static else path),
            file_url=file_url,
            asset=lambda name: file_url(f"static/{name}"),
        )
        # JSON can hold half of a surrogate pair, which UTF-8 cannot.
        return text.encode(errors="replace").decode()


def rules_path(game: BaseGame) -> str:
    """Each edition of a file has a page of its own, and the file lies beside it."""
    return f"rules/{game.name}/{game.edition}" if game.file else f"rules/{slug(game.name)}"


def _record_name(game: BaseGame, path: str) -> str:
    return re.sub(r"[^\w-]+", "-", f"{game.name}-{path.rpartition('/')[2]}") + ".json"


def sentence(text: str) -> str:
    """The arena's refusals are clauses, made to follow "error:" in a terminal."""
    return text[:1].upper() + text[1:] + ("." if text and text[-1] not in ".?" else "")


def for_a_page(error: InputError | str) -> str:
    """An error as a sentence, less its advice for a terminal: a page has its links."""
    return sentence(error.message if isinstance(error, Refusal) else str(error))


def _html_file(path: str) -> str:
    # Jekyll, which GitHub Pages runs, leaves out any file or folder that starts with ~ or _.
    return re.sub(r"(?<=/)(?=[~_])", "n~", path or "index") + ".html"


def _time_left(deadline: float) -> str:
    """By the arena's clock, since that is the one that counts."""
    if (seconds := deadline - time.time()) < 60:
        return "passed" if seconds < 0 else f"{int(seconds)} s left"
    hours, minutes = divmod(int(seconds // 60), 60)
    if hours >= 48:
        return f"{hours // 24:,} days {hours % 24} h left"
    return f"{hours} h " * (hours > 0) + f"{minutes} min left"


def _half_points(value: float) -> str:
    whole, part = divmod(abs(value), 1)
    half = "-" * (value < 0) + f"{whole:.0f}½".removeprefix("0")
    return half if part == 0.5 else f"{value:.10g}"


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["POLICY"] = POLICY
TEMPLATES.filters.update(
    ordinal=ordinal,
    points=_half_points,
    counted=counted,
    slug=slug,
    record_name=_record_name,
    file_name=lambda game: f"{game.name}-{game.edition}.py",
    status_words=status_words,
    trial_words=trial_words,
    time_left=_time_left,
    tenths=lambda value: f"{value:z.1f}".replace("-", "−"),
    sentence=sentence,
    refusal=for_a_page,
    utc=lambda seconds: datetime.fromtimestamp(seconds, UTC),
)
