"""`arena.toml`: all that an organiser can set. Every key has a default."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from arena.competition.matchmaking import Pace
from arena.files.settings import SIZE_LIMIT, plain_key, read_settings
from arena.files.text import read_text, source_name
from arena.protocol.errors import Reason, Refusal
from arena.referee.terms import Terms
from arena.sdk.sources import sample_names
from engine import InputError, find_game, game_names
from engine.errors import listed, quote

CONFIG_FILE = "arena.toml"

PoolName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]*$", max_length=40)]
_Seconds = Annotated[float, Field(ge=0, le=31_536_000)]
_Port = Annotated[int, Field(ge=0, le=65_535)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)


class Listening(Section):
    host: str = Field(default="127.0.0.1", min_length=1, max_length=253)
    port: _Port = 50051
    http_port: _Port = 8080
    drain: _Seconds = 30
    """How long open matches may go on once the arena is told to stop."""


class Registration(StrEnum):
    OPEN = "open"
    INVITE = "invite"
    ROSTER = "roster"


class Access(Section):
    registration: Registration = Registration.OPEN
    invite_codes: tuple[Annotated[str, Field(min_length=6, max_length=100)], ...] = ()
    sign_in_required: bool = False


class Limits(Section):
    matches: int = Field(default=2_000, ge=1)
    """At once, in the whole arena."""
    matches_a_bot: int = Field(default=256, ge=1)
    messages_a_second: int = Field(default=100, ge=1)
    """From one bot, besides its answers."""


class LadderSettings(Section):
    settled_every: _Seconds = Pace().settled_every
    provisional_every: _Seconds = Pace().provisional_every
    house_alone: bool = False

    def pace(self) -> Pace:
        return Pace(**dict(self))


class House(Section):
    bots: tuple[str, ...] = ("random", "high", "low", "counter")
    matches_at_once: int = Field(default=16, ge=1, le=256)

    @field_validator("bots")
    @classmethod
    def _are_samples(cls, bots: tuple[str, ...]) -> tuple[str, ...]:
        for bot in bots:
            if bot.casefold() not in sample_names():
                raise InputError(f"{quote(bot)} is not a sample; choose {listed(sample_names())}")
        return tuple(dict.fromkeys(bot.casefold() for bot in bots))


class Ratings(Section):
    system: Literal["trueskill", "openskill"] = "trueskill"
    away_after_days: float = Field(default=7, gt=0, le=36_500)
    """A bot that has not been online for this long is listed apart."""


class PoolSettings(Section):
    game: str
    seats: int | None = None
    options: dict[str, int | str] = {}
    deals: int | None = None
    move_time: float | None = None
    bank: float | None = None

    def terms(self) -> Terms:
        game = find_game(plain_key(self.game).replace("_", "-"))
        return Terms.of(game.setup(self.seats, self.options), self.deals, self.move_time, self.bank)

    @model_validator(mode="after")
    def _has_terms(self) -> Self:
        self.terms()
        return self


@dataclass(frozen=True)
class Pool:
    """A game, table size, options and clock, with ratings of its own."""

    name: str
    terms: Terms


class Config(Section):
    name: str = Field(default="Card Arena", min_length=1, max_length=100)
    server: Listening = Listening()
    access: Access = Access()
    limits: Limits = Limits()
    ladder: LadderSettings = LadderSettings()
    house: House = House()
    ratings: Ratings = Ratings()
    pools: dict[PoolName, PoolSettings] = Field(default={}, max_length=100)

    @classmethod
    def of_folder(cls, folder: Path) -> "Config":
        """A data folder's `arena.toml`, or the defaults if it has none."""
        path = folder / CONFIG_FILE
        if not path.exists():
            return cls()
        return read_settings(read_text(path, SIZE_LIMIT), source_name(path), cls)

    @cached_property
    def all_pools(self) -> dict[str, Pool]:
        """Each installed game's pool of its own name, then those that the file adds or changes."""
        settings = {game: PoolSettings(game=game) for game in game_names()} | self.pools
        return {name: Pool(name, pool.terms()) for name, pool in settings.items()}

    def pool(self, name: str) -> Pool:
        """The pool of that name, in any letter case."""
        if pool := self.all_pools.get(plain_key(name).replace("_", "-")):
            return pool
        raise Refusal(
            Reason.NOT_FOUND,
            f"game or pool {quote(name)} is not known; choose {listed(self.all_pools)}",
        )
