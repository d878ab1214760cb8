"""Finished, public results as a folder of files that any web host can serve."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sqlite_utils import Database

from arena.queries.lookups import is_known
from arena.records.match_json import to_json
from arena.settings.config import Config
from arena.storage import tournaments
from arena.storage.accounts import registry
from arena.storage.matches import match_lists, match_log
from arena.storage.matches.match_lists import LAST_SEQ, Selection, newest
from arena.storage.store import open_reader
from arena.web.replay.pages import MatchReplay, compact
from arena.web.results.bot import RECENT_SHOWN, bot_page, profile
from arena.web.results.history import history_page
from arena.web.results.leaderboard import Board, busiest_pool
from arena.web.rules import first_manual, manuals, rules_page
from arena.web.site import STATIC, NavSection, Page, Site
from arena.web.tournaments.overview import Overview, list_page
from engine.errors import InputError
from engine.text import printable

SECTIONS = (
    NavSection("Leaderboard", "leaderboard"),
    NavSection("Tournaments", "tournaments"),
    NavSection("Matches", "matches"),
    NavSection("Rules", "rules"),
)
EVERY_MATCH = "matches.jsonl"
_MARK = ".card-arena-site"
_OWN_FOLDERS = ("bots", "leaderboard", "matches", "rules", "static", "tournaments")


@dataclass(frozen=True)
class Exported:
    files: int
    matches: int
    replays: int


def export_site(data: Path, folder: Path, replays: int, seat_views: bool = False) -> Exported:
    """Write the site into a new or empty folder, or over an earlier export.

    Every public match goes into one download, and the newest `replays` also get a page.
    """
    config = Config.of_folder(data)
    with open_reader(data) as db, db.atomic():
        try:
            _clear(folder)
            shutil.copytree(STATIC, folder / "static", copy_function=shutil.copyfile)
            listed = newest(db, Selection(), replays)[0] if replays else []
            for path, text in _files(db, config, listed, seat_views):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(text, "utf-8")
            count = _write_every_match(db, folder / EVERY_MATCH)
        except OSError as error:
            raise InputError(f"{_shown(folder)}: cannot write there ({error.strerror})") from None
    return Exported(sum(path.is_file() for path in folder.rglob("*")), count, len(listed))


def _clear(folder: Path) -> None:
    """Hidden files, such as a repository's, neither count nor are touched."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / _MARK).exists() and any(folder.glob("[!.]*")):
        raise InputError(f"{_shown(folder)}: it holds other files; give a new or empty folder")
    (folder / _MARK).touch()
    for name in _OWN_FOLDERS:
        if (folder / name).exists():
            shutil.rmtree(folder / name)


def _files(
    db: Database, config: Config, listed: list[match_lists.MatchSummary], seat_views: bool
) -> Iterator[tuple[str, str]]:
    events = tournaments.newest_first(db, LAST_SEQ)
    sections = tuple(section for section in SECTIONS if events or section.path != "tournaments")
    site = Site(config.name, sections, static=True, replayed=frozenset(m.id for m in listed))
    if events:
        yield (page := list_page(events)).file, site.render(page)
    for event in (Overview.read(db, summary.id) for summary in events):
        own = replace(site, has_contest=event.summary.pool in config.all_pools)
        for page in (event.page(), *map(event.tables_page, range(1, len(event.leaves) + 1))):
            yield page.file, own.render(page)
    for page in _pages(db, config, listed):
        yield page.file, site.render(page)
    for match in listed:
        replay = MatchReplay(f"matches/{match.id}", to_json(match_log.load(db, match.seq)))
        replay.seat_views = seat_views
        page = replay.page()
        # The bots of a pool that has been closed have no pages.
        yield page.file, replace(site, has_contest=match.pool in config.all_pools).render(page)
        yield from replay.files()


def _pages(db: Database, config: Config, listed: list[match_lists.MatchSummary]) -> Iterator[Page]:
    busiest = busiest_pool(db, config)
    for pool in config.all_pools.values():
        board = Board.read(db, pool)
        yield (page := board.page(config, None))
        if pool is busiest:
            if board.closed and not board.rows:  # results are often published just after a close
                page = Board.read(db, pool, board.closed[-1].number).page(config, None)
            yield from (replace(page, path=path) for path in ("", "leaderboard"))
        for season in board.closed:
            yield Board.read(db, pool, season.number).page(config, None)
        for name in registry.bot_names(db, pool.name):
            if (bot := registry.find_bot(db, pool.name, name)) and is_known(db, bot, False):
                recent, _ = newest(db, Selection(bot_id=bot.bot_id), RECENT_SHOWN)
                yield bot_page(board, profile(db, bot, board.rows, False), recent, None)
    yield history_page(config, listed)
    yield from map(rules_page, manuals())
    yield replace(rules_page(first_manual(busiest.terms.setup.game.name)), path="rules")


def _write_every_match(db: Database, path: Path) -> int:
    count = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for seq in match_lists.oldest_first(db, Selection()):
            file.write(compact(to_json(match_log.load(db, seq))))
            count += 1
    return count


def _shown(folder: Path) -> str:
    return printable(str(folder), 200)
