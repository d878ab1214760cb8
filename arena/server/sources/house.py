"""House bots: samples or the organiser's own, each in a process of its own for all its pools."""

import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from arena.files.text import source_name
from arena.processes.child import Child, keep_running
from arena.referee.seeds import digest
from arena.sdk.bot_process import start_bot
from arena.sdk.loading.own_files import own_files
from arena.sdk.loading.sources import Form, Source, command_words
from arena.server.app import Arena
from arena.server.matches.participants import Player
from arena.server.sources.house_list import house_of
from arena.server.tasks import log
from arena.settings.samples import needs_cards
from arena.storage.accounts.owners import NameTaken
from arena.storage.accounts.registry import BotKind
from arena.storage.backups import HOUSE
from arena.storage.tournaments import HASH_MARK
from engine import InputError
from engine.text import quote


async def start_house_bots(arena: Arena, folder: Path | None = None) -> None:
    """Enter and start them. Their paths start from `folder`, which by default is the data's."""
    config, pools = arena.config, defaultdict[tuple[str, Source], list[str]](list)
    for pool in config.all_pools.values():
        for text in config.house_bots(pool.name) or ():
            if needs_cards(text, pool.terms.setup.game):
                log.warning("%s has no cards, so its usual house bots replace %s", pool.name, text)
        for entry in house_of(config, pool, folder or arena.store.folder).items():
            pools[entry].append(pool.name)
    for bot in [_HouseBot(arena, *entry, own) for entry, own in pools.items()]:
        await bot.enter()
        if bot.tokens:
            arena.tasks.start(keep_running(f"house bot {bot.name}", bot.start, bot.lose))


def origin_of(source: Source) -> str:
    """What is recorded of a house bot or a local one. A change in it makes a new version.

    The hash of its main file comes first, since that is all that release 0.1.0 recorded.
    """
    hashes = dict.fromkeys(filter(None, (source.file_hash(alone=True), source.file_hash())))
    return HASH_MARK.join([source.text, *hashes])


class _HouseBot:
    def __init__(self, arena: Arena, name: str, source: Source, pools: list[str]) -> None:
        self._arena, self.name, self._named, self._pools = arena, name, source, pools
        self._kept = (arena.store.folder / HOUSE / digest(source.target)[:16]).absolute()
        self._origin = ""
        self.tokens: dict[Player, str] = {}
        if source.form in (Form.STDIO, Form.COMMAND):
            command_words(source)
        if source.form is Form.FILE and not self._source().named_files():
            raise InputError(f"house bot {quote(name)}: there is no {source_name(source.path)}")

    async def enter(self) -> Source:
        """As a new version, if its files have changed. Returns what to run."""
        source = self._source()
        if (origin := origin_of(replace(source, text=self._named.text))) == self._origin:
            return source
        if source is not self._named:
            gone = source_name(self._named.path)
            log.warning("%s is gone, so its copy in %s is used", gone, source_name(self._kept))
        elif source.form is Form.FILE:
            self._keep(source.path)
        self._origin, self.tokens = origin, {}
        for pool in self._pools:
            try:
                player, token = await self._arena.enter_own(pool, self.name, BotKind.HOUSE, origin)
                self.tokens[player] = token
            except NameTaken:
                log.warning(
                    "house bot %s stays out of %s, where its name is taken", self.name, pool
                )
        return source

    async def start(self) -> Child:
        source, arena = await self.enter(), self._arena
        tokens, at_once = [*self.tokens.values()], arena.config.house.matches_at_once
        return await start_bot(self.name, source, arena.local_address, tokens, at_once)

    def lose(self) -> None:
        for player in self.tokens:
            self._arena.lobby.exited(player)

    def _source(self) -> Source:
        named = self._named
        if named.form is not Form.FILE or named.named_files():
            return named
        target = ":".join(filter(None, [named.path.name, named.class_name]))
        return replace(named, target=target, folder=self._kept).with_settings({})

    def _keep(self, main: Path) -> None:
        """Copy it into the data folder, where a backup finds it."""
        try:
            for file in own_files(main):
                copy = self._kept / file.relative_to(main.parent)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        except OSError as error:
            log.warning("house bot %s could not be copied for backups: %s", self.name, error)
