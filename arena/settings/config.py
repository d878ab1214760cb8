"""`arena.toml`: all that an organiser can set. Every key has a default."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    IPvAnyNetwork,
    SecretStr,
    field_validator,
    model_validator,
)

from arena.competition.matchmaking import Pace
from arena.files.text import read_text, source_name
from arena.files.toml import SIZE_LIMIT, TomlTable, dashed, read_settings
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import MAX_REQUEST_BYTES
from arena.protocol.network.web import server_address
from arena.referee.clock import USUAL_LEEWAY, Leeway
from arena.referee.terms import Terms
from arena.settings.game_files import Origin, game_setting, keep_games
from arena.settings.samples import sample_names
from arena.settings.schedule import Recurring
from arena.settings.terms import TERM_KEYS, resolve_terms
from engine import InputError, find_game, game_names
from engine.registry import OPENED
from engine.text import listed, quote

CONFIG_FILE = "arena.toml"
SERVED_FILE, SERVED_FROM_FILE = "arena.served.toml", "arena.served-from"
"""The text of the settings last in force, and their path if they were not the folder's own."""

_POOL_NAME_LIMIT = 40
PoolName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]*$", max_length=_POOL_NAME_LIMIT)]
_Seconds = Annotated[float, Field(ge=0, le=31_536_000)]
_Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
_Port = Annotated[int, Field(ge=0, le=65_535)]


class Section(TomlTable, use_attribute_docstrings=True):
    """A key's docstring is its comment in the file that `arena init` writes."""


class Listening(Section):
    host: str = Field(default="127.0.0.1", min_length=1, max_length=253)
    """127.0.0.1 serves this machine only. 0.0.0.0 serves every network, and needs a certificate."""
    port: _Port = 50051
    """For bots and the command line."""
    http_port: _Port = 8080
    """For the site."""
    public_address: str | None = Field(default=None, examples=["arena.example.org:50051"])
    """What the site tells bots to dial: HOST:PORT, or the site's own URL if only that is open.
    If unset, the host that the visitor used, with `port`."""
    site_url: str | None = Field(default=None, examples=["https://arena.example.org/"])
    """Where links to replays lead. If unset, the address at which the site listens."""
    certificate: Path | None = Field(default=None, examples=["arena.crt"])
    """TLS for both ports: a PEM file with the whole chain. A path starts from this file."""
    key: Path | None = Field(default=None, examples=["arena.key"])
    """The certificate's private key: a PEM file with no password."""
    insecure: bool = False
    """Serve other machines with no certificate. Anyone on the network can then read the tokens."""
    drain: _Seconds = 30
    """Seconds that open matches may go on once the arena is told to stop."""

    @field_validator("public_address")
    @classmethod
    def _is_an_address(cls, text: str | None) -> str | None:
        return text and str(server_address(text))

    @field_validator("site_url")
    @classmethod
    def _is_a_url(cls, text: str | None) -> str | None:
        if text and not re.fullmatch(r"(?i)https?://[^\s?#/][^\s?#]{0,300}", text.strip()):
            raise InputError(f"{quote(text)} is not an address like https://arena.example.org/")
        return text and text.strip()

    def replay_url(self, match_id: str) -> str:
        """Empty if there is no site."""
        return f"{self.site_url.rstrip('/')}/matches/{match_id}" if self.site_url else ""

    @model_validator(mode="after")
    def _has_both(self) -> Self:
        if (self.certificate is None) != (self.key is None):
            raise InputError("TLS needs both a certificate and its key; give both, or neither")
        return self


class Registration(StrEnum):
    OPEN = "open"
    INVITE = "invite"
    ROSTER = "roster"


class Access(Section):
    registration: Registration = Registration.OPEN
    """Who may register: "open" is anyone, "invite" is holders of a code, and "roster" is only
    those whom `arena admin roster` has imported."""
    invite_codes: tuple[Annotated[str, Field(min_length=6, max_length=100)], ...] = ()
    """Such as ["maple-otter-lantern"]. Each admits any number of people, in any letter case."""
    sign_in_required: bool = False
    """Whether it takes a token to see rankings and matches."""

    @model_validator(mode="after")
    def _has_codes(self) -> Self:
        if self.registration is Registration.INVITE and not self.invite_codes:
            raise InputError('registration is "invite", so add invite_codes = ["YOUR-CODE"]')
        return self


class Limits(Section):
    owners: _Count = 10_000
    """People with an owner's token, in the whole arena."""
    team_size: _Count = 4
    """People in a team that grows by `arena invite`. With 1, nobody can invite."""
    registrations_an_address: _Count = 200
    """Registrations a day from one address. Those with an invite code do not count."""
    wrong_codes_an_hour: _Count = 300
    """Wrong invite codes from one address."""
    bots_an_owner: _Count = 20
    """In all pools together. Retired bots do not count."""
    submissions_a_day: _Count = 100
    """New bots and versions from one owner. It may make as many rollbacks."""
    upload_mb: int = Field(default=20, ge=1, le=200)
    """The size of one upload, as it is sent."""
    stored_mb_an_owner: _Count = 200
    """All of one owner's uploads together. Every version's is kept."""
    challenges_an_hour: _Count = 60
    """Unrated matches that one owner asks for."""
    challenges_at_once: _Count = 2
    """Of those, how many may be waiting or under way."""
    matches: _Count = 2_000
    """Matches at once in the whole arena."""
    matches_a_bot: _Count = 256
    """Matches at once for one bot."""
    messages_a_second: _Count = 100
    """Messages from one bot, besides its answers."""
    connects_a_minute: _Count = 60
    """Times that one bot may dial in."""
    calls_a_second: _Count = 20
    """Calls with one owner's or bot's token."""
    calls_at_once: _Count = 50
    """Open calls and streams with one owner's or bot's token."""
    visitor_calls_a_second: _Count = 100
    """Calls of one kind from one address, without a token."""
    visitor_calls_at_once: _Count = 500
    """Open calls and streams of one kind from one address, without a token."""
    connections: _Count = 10_000
    """Connections to the port for bots."""
    streams_a_connection: _Count = 1_000
    """Open calls and streams on one connection."""
    silent_seconds: float = Field(default=10, ge=0.1, le=3_600)
    """How long a connection may go without a call, and a call without its request."""
    message_bytes: int = Field(default=MAX_REQUEST_BYTES, ge=MAX_REQUEST_BYTES, le=64 << 20)
    """The size of one message to the arena. It cannot be less, since bots count on this much."""


class Endpoints(Section):
    allow: tuple[IPvAnyNetwork, ...] = Field(default=(), max_length=1_000)
    """The arena calls bots only at public addresses, and in these ranges, such as ["10.1.0.0/16"].
    Any entrant can then make it connect to any port in them."""
    require_tls: bool = True
    """Whether a bot outside those ranges must use TLS."""
    ca: Path | None = Field(default=None, examples=["bots-ca.crt"])
    """A PEM file of the CAs to trust for called bots, in place of the public ones."""


class LadderSettings(Section):
    settled_every: _Seconds = Pace().settled_every
    """Seconds between a settled bot's matches. With 0, everyone plays flat out."""
    provisional_every: _Seconds = Pace().provisional_every
    """Seconds between the matches of a bot whose rating is still provisional."""
    house_alone: bool = False
    """Whether house bots play when no other bot is at the table."""

    def pace(self) -> Pace:
        return Pace(**dict(self))


def _house_bot(text: str) -> str:
    """Only a name can be checked here. The other forms are read when the arena starts."""
    if not re.fullmatch(r"[\w -]*", text):
        return text
    if text.casefold() not in sample_names():
        choices = listed([*sample_names(), "a file such as my_bot.py"])
        raise InputError(f"{quote(text)} is not a sample; choose {choices}")
    return text.casefold()


_HouseBots = Annotated[
    tuple[Annotated[str, AfterValidator(_house_bot)], ...], Field(max_length=100)
]


class House(Section):
    bots: _HouseBots | None = Field(default=None, examples=[["random", "search", "my_bot.py"]])
    """The bots that the arena runs in every pool that has no `house` list of its own. A path starts
    from this file. If unset, graded samples that suit each game."""
    matches_at_once: int = Field(default=16, ge=1, le=256)
    """For each of them, in each pool."""


class Ratings(Section):
    system: Literal["trueskill", "openskill"] = "trueskill"
    """Either "trueskill" or "openskill", which needs `pip install openskill`."""
    away_after_days: float = Field(default=7, gt=0, le=36_500)
    """A bot that has not been online for this long is listed apart."""


class NewsSettings(Section):
    urls: tuple[SecretStr, ...] = Field(default=(), max_length=10)
    """Where to send results, snapshots, deadlines and lost runners: Apprise URLs, such as
    ["discord://WEBHOOK-ID/TOKEN"]. They are secrets. It needs `pip install apprise`."""
    deadline_hours: float = Field(default=24, ge=0, le=8_760)
    """How long before a deadline it is announced."""

    @field_validator("urls", mode="before")
    @classmethod
    def _one_will_do(cls, urls: object) -> object:
        """A complaint that it is no list would quote the secret."""
        return [urls] if isinstance(urls, str) else urls


class PoolSettings(Section):
    game: Annotated[str, AfterValidator(game_setting)]
    seats: int | None = None
    options: dict[str, bool | int | float | str] = Field(default={})
    deals: int | None = None
    move_time: float | None = None
    bank: float | None = None
    house: _HouseBots | None = None
    round_trip_credit: float = Field(default=USUAL_LEEWAY.round_trip, ge=0, le=10)
    reconnect_grace: float = Field(default=USUAL_LEEWAY.grace, ge=0, le=3_600)
    uploads_only: bool = False

    def leeway(self) -> Leeway:
        return Leeway(self.round_trip_credit, self.reconnect_grace)

    def terms(self) -> Terms:
        return resolve_terms(find_game(self.game), **self.model_dump(include=TERM_KEYS))

    @model_validator(mode="after")
    def _has_terms(self) -> Self:
        self.terms()
        return self


@dataclass(frozen=True)
class Pool:
    """A game, table size, options and clock, with ratings of its own."""

    name: str
    terms: Terms
    leeway: Leeway = USUAL_LEEWAY
    uploads_only: bool = False


class Config(Section):
    name: str = Field(default="Card Arena", min_length=1, max_length=100)
    """Shown on the site."""
    default_pools: bool = True
    """Whether each installed game has a pool of its own name. If not, only those below exist."""
    server: Listening = Listening()
    access: Access = Access()
    limits: Limits = Limits()
    endpoints: Endpoints = Endpoints()
    ladder: LadderSettings = LadderSettings()
    ratings: Ratings = Ratings()
    pools: dict[PoolName, PoolSettings] = Field(default={}, max_length=100)
    house: House = House()  # after the pools, whose games may have bots of their own
    news: NewsSettings = NewsSettings()
    schedule: tuple[Recurring, ...] = Field(default=(), max_length=50)
    _game_ids: dict[str, str] | None = None

    @field_validator("schedule")
    @classmethod
    def _has_no_repeats(cls, entries: tuple[Recurring, ...]) -> tuple[Recurring, ...]:
        for key, times in Counter(entry.key for entry in entries).items():
            if times > 1:
                raise InputError(f"{quote(key)} is given twice; keep one")
        return entries

    @model_validator(mode="after")
    def _has_a_pool(self) -> Self:
        if not (self.default_pools or self.pools):
            raise InputError("default_pools is false, so there is no pool; add a [pools.NAME]")
        return self

    @classmethod
    def of_folder(cls, folder: Path, only_to_read: bool = False) -> "Config":
        """Those from elsewhere that it was last served with, or its own, or the defaults."""
        if origin := served_from(folder):
            return cls.of_file(folder / SERVED_FILE, origin.parent, only_to_read)
        path = folder / CONFIG_FILE
        return cls.of_file(path, folder, only_to_read) if path.exists() else cls()

    @classmethod
    def of_file(cls, path: Path, home: Path | None = None, only_to_read: bool = False) -> "Config":
        """The paths in it start at `home`, or else beside it."""
        home = home or path.parent
        origin = Origin(path.parent, home, only_to_read)
        config = read_settings(read_text(path, SIZE_LIMIT), source_name(path), cls, origin)
        sections = {n: part.seen_from(home) for n, part in config if isinstance(part, Section)}
        schedule = tuple(entry.seen_from(home) for entry in config.schedule)
        config._game_ids = origin.game_ids or None
        return config.model_copy(update={**sections, "schedule": schedule})

    @cached_property
    def all_pools(self) -> dict[str, Pool]:
        """Each installed game's pool of its own name, and those that the file adds or changes.

        Those of the organiser's own games come first, so that pages lead with them.
        """
        games = game_names() if self.default_pools else ()
        settings = {game: PoolSettings(game=game) for game in games} | self.pools
        pools = [Pool(name, p.terms(), p.leeway(), p.uploads_only) for name, p in settings.items()]
        pools.sort(key=lambda pool: not pool.terms.setup.game.edition)
        return {pool.name: pool for pool in pools}

    def keep_rules(self, data: Path) -> None:
        """Copy its pools' files of rules into a data folder."""
        games = (pool.terms.setup.game for pool in self.all_pools.values())
        keep_games(data, games, self._game_ids)

    def without_house_bots(self) -> Self:
        pools = {name: pool.model_copy(update={"house": None}) for name, pool in self.pools.items()}
        house = self.house.model_copy(update={"bots": ()})
        return self.model_copy(update={"house": house, "pools": pools})

    def house_bots(self, pool: str) -> tuple[str, ...] | None:
        """Those that are named for a pool. None stands for its game's usual ones."""
        own = self.pools[pool].house if pool in self.pools else None
        return self.house.bots if own is None else own

    def with_opened_games(self) -> "Config":
        """With a pool for each game that was named on this machine, if none has its name."""
        names = {pool.terms.setup.game.name for pool in self.all_pools.values()}
        added = {
            dashed(game.name.replace(":", "-"))[:_POOL_NAME_LIMIT]: PoolSettings(game=game.id)
            for game in OPENED.values()
            if game.name not in names
        }
        wider = Config.model_construct(None, **dict(self) | {"pools": added | self.pools})
        wider._game_ids = self._game_ids
        return wider

    def pool(self, name: str) -> Pool:
        """The pool of that name, in any letter case; or else the first that plays that game."""
        if pool := self.all_pools.get(dashed(name)):
            return pool
        for pool in self.all_pools.values():
            if dashed(name.partition("@")[0]) == dashed(pool.terms.setup.game.name):
                return pool
        why = f"game or pool {quote(name.partition('@')[0])} is not known"
        advice = "a game of your own needs a pool in arena.toml" if "@" in name else ""
        raise Refusal(Reason.NOT_FOUND, f"{why}; choose {listed(self.all_pools)}", advice)


def served_from(folder: Path) -> Path | None:
    """The file of settings that a data folder was last served with, unless that was its own."""
    note = folder / SERVED_FROM_FILE
    return Path(note.read_text("utf-8")) if note.is_file() else None
