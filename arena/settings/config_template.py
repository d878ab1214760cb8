"""The commented `arena.toml` that `arena init` writes. It is made from `Config`, key by key."""

import json
import tomllib
from collections.abc import Iterator
from textwrap import wrap

from arena.settings.config import Config, PoolSettings, Section
from arena.settings.samples import usual
from engine import game_names

SLOW_MOVE_TIME = 30
SLOW_BANK = 120

_HEAD = """\
# Settings for `arena serve`, which reads them when it starts.
# Each is shown with its default, so any line may be deleted."""
_POOLS = """\
# A pool is a game, table size, options and clock, with ratings of its own. Each game has a pool of
# its own name, which a table of that name changes. Any other name adds a pool. A bot has
# `move_time` seconds for each move, and `bank` more in each match to pay for its overruns. For its
# network, up to `round_trip_credit` seconds come off each move, and its clock waits
# `reconnect_grace` seconds a match while it is disconnected. A bot can use both to think.
# With `uploads_only`, it refuses bots that their authors host.
# Once a pool has played, its game is fixed, and so are the season's seats, options and deals."""
_SCHEDULE = """\
# Each [[schedule]] takes a snapshot of a pool, or makes a tournament from a file, at the times of a
# cron line: minute, hour, day, month and weekday. The date is added to each name.
# [[schedule]]
# cron = "0 18 * * fri"
# zone = "Europe/London"
# tournament = "weekly.toml"  # or else snapshot = "Week", with the name of a pool as `pool`."""


def commented_config() -> str:
    return "\n".join([_HEAD, "", *_table(Config()), "", _SCHEDULE, "", _POOLS, *_pools(), ""])


def initial_config() -> Config:
    """What that file sets: the defaults, and a slow pool for each game."""
    return Config.model_validate(tomllib.loads(commented_config()))


def _table(section: Section) -> Iterator[str]:
    fields = type(section).model_fields
    for key, value in section.model_dump(mode="json", exclude={"schedule"}).items():
        if not isinstance(value, dict):
            about = " ".join((fields[key].description or "").split())
            yield from wrap(about, 100, initial_indent="# ", subsequent_indent="# ")
            if value is None:
                yield f"# {_line(key, (fields[key].examples or [''])[0])}"
            else:
                yield _line(key, value)
    for key, value in section:
        if isinstance(value, Section):
            yield from ("", f"[{key}]", *_table(value))


def _pools() -> Iterator[str]:
    for game in game_names():
        pool = PoolSettings(game=game)
        terms = pool.terms()
        options = ", ".join(_line(*option) for option in terms.setup.options.items())
        yield from ("", f"# [pools.{game}]", f"# {_line('game', game)}")
        yield f"# {_line('seats', terms.setup.players)}"
        yield f"# options = {{ {options} }}"
        for key in ("deals", "move_time", "bank"):
            yield f"# {_line(key, getattr(terms, key))}"
        for key in ("round_trip_credit", "reconnect_grace", "uploads_only"):
            yield f"# {_line(key, getattr(pool, key))}"
        yield f"# {_line('house', usual(terms.setup).house)}"
    for game in game_names():
        yield from ("", "# Slow enough for a bot that asks a language model.")
        yield from (f"[pools.{game}-slow]", _line("game", game))
        yield from (_line("move_time", SLOW_MOVE_TIME), _line("bank", SLOW_BANK))


def _line(key: str, value: object) -> str:
    """These values are written the same way in JSON and in TOML."""
    is_whole = isinstance(value, float) and value.is_integer()
    return f"{key} = {f'{value:.0f}' if is_whole else json.dumps(value)}"
