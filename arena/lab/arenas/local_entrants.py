"""The entrants of a tournament file that can be started on this machine."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.files.text import explained, source_name
from arena.processes.sandbox import Sandbox, find_isolation
from arena.sandboxed.entrants import SandboxedEntrant, stage_entrants
from arena.sdk.loading.sources import Form, Source, command_words
from arena.settings.samples import sample_names
from arena.settings.tournament_file import TournamentSettings, read_tournament
from engine import InputError, find_game
from engine.registry import game_modules
from engine.text import printable, quote


def read_entrants(
    file: Path, all_local: bool = False
) -> tuple[TournamentSettings, Mapping[str, Source]]:
    settings = read_tournament(file)
    sources = _local_sources(settings, file)
    if all_local and settings.qualify:
        raise InputError(
            f"{source_name(file)}: qualify takes bots from a ladder, and no arena is running that"
            " they could connect to; start one with `arena serve`, or use --server"
        )
    for entry in settings.entries:
        if all_local and entry.bot not in sources:
            raise InputError(
                f"{source_name(file)}: {quote(entry.bot)} has no run, and no arena is running that"
                " it could connect to; give it a run, or use --server if it is a submitted bot"
            )
    return settings, sources


def start_faults(sources: Mapping[str, Source]) -> dict[str, str]:
    """Why an entrant cannot start, where that shows without running it. The keys are quoted."""
    faults = {}
    for bot, source in sources.items():
        if source.form is Form.FILE and source.file_hash() is None:
            faults[quote(bot)] = f"cannot read {printable(str(source.path), 300)}"
        elif source.form in (Form.STDIO, Form.COMMAND):
            try:
                command_words(source)
            except InputError as error:
                faults[quote(bot)] = str(error)
    return faults


@contextmanager
def sandboxed(
    sources: Mapping[str, Source], allowed: tuple[str, ...], private: Sequence[Path]
) -> Iterator[Mapping[str, SandboxedEntrant]]:
    """The entrants as they play in the sandbox. No folder that holds a `private` path is shown."""
    if not sources:
        yield {}
        return
    sandbox = Sandbox(find_isolation(), allowed=allowed, modules=game_modules())
    sandbox.check()
    with TemporaryDirectory(prefix="arena-") as stage:
        yield stage_entrants(sources, sandbox, Path(stage), private)


def unchecked(settings: TournamentSettings, sources: Mapping[str, Source]) -> list[str]:
    """The names that only an arena could check. It refuses one that looks like a slip."""
    others = [e.bot for e in settings.entries if e.bot not in sources]
    for bot in others:
        for sample in get_close_matches(bot.casefold(), sample_names(), 1, 0.8):
            raise InputError(
                f"{quote(bot)} has no run, and is no sample; did you mean {sample}? If it is a"
                " submitted bot, give --data or --server"
            )
    return others


def _local_sources(settings: TournamentSettings, file: Path) -> dict[str, Source]:
    """What can be started here, by bot name: each `run`, and each sample that is only named."""
    sources, game = {}, find_game(settings.game) if settings.game else None
    for entry in settings.entries:
        is_sample = entry.bot.casefold().partition("@")[0] in sample_names(game)
        run = entry.run or (entry.bot.casefold() if is_sample else "")
        if run:
            with explained(f"{source_name(file)}: the run of {quote(entry.bot)}"):
                source = Source.parse(run, file.parent, game)
                if source.form is Form.FILE:  # a list that was made on Windows works anywhere
                    source = Source.parse(run.replace("\\", "/"), file.parent)
            sources[entry.bot] = source
    return sources
