"""One `[[schedule]]` of arena.toml: what recurs, and when."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, field_validator, model_validator

from arena.competition.names import check_name
from arena.files.toml import TomlTable
from engine import InputError
from engine.text import quote

_Stem = Annotated[
    str, Field(max_length=20), AfterValidator(lambda name: check_name(name, "snapshot name"))
]


@cache
def _zones() -> dict[str, str]:
    return {zone.casefold(): zone for zone in available_timezones()}


class Recurring(TomlTable):
    cron: str = Field(max_length=200)
    zone: str
    snapshot: _Stem | None = None
    """How each snapshot's name begins."""
    pool: str | None = None
    tournament: Path | None = None

    @property
    def key(self) -> str:
        """An entry that differs in this is a new one. Moving the folder does not change it."""
        what = self.tournament.name if self.tournament else f"{self.snapshot} of {self.pool}"
        return f"{what} at {self.cron} in {self.zone}"

    def times_after(self, moment: float) -> Iterator[float]:
        """In seconds since 1970, each later than the last."""
        for local in CronSim(self.cron, datetime.fromtimestamp(moment, ZoneInfo(self.zone))):
            # In an hour that is repeated, cronsim gives the first reading, which may be past.
            if local.timestamp() > moment:
                yield (moment := local.timestamp())

    def stamp(self, moment: float) -> str:
        """What sets one run's name apart: its day, and its time if a day can have several."""
        is_daily = all(field.isdecimal() for field in self.cron.split()[:2])
        local = datetime.fromtimestamp(moment, ZoneInfo(self.zone))
        return f"{local:%Y-%m-%d}" if is_daily else f"{local:%Y-%m-%d %H:%M}"

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, text: str) -> str:
        try:
            if len(fields := text.lower().split()) != 5:  # a sixth turns off the care for DST
                raise CronSimError("wrong number of fields")
            next(CronSim(text, datetime.now()))
        except (CronSimError, StopIteration) as error:
            raise InputError(
                f"{quote(text)} is not a cron time ({str(error).lower() or 'it never comes'}); give"
                ' the minute, hour, day, month and weekday, such as "0 18 * * fri"'
            ) from None
        return " ".join(fields)

    @field_validator("zone")
    @classmethod
    def _is_a_zone(cls, text: str) -> str:
        if zone := _zones().get(text.casefold().replace(" ", "_")):
            return zone
        raise InputError(f"{quote(text)} is not a time zone, such as Europe/London or UTC")

    @field_validator("tournament", mode="before")
    @classmethod
    def _with_slashes(cls, path: object) -> object:
        return path.strip().replace("\\", "/") if isinstance(path, str) else path

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if not bool(self.snapshot) == bool(self.pool) != bool(self.tournament):
            raise InputError('give either snapshot = "NAME" and its pool, or tournament = "FILE"')
        return self
