"""Which module has the rules of each format. `stages` is built on these."""

from collections.abc import Mapping
from typing import Protocol

from arena.competition.formats.brackets import double_elimination, knockout
from arena.competition.formats.leagues import gauntlet, race, round_robin, swiss
from arena.competition.formats.plan import Format
from arena.competition.formats.tournament import Fixture, Tournament


class FormatRules(Protocol):
    def next_fixtures(self, tournament: Tournament) -> list[Fixture]: ...

    def why_closed(self, tournament: Tournament) -> str | None:
        """Why a tournament under way takes no more entrants, if it doesn't."""


RULES: Mapping[Format, FormatRules] = {
    Format.ROUND_ROBIN: round_robin,
    Format.SWISS: swiss,
    Format.KNOCKOUT: knockout,
    Format.GAUNTLET: gauntlet,
    Format.DOUBLE_ELIMINATION: double_elimination,
    Format.RACE: race,
}


def resting_on(tournament: Tournament, disputed: Fixture) -> list[Fixture]:
    if tournament.plan.format is Format.KNOCKOUT:
        return knockout.resting_on(tournament, disputed)
    if tournament.plan.format is Format.DOUBLE_ELIMINATION:
        return double_elimination.resting_on(tournament, disputed)
    return []
