"""Tournament formats, as pure functions of what has been stored. Start at `progress`.
No I/O; imports only `arena.referee` and `engine`."""

from arena.competition.formats.bracket import BracketRound, BracketSeat, BracketTable, bracket
from arena.competition.formats.plan import ENTRANT_LIMIT, MATCH_LIMIT, Competitor, Format, Plan
from arena.competition.formats.preview import Preview, RoundPreview, preview
from arena.competition.formats.progress import (
    admit,
    is_over,
    next_fixtures,
    replay,
    resting_on,
    withdraw,
)
from arena.competition.formats.standings import Standing, standings
from arena.competition.formats.tournament import Fixture, Outcome, Result, Tournament

__all__ = [
    "ENTRANT_LIMIT",
    "MATCH_LIMIT",
    "BracketRound",
    "BracketSeat",
    "BracketTable",
    "Competitor",
    "Fixture",
    "Format",
    "Outcome",
    "Plan",
    "Preview",
    "Result",
    "RoundPreview",
    "Standing",
    "Tournament",
    "admit",
    "bracket",
    "is_over",
    "next_fixtures",
    "preview",
    "replay",
    "resting_on",
    "standings",
    "withdraw",
]
