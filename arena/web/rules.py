"""Each game's manual as a page, and the file of its rules if it has one."""

import shlex
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import PlainTextResponse
from markdown_it import MarkdownIt
from markupsafe import Markup

from arena.queries.lookups import busiest_pool, every_pool, slug
from arena.settings.config import Pool
from arena.web.site import Page, rules_path
from arena.web.visits import TheVisit
from engine import BaseGame, find_game
from engine.rules_file import EDITION, FileGame
from engine.text import quote

_HERE = Path(__file__).parent
_FOLDERS = (_HERE / "manuals", _HERE.parents[1] / "docs")
"""In a wheel, and in a checkout."""

router = APIRouter(include_in_schema=False)


@lru_cache(200)
def manual(game: BaseGame) -> Markup:
    """As HTML; empty if it has none."""
    paths = () if game.edition else (folder / f"{game.name}.md" for folder in _FOLDERS)
    text = next((path.read_text("utf-8") for path in paths if path.is_file()), game.manual)
    return Markup(MarkdownIt("commonmark", {"html": False}).enable("table").render(text))


def games_of(pools: Iterable[Pool]) -> dict[str, BaseGame]:
    """By name, as the first pool that plays each has it."""
    found: dict[str, BaseGame] = {}
    for pool in pools:
        found.setdefault(pool.terms.setup.game.name, pool.terms.setup.game)
    return found


def with_manuals(pools: Iterable[Pool]) -> list[str]:
    return [name for name, game in games_of(pools).items() if manual(game)]


def rules_page(game: BaseGame, pools: Iterable[Pool], editions: Iterable[BaseGame] = ()) -> Page:
    """It says so if the game has no manual. It links to the game's other `editions`."""
    games = games_of(pools := list(pools))
    pool = next((pool for pool in pools if pool.terms.setup.game.id == game.id), None)
    rivals = ["random"] * ((pool.terms.setup.players if pool else game.default_seats) - 1)
    options = pool.terms.setup.options.items() if pool else ()
    context = {
        "game": game,
        "tabs": {
            rules_path(each): each
            for each in (games | {game.name: game}).values()
            if each is game or each.file or manual(each)
        },
        "text": manual(game),
        "pool": pool,
        "table": shlex.join([*rivals, *(f"--option={key}={value}" for key, value in options)]),
        "others": [each for each in editions if each.name == game.name and each.id != game.id],
    }
    return Page(rules_path(game), "rules.html", context)


@router.get("/rules")
def any_rules(visit: TheVisit) -> Response:
    game = busiest_pool(visit.reader).terms.setup.game
    return visit.show(rules_page(game, visit.config.all_pools.values()))


@router.get("/rules/{name}")
def rules(visit: TheVisit, name: str) -> Response:
    for game in games_of(every_pool(visit.reader)).values():
        if name in (game.name, slug(game.name)):
            return visit.show(rules_page(game, visit.config.all_pools.values()))
    raise HTTPException(404, f"This arena has no manual for {quote(name)}.")


@router.get("/rules/{name}/{edition}.py")
def rules_file(name: str, edition: str) -> Response:
    return PlainTextResponse(_edition(name, edition).source)


@router.get("/rules/{name}/{edition}")
def rules_of_edition(visit: TheVisit, name: str, edition: str) -> Response:
    return visit.show(rules_page(_edition(name, edition), visit.config.all_pools.values()))


def _edition(name: str, edition: str) -> FileGame:
    if EDITION.fullmatch(edition) and isinstance(game := find_game(name, edition), FileGame):
        return game
    raise HTTPException(404, f"This arena has no edition {quote(edition)} of {quote(name)}.")
