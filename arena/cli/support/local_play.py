"""What the commands that play on this machine share: groups of options, and `--debug`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Exit, Option

from arena import lab
from arena.cli.support.option_groups import pool_name
from arena.cli.support.options import (
    Bank,
    GameName,
    GameOptions,
    Jobs,
    MoveTime,
    PoolName,
    game_options,
)
from arena.cli.support.output import say
from arena.lab import Terms
from arena.lab.entries import entries
from arena.lab.playing import Workers, seed_text
from arena.settings.config_template import initial_config
from arena.settings.terms import resolve_terms
from engine import InputError, open_game
from engine.text import printable

BOT_FAILED = 1

Debug = Annotated[
    bool,
    Option("--debug", help="Play in this process, and open a debugger at a bot's first exception."),
]


@dataclass(frozen=True)
class TermsOptions:
    game: GameName = None
    pool: PoolName = None
    move_time: MoveTime = None
    bank: Bank = None
    option: GameOptions = None

    def resolve(self, seats: int | None = None, deals: int | None = None) -> Terms:
        """The terms of a pool that `arena init` writes, changed by whatever was given."""
        if ":" in (name := pool_name(self.game, self.pool)):
            open_game(name)
        usual = initial_config().with_opened_games().pool(name).terms
        options = game_options(usual.setup.game, self.option)
        return resolve_terms(
            usual,
            seats=seats,
            options=options,
            deals=deals,
            move_time=self.move_time,
            bank=self.bank,
        )


@dataclass(frozen=True)
class DuelOptions:
    seats: Annotated[int | None, Option(metavar="N", help="Default: the pool's.")] = None
    field: Annotated[
        list[str] | None,
        Option(metavar="BOT", help="Fills the other seats. May be repeated. Default: a sample."),
    ] = None
    margin: Annotated[
        float | None,
        Option(metavar="POINTS", help="The least gain a deal worth finding. Default: 0.05."),
    ] = None
    max_deals: Annotated[
        int | None, Option(metavar="N", help="End a duel after this many. Default: 24,000.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """Those that were given, as `lab.duel` and `lab.tune` take them."""
        given = {"field": self.field or None, "margin": self.margin, "max_deals": self.max_deals}
        return {key: value for key, value in given.items() if value is not None}


@dataclass(frozen=True)
class RunOptions:
    seed: Annotated[
        str | None, Option("--seed", metavar="TEXT", help="Repeats a run. Default: a fresh one.")
    ] = None
    jobs: Jobs = None
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on this Ray cluster, or `auto`.")
    ] = None
    debug: Debug = False

    def workers_for(self, bots: Sequence[str]) -> tuple[Workers, str | None]:
        """Where to play, and the seed if one can repeat the run."""
        seed, jobs, ray = self.seed, self.jobs, self.ray
        given = {"--jobs": jobs is not None, "--ray": ray is not None, "--debug": self.debug}
        places = [flag for flag, is_given in given.items() if is_given]
        if len(places) > 1:
            raise InputError(f"give {places[0]} or {places[1]}, not both")
        if foreign := [entry.name for entry in entries(bots) if entry.speaks_grpc]:
            from arena.lab.workers.over_grpc import wired

            why = f"{printable(foreign[0], 100)} speaks gRPC, so it plays in a local arena"
            if places or seed is not None:
                raise InputError(f"{why}, with fresh deals; leave out {[*places, '--seed'][0]}")
            say(f"{why}: one match at a time, with fresh deals and a running clock.")
            return wired, None
        if self.debug:
            return lab.here(strict=True), seed_text(seed)
        return lab.cores(jobs) if ray is None else lab.cluster(ray), seed_text(seed)


@contextmanager
def bots_running(debug: bool) -> Iterator[None]:
    """Inside, all that is printed goes to standard error, so that it cannot mix with results."""
    import pdb
    import traceback
    from bdb import BdbQuit

    with redirect_stdout(sys.stderr):
        try:
            yield
        except BdbQuit:
            raise Exit(BOT_FAILED) from None
        except Exception as error:
            if not debug or isinstance(error, InputError | BrokenPipeError):
                raise
            traceback.print_exception(error)
            if sys.stdin.isatty():
                pdb.post_mortem(error.__traceback__)
            raise Exit(BOT_FAILED) from None
