"""Each game's manual, as a page."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from markdown_it import MarkdownIt
from markupsafe import Markup

from arena.queries.lookups import busiest_pool
from arena.web.http.app import show
from arena.web.http.visitors import TheReader
from arena.web.site import Page
from engine import find_game, game_names
from engine.text import quote

_HERE = Path(__file__).parent
_FOLDERS = (_HERE / "manuals", _HERE.parents[1] / "docs")
"""In a wheel, and in a checkout."""

router = APIRouter(include_in_schema=False)


@cache
def manuals() -> dict[str, Markup]:
    """The HTML of each installed game's manual, if it has one."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    return {
        game: Markup(markdown.render(path.read_text("utf-8")))
        for game in game_names()
        for folder in _FOLDERS
        if (path := folder / f"{game}.md").is_file()
    }


def rules_page(game: str) -> Page:
    """It says so if the game has no manual."""
    context = {
        "game": find_game(game),
        "games": [*map(find_game, dict.fromkeys([*manuals(), game]))],
        "text": manuals().get(game),
    }
    return Page(f"rules/{game}", "rules.html", context)


@router.get("/rules")
def any_rules(request: Request, reader: TheReader) -> Response:
    return show(request, rules_page(busiest_pool(reader).terms.setup.game.name))


@router.get("/rules/{game}")
def rules(request: Request, game: str) -> Response:
    if game not in game_names():
        raise HTTPException(404, f"This arena has no manual for {quote(game)}.")
    return show(request, rules_page(game))
