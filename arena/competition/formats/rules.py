"""Which module has the rules of each format. `stages` is built on these."""

from collections.abc import Mapping
from typing import Protocol

from arena.competition.formats import elimination, gauntlet, race, round_robin, swiss
from arena.competition.formats.plan import Format
from arena.competition.formats.tournament import Fixture, Tournament


class FormatRules(Protocol):
    def next_fixtures(self, tournament: Tournament) -> list[Fixture]: ...

    def why_closed(self, tournament: Tournament) -> str | None:
        """Why a tournament under way takes no more entrants, if it doesn't."""


RULES: Mapping[Format, FormatRules] = {
    Format.ROUND_ROBIN: round_robin,
    Format.SWISS: swiss,
    Format.KNOCKOUT: elimination,
    Format.GAUNTLET: gauntlet,
    Format.DOUBLE_ELIMINATION: elimination,
    Format.RACE: race,
}
