"""OpenSpiel's games: which of them an arena can host, and on what terms."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache, lru_cache, partial
from math import isfinite
from typing import Any

import pyspiel

from engine import spiel_trial
from engine.base import Setup
from engine.errors import InputError
from engine.luck import Luck, declared
from engine.observed import SPIEL
from engine.options import Choice, Option, Options, Text, Whole
from engine.rules_game import OPENING, RulesGame
from engine.spiel_rules import PICTURES, SpielRules
from engine.text import listed, printable, quote

VERSION: str = pyspiel.__version__
_TYPES = {kind.short_name: kind for kind in pyspiel.registered_games()}
_SEATS = {"players", "numPlayers"}
_PATH = re.compile("file|root|path")
"""A parameter so named is no option, since a message could then have a file opened."""
_LARGEST, _TRIAL_TIME = 1_000_000, 20


class SpielGame(RulesGame):
    def __init__(self, kind: Any) -> None:
        self.kind, usual = kind, pyspiel.load_game(kind.short_name)
        self._usual_seats = players = usual.num_players()
        if players < 2:
            raise InputError(f"{SPIEL}{kind.short_name} has one player, so nobody could compete")
        seats = range(players, players + 1)
        if _SEATS & set(kind.parameter_specification):
            seats = range(max(2, kind.min_num_players), min(8, kind.max_num_players) + 1)
        takes_turns = kind.dynamics.name == "SEQUENTIAL"
        members = {
            "name": SPIEL + kind.short_name,
            "title": kind.long_name,
            "seats": seats,
            "open_information": takes_turns and kind.information.name == "PERFECT_INFORMATION",
            "options": tuple(_options(kind)),
            "load": self._load,
            "picture": staticmethod(PICTURES.get(kind.short_name, SpielRules.picture)),
        }
        super().__init__(type(kind.short_name, (SpielRules,), members), VERSION)
        self.default_seats, self.manual = players, self._manual(usual)

    def __reduce__(self) -> tuple[Any, ...]:
        return spiel_game, (self.kind.short_name,)

    def checked_options(self, given: Mapping[str, object]) -> Options:
        """Defaults stay unsaid, since OpenSpiel works some out from the other parameters."""
        words = {k: str(v).lower() if isinstance(v, bool) else v for k, v in given.items()}
        return {k: v for k, v in super().checked_options(words).items() if k in given}

    def find_luck(self, setup: Setup) -> Luck:
        in_play = self.kind.chance_mode.name != "DETERMINISTIC"
        return declared(partial(self._state, setup, False), in_play)

    def setup(
        self, players: int | None = None, options: Mapping[str, object] | None = None
    ) -> Setup:
        self.widest_gap(super(RulesGame, self).setup(players, options))  # refuses what cannot load
        return super().setup(players, options)

    def widest_gap(self, setup: Setup) -> float:
        game = self._load(setup.players, setup.options)
        gap: float = game.max_utility() - game.min_utility()
        return gap if isfinite(gap) else 0.0

    def _load(self, players: int, options: Options) -> Any:
        defaults, given = self.kind.parameter_specification, dict[str, object]()
        for name, value in options.items():
            if name != OPENING.name:
                form = type(defaults[name])
                given[name] = value == "true" if form is bool else _as(form, name, value)
        if players != self._usual_seats:
            given |= dict.fromkeys(_SEATS & set(defaults), players)
        if given and (why := _trial(self.kind.short_name, json.dumps(given))):
            shown = listed((f"{name}={quote(value)}" for name, value in given.items()), "and")
            raise InputError(f"{self.name} does not play with {shown}: {why}")
        return _loaded(self.kind.short_name, json.dumps(given))

    def _manual(self, game: Any) -> str:
        facts = self.kind.dynamics, self.kind.chance_mode, self.kind.information, self.kind.utility
        parts = [
            f"# {self.title}",
            f"This is `{self.kind.short_name}` from OpenSpiel {VERSION}, whose [list of games]"
            "(https://openspiel.readthedocs.io/en/latest/games.html) leads to the full rules. It"
            f" calls the game {listed((f.name.lower().replace('_', ' ') for f in facts), 'and')}."
            f" It takes {listed(self.seats)} players. With the usual options, a deal has at most"
            f" {game.max_game_length():,} turns, and a seat's points are its `returns`, from"
            f" {game.min_utility():g} to {game.max_utility():g}.",
            "A **move** is OpenSpiel's `action_to_string`. The **observation** has its"
            " `observation_string` as `text`, and "
            + (
                "the seat `to_move`."
                if self.rules.open_information
                else "its `information_state`, where it gives them. Other seats' moves are not"
                " shown, and moves made at once take effect when all are made."
            ),
            "\n".join(f"- Option `{option.name}`: {option.help}" for option in self.options),
        ]
        return "\n\n".join(parts)


@cache
def spiel_game(name: str) -> SpielGame:
    """Only a registered name reaches OpenSpiel, which would read parameters from any other."""
    if not (kind := _TYPES.get(name)):
        near = get_close_matches(name[:60], _TYPES) or ["connect_four"]
        raise InputError(f"OpenSpiel has no game {quote(name)}; try {listed(near)}")
    if kind.max_num_players < 2:
        why = "has one player, so nobody could compete"
    elif not kind.default_loadable:
        why = "needs another game or a file as a parameter"
    elif kind.utility.name == "IDENTICAL":
        why = "is cooperative, so nobody could win"
    elif kind.chance_mode.name == "SAMPLED_STOCHASTIC":
        why = "rolls its own dice, so a deal could not be played again from its seed"
    else:
        return SpielGame(kind)
    raise InputError(f"{SPIEL}{name} {why}")


def _options(kind: Any) -> Iterator[Option]:
    for name, default in sorted(kind.parameter_specification.items()):
        if name in _SEATS or _PATH.search(name):
            continue
        help = f"OpenSpiel's default is `{json.dumps(default)}`"
        if isinstance(default, bool):
            yield Choice(name, ("false", "true"), json.dumps(default), help)
        elif isinstance(default, int):
            yield Whole(name, -_LARGEST, _LARGEST, default, help)
        else:
            yield Text(name, str(default), help)


def _as(form: type, name: str, value: object) -> object:
    try:
        typed = form(value)
        json.dumps(typed, allow_nan=False)
    except ValueError:
        raise InputError(f"option {name}: {quote(value)} is not a number") from None
    return typed


@lru_cache(256)
def _trial(name: str, parameters: str) -> str:
    """Why a game fails with these parameters, if it does. Bad ones can kill a whole process."""
    command = [sys.executable, "-P", spiel_trial.__file__, name]
    try:
        done = subprocess.run(
            command, input=parameters.encode(), capture_output=True, timeout=_TRIAL_TIME
        )
    except subprocess.TimeoutExpired:
        return f"a trial took over {_TRIAL_TIME} s"
    said = " ".join(done.stdout.decode(errors="replace").split())
    return printable(said or "OpenSpiel crashed in a trial", 300) if done.returncode else ""


@lru_cache(256)
def _loaded(name: str, parameters: str) -> Any:
    return pyspiel.load_game(name, json.loads(parameters))
