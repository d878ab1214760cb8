"""The tournament file, and the roster that it may name."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from arena.competition.formats.plan import (
    ENTRANT_LIMIT,
    GROUP_LIMIT,
    MATCH_LIMIT,
    STAGE_LIMIT,
    Competitor,
    Format,
    Plan,
    Seeding,
    Stage,
)
from arena.competition.names import name_key
from arena.files.sheets import read_sheet, read_sheet_text
from arena.files.text import read_text, source_name
from arena.files.toml import SIZE_LIMIT, TomlTable, check_settings, plain_key, read_settings
from arena.referee.terms import Terms
from arena.settings.game_files import Origin, game_setting
from engine.errors import InputError
from engine.options import Choice, Text
from engine.registry import find_game
from engine.text import quote

ROSTER_SIZE_LIMIT = 5_000_000
OPPONENT_LIMIT = 20

_FORMATS_OF_KEY = {
    "rounds": (Format.SWISS, Format.ROUND_ROBIN, Format.GAUNTLET),
    "opponents": (Format.GAUNTLET,),
    "max_matches": (Format.ROUND_ROBIN,),
    "max_deals": (Format.RACE,),
}


def _one_line(text: str) -> str:
    text = text.replace("\xa0", " ")
    # Joiners shape emoji, and the letters of Persian and the Indic scripts.
    if not text.replace("\u200c", "").replace("\u200d", "").isprintable():
        raise InputError(f"{quote(text)} holds a line break or an unseen character; remove it")
    return text


def _as_text(value: object) -> object:
    return str(value) if type(value) is int else value


Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_one_line)]
_Line = Annotated[str, Field(min_length=1, max_length=2_000), AfterValidator(_one_line)]


class Entry(TomlTable):
    """A bot: one that is started locally from `run`, or else one submitted to the arena."""

    bot: Name
    run: _Line | None = None
    owner: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, value: object) -> object:
        return {"bot": value} if isinstance(value, str) else value


class _PlaySettings(TomlTable):
    """The keys that a tournament and a stage both have."""

    name: Name
    format: Format
    seeding: Seeding | None = None
    seats: int | None = Field(None, ge=2, le=100)
    rounds: int | None = Field(None, ge=1, le=100)
    deals: int | None = Field(None, ge=1, le=1_000)
    move_time: float | None = Field(None, gt=0, le=3_600)
    bank: float | None = Field(None, ge=0, le=86_400)
    max_matches: int | None = Field(None, ge=1, le=MATCH_LIMIT)
    max_deals: int | None = Field(None, ge=1, le=MATCH_LIMIT * 1_000)
    opponents: tuple[Entry, ...] = Field((), max_length=OPPONENT_LIMIT)

    def _plan(
        self, terms: Terms, seed: str, seeding: Seeding, opponents: Sequence[Competitor]
    ) -> Plan:
        own = {name_key(entry.bot) for entry in self.opponents}
        return Plan(
            self.format,
            seats=terms.setup.players,
            table_sizes=tuple(terms.setup.game.seats),
            deals=terms.deals,
            seed=seed,
            rounds=self.rounds,
            max_matches=self.max_matches,
            opponents=tuple(one for one in opponents if name_key(one.bot) in own),
            max_deals=self.max_deals,
            seeding=self.seeding or seeding,
        )

    def _check_keys(self) -> None:
        for key, formats in _FORMATS_OF_KEY.items():
            if getattr(self, key) and self.format is Format.STAGES:
                raise InputError(f"{key} belongs to a stage; move it under its [[stages]]")
            if getattr(self, key) and self.format not in formats:
                raise InputError(f"{key} has no meaning in a {self.format}; remove it")
        if self.format is Format.GAUNTLET and not self.opponents:
            raise InputError('a gauntlet needs opponents, such as opponents = ["low", "counter"]')


class StageSettings(_PlaySettings):
    """One `[[stages]]`. None leaves a term to the tournament."""

    options: dict[str, bool | int | str] = Field(default={})
    groups: int = Field(1, ge=1, le=GROUP_LIMIT)
    advance: int | None = Field(None, ge=1, le=ENTRANT_LIMIT)
    """How many go on from each group. Every stage but the last needs it."""

    @model_validator(mode="after")
    def _hang_together(self) -> Self:
        if self.format is Format.STAGES:
            raise InputError("a stage cannot have stages; give it one format")
        self._check_keys()
        _refuse_repeats(self.opponents)
        return self


class Qualify(TomlTable):
    """Entrants taken from the pool's leaderboard at the start, besides those that are listed."""

    ladder: int = Field(ge=1, le=ENTRANT_LIMIT)
    per_owner: int | None = Field(None, ge=1, le=ENTRANT_LIMIT)
    """An owner's further bots are passed over."""
    house: bool = True
    """Whether house bots can qualify."""


class TournamentSettings(_PlaySettings):
    """What an organiser asks for. None leaves a setting to the pool or the format.

    With `stages`, leave `format` out: it becomes `Format.STAGES`. To store or send one, use
    `model_dump(mode="json")`; `check_settings` reads that back.
    """

    game: Annotated[Name, AfterValidator(game_setting)] | None = None
    pool: Name | None = None
    options: dict[str, bool | int | str] = Field(default={})
    rated: bool = False
    private: bool = False
    sign_up: bool = False
    uploads_only: bool = False
    """Whether it refuses bots that their authors host."""
    starts_at: datetime | None = None
    """Always has a zone: one given without is in the zone of the machine that reads it."""
    absent_wait: float = Field(60, ge=0, le=604_800)
    seed: Annotated[Name, BeforeValidator(_as_text)] | None = None
    """Fixes the draw, never the cards."""
    roster: _Line | None = None
    """None once the roster's rows have joined `entrants`."""
    entrants: tuple[Entry, ...] = Field((), max_length=ENTRANT_LIMIT)
    qualify: Qualify | None = None
    stages: tuple[StageSettings, ...] = Field((), max_length=STAGE_LIMIT)

    @property
    def all_opponents(self) -> tuple[Entry, ...]:
        """Its own or its stages', each once."""
        every = [*self.opponents, *(entry for stage in self.stages for entry in stage.opponents)]
        return tuple(dict.fromkeys(every))

    @property
    def entries(self) -> tuple[Entry, ...]:
        """Every bot that it names."""
        return (*self.entrants, *self.all_opponents)

    @property
    def field_is_open(self) -> bool:
        """Whether entrants may be added before the start, by sign-up or from the ladder."""
        return self.sign_up or self.qualify is not None

    def plan(
        self, terms: Sequence[Terms], seed: str, opponents: Sequence[Competitor] | None = None
    ) -> Plan:
        """`terms` is its own, and then each stage's. `opponents` are as an arena knows them."""
        if opponents is None:
            opponents = [Competitor(entry.bot, entry.owner) for entry in self.all_opponents]
        seeding = self.seeding or (Seeding.RATING if self.qualify else Seeding.LOT)
        if not self.stages:
            return self._plan(terms[0], seed, seeding, opponents)
        stages: list[Stage] = []
        for stage, own in zip(self.stages, terms[1:], strict=True):
            plan = stage._plan(own, seed, Seeding.PREVIOUS if stages else seeding, opponents)
            stages.append(Stage(stage.name, plan, stage.groups, stage.advance or 0))
        first = stages[0].plan
        return replace(
            first, format=Format.STAGES, stages=tuple(stages), opponents=tuple(opponents)
        )

    def without_runs(self) -> Self:
        """The settings that a server may be sent: it never starts a bot."""

        def bare(entries: Sequence[Entry]) -> tuple[Entry, ...]:
            return tuple(entry.model_copy(update={"run": None}) for entry in entries)

        stages = (s.model_copy(update={"opponents": bare(s.opponents)}) for s in self.stages)
        bots = {"entrants": bare(self.entrants), "opponents": bare(self.opponents)}
        return self.model_copy(update={**bots, "stages": tuple(stages)})

    @model_validator(mode="before")
    @classmethod
    def _format_of_stages(cls, table: object) -> object:
        if isinstance(table, dict) and table.get("stages"):
            if table.get("format") not in (None, Format.STAGES):
                raise InputError("it has both a format and stages; give each stage its own format")
            return table | {"format": Format.STAGES}
        return table

    @field_validator("options", mode="before")
    @classmethod
    def _spell_options(cls, options: object, info: ValidationInfo) -> object:
        return _spelled(options, info.data.get("game"))

    @field_validator("stages", mode="before")
    @classmethod
    def _spell_stages(cls, stages: object, info: ValidationInfo) -> object:
        if not isinstance(stages, list):
            return stages
        return [
            stage | {"options": _spelled(stage["options"], info.data.get("game"))}
            if isinstance(stage, dict) and "options" in stage
            else stage
            for stage in stages
        ]

    @field_validator("starts_at", mode="before")
    @classmethod
    def _place_in_time(cls, value: object) -> datetime | None:
        if value is None:
            return None
        try:
            moment = datetime.fromisoformat(str(value).strip())
            # A bare date would otherwise mean midnight, which is seldom what was meant.
            if ":" in str(value):
                return moment if moment.tzinfo else moment.astimezone()
        except (ValueError, OverflowError, OSError):
            pass
        raise InputError(
            f"{quote(str(value))} is not a date and time, such as 2030-05-17T09:00:00+02:00"
        )

    @model_validator(mode="after")
    def _hang_together(self) -> Self:
        if self.game is not None:
            find_game(self.game).setup(self.seats, self.options)
        elif self.pool is None:
            raise InputError("game is missing; name a game or a pool")
        self._check_keys()
        if self.format is Format.STAGES and not self.stages:
            raise InputError("stages are missing; add a [[stages]] for each")
        if Seeding.PREVIOUS in (self.seeding, *(stage.seeding for stage in self.stages[:1])):
            raise InputError(
                'seeding "previous" needs a stage before; choose lot, rating or listed'
            )
        _check_stages(self.stages)
        _refuse_repeats(self.entries)
        return self


def _check_stages(stages: Sequence[StageSettings]) -> None:
    names = [name_key(stage.name) for stage in stages]
    for number, stage in enumerate(stages, 1):
        where = f"stage {quote(stage.name)}"
        if names.count(name_key(stage.name)) > 1:
            raise InputError(f"{where} is given twice; give each stage its own name")
        if number < len(stages) and not stage.advance:
            raise InputError(f"{where}: advance is missing; say how many go on from each group")
        if number == len(stages) and stage.advance:
            raise InputError(f"{where} is the last, so nobody can go on; remove its advance")


def _spelled(options: object, game: str | None) -> object:
    if not isinstance(options, dict):
        return options
    declared = {plain_key(o.name): o for o in find_game(game).options} if game else {}
    spelled = {}
    for key, value in options.items():
        option = declared.get(plain_key(key))
        if isinstance(value, bool | float) and isinstance(option, Choice | Text):
            value = str(value).lower()
        if not isinstance(value, int | str):
            raise InputError(f"{quote(key)} is neither a whole number nor text")
        if isinstance(option, Choice) and isinstance(value, str):
            value = {plain_key(v): v for v in option.values}.get(plain_key(value), value)
        spelled[option.name if option else key] = value
    if len(spelled) < len(options):
        raise InputError("an option is given twice; keep one")
    return spelled


def read_tournament(path: Path) -> TournamentSettings:
    """A tournament file, with the rows of its roster added to its entrants.

    The roster's path counts from the file's folder, and so should any path in a `run`.
    """
    source = source_name(path)
    settings = read_settings(
        read_text(path, SIZE_LIMIT), source, TournamentSettings, Origin(path.parent, path.parent)
    )
    if settings.roster is None:
        return _with_entrants(settings, (), source)
    roster = path.parent / settings.roster.replace("\\", "/")
    entries = read_roster(read_sheet_text(roster, ROSTER_SIZE_LIMIT), source_name(roster))
    return _with_entrants(settings, entries, source)


def read_uploaded_tournament(text: str, source: str, roster: str = "") -> TournamentSettings:
    """A tournament file and its roster that came as text. Opens no file and refuses any `run`."""
    settings = read_settings(text, source, TournamentSettings)
    if settings.roster is not None and not roster:
        raise InputError(f"{source}: send the roster {quote(settings.roster)} along with it")
    entries = read_roster(roster, settings.roster or "roster") if roster else ()
    settings = _with_entrants(settings, entries, source)
    for entry in settings.entries:
        if entry.run is not None:
            raise InputError(
                f"{source}: {quote(entry.bot)} has a run, and the arena starts no bots;"
                " submit the bot and remove its run, or use arena tournament run"
            )
    return settings


def read_roster(text: str, source: str) -> tuple[Entry, ...]:
    """A sheet with the column bot and, if wanted, run and owner."""
    rows = read_sheet(text, source, ("bot",), ("run", "owner"))
    if len(rows) > ENTRANT_LIMIT:
        raise InputError(f"{source}: {len(rows):,} entrants; the limit is {ENTRANT_LIMIT:,}")
    entries = []
    lines: dict[str, int] = {}
    for line, cells in rows.items():
        entry = check_settings(cells, where := f"{source}, line {line}", Entry)
        if (first := lines.setdefault(name_key(entry.bot), line)) != line:
            raise InputError(f"{where}: {quote(entry.bot)} is already on line {first}; keep one")
        entries.append(entry)
    return tuple(entries)


def _with_entrants(
    settings: TournamentSettings, more: Sequence[Entry], source: str
) -> TournamentSettings:
    entrants = [entry.model_dump() for entry in (*settings.entrants, *more)]
    least = settings.format.least_entrants
    if len(entrants) < least and not settings.field_is_open:
        raise InputError(
            f"{source}: too few entrants; a {settings.format.noun} needs {least}."
            " Add [[entrants]] or a roster, or set sign_up = true"
        )
    whole = settings.model_dump() | {"entrants": entrants, "roster": None}
    return check_settings(whole, source, TournamentSettings)


def _refuse_repeats(entries: Sequence[Entry]) -> None:
    seen = set()
    for entry in entries:
        if name_key(entry.bot) in seen:
            raise InputError(f"{quote(entry.bot)} is listed twice; give each bot its own name")
        seen.add(name_key(entry.bot))
