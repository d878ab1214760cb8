"""Finished, public results as a folder of files that any web host can serve."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from arena.files.text import source_name
from arena.queries import bots, matches, tournaments
from arena.queries.boards import board
from arena.queries.lookups import arena_notice, busiest_pool, every_pool
from arena.queries.paging import Pager
from arena.queries.reader import Reader
from arena.records.match_json import to_json
from arena.settings.config import Config
from arena.storage.store import open_reader
from arena.web.replay.pages import MatchReplay, compact
from arena.web.results.pages import MatchList, board_page, board_sheet, bot_page
from arena.web.rules import rules_page, with_manuals
from arena.web.site import STATIC, NavSection, Page, Site, rules_path
from arena.web.tournaments.overview import Overview, list_page
from engine import BaseGame, InputError
from engine.rules_file import FileGame

SECTIONS = (
    NavSection("Leaderboard", "leaderboard"),
    NavSection("Tournaments", "tournaments"),
    NavSection("Matches", "matches"),
    NavSection("Rules", "rules"),
)
EVERY_MATCH = "matches.jsonl"
_MARK = ".card-arena-site"
_OWN_FOLDERS = ("bots", "leaderboard", "matches", "rules", "static", "tournaments")

_File = Page | tuple[str, str]
"""Or else a path and its text."""


@dataclass(frozen=True)
class Exported:
    files: int
    matches: int
    replays: int


def export_site(data: Path, folder: Path, replays: int, seat_views: bool = False) -> Exported:
    """Write the site into a new or empty folder, or over an earlier export.

    Every public match goes into one download, and the newest `replays` also get a page. So do
    the matches that decided each tournament.
    """
    with open_reader(data) as db, db.atomic():
        reader = Reader(db, Config.of_folder(data, only_to_read=True))
        try:
            _clear(folder)
            shutil.copytree(STATIC, folder / "static", copy_function=shutil.copyfile)
            played = _write_every_match(reader, folder / EVERY_MATCH)
            count = played.total()
            listed = matches.page(reader, Pager(replays))[0] if replays else []
            found, _ = tournaments.newest(reader, Pager(sys.maxsize - 1))
            events = [Overview.read(reader, summary) for summary in found]
            replayed = {t.match_id for event in events for t in event.deciding if t.match_id}
            replayed |= {match.id for match in listed}
            site = Site(
                sections=tuple(s for s in SECTIONS if events or s.path != "tournaments"),
                static=True,
                manuals=with_manuals(reader.config.all_pools.values()),
                replayed=replayed,
            ).announcing(arena_notice(reader))
            history = MatchList(listed).page(reader, left_out=count - len(replayed))
            for file in chain(
                [history, *_tournament_pages(events)],
                _replay_files(reader, replayed, seat_views),
                _pool_files(reader),
                _rules_files(reader, played),
            ):
                path, text = (file.file, site.render(file)) if isinstance(file, Page) else file
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(text, "utf-8")
        except OSError as error:
            why = f"cannot write there ({error.strerror})"
            raise InputError(f"{source_name(folder)}: {why}") from None
    return Exported(sum(path.is_file() for path in folder.rglob("*")), count, len(replayed))


def _clear(folder: Path) -> None:
    """Hidden files, such as a repository's, neither count nor are touched."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / _MARK).exists() and any(folder.glob("[!.]*")):
        raise InputError(f"{source_name(folder)}: it holds other files; give a new or empty folder")
    (folder / _MARK).touch()
    for name in _OWN_FOLDERS:
        if (folder / name).exists():
            shutil.rmtree(folder / name)


def _replay_files(reader: Reader, ids: Iterable[str], seat_views: bool) -> Iterator[_File]:
    for match_id in sorted(ids):
        replay = MatchReplay(f"matches/{match_id}", to_json(matches.find_match(reader, match_id)))
        replay.seat_views = seat_views
        yield replay.page()
        yield from replay.files()


def _tournament_pages(events: Sequence[Overview]) -> Iterator[Page]:
    if events:
        yield list_page([event.summary for event in events])
    for event in events:
        yield event.page()
        yield from map(event.tables_page, range(1, len(event.table_pages) + 1))


def _pool_files(reader: Reader) -> Iterator[_File]:
    busiest = busiest_pool(reader)
    for pool in every_pool(reader):
        now = board(reader, pool)
        past = [board(reader, pool, season.number) for season in now.closed]
        kept = (board(reader, pool, snapshot=snapshot.name) for snapshot in now.snapshots)
        for whole in chain([now], past, kept):
            for shown in (whole, *map(whole.within, whole.divisions)):
                yield (page := board_page(reader, shown, None))
                yield page.file.replace(".html", ".csv"), board_sheet(reader, shown)
        yield from (bot_page(reader, now, bot, None) for bot in bots.in_pool(reader, pool.name))
        if pool is busiest:
            # Results are often published just after a season's close.
            front = board_page(reader, past[-1] if past and not now.rows else now, None)
            yield from (replace(front, path=path) for path in ("", "leaderboard"))


def _rules_files(reader: Reader, played: Iterable[BaseGame]) -> Iterator[_File]:
    pools, first = reader.config.all_pools.values(), busiest_pool(reader).terms.setup.game
    editions = [game for game in played if game.file]
    for game in {first, *editions, *(pool.terms.setup.game for pool in pools)}:
        yield (page := rules_page(game, pools, editions))
        if game is first:
            yield replace(page, path="rules")
        if isinstance(game, FileGame):
            yield f"{rules_path(game)}.py", game.source


def _write_every_match(reader: Reader, path: Path) -> Counter[BaseGame]:
    """Returns how many there are of each game."""
    played = Counter[BaseGame]()
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for match in matches.oldest_first(reader):
            file.write(compact(to_json(match)))
            played[match.terms.setup.game] += 1
    return played
