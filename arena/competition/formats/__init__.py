"""Tournament formats, as pure functions of what has been stored. Start at `progress`.
No I/O; imports only `arena.referee` and `engine`."""

from arena.competition.formats.places import Standing
from arena.competition.formats.plan import ENTRANT_LIMIT, Competitor, Format, Plan, Seeding, Stage
from arena.competition.formats.previews import Preview, preview
from arena.competition.formats.progress import draw_fixtures, is_over, replay, withdraw
from arena.competition.formats.tournament import (
    Fixture,
    Order,
    Outcome,
    Result,
    Tournament,
    TournamentState,
)
from arena.competition.formats.views import Placings, TournamentView, standings, view_of

__all__ = [
    "ENTRANT_LIMIT",
    "Competitor",
    "Fixture",
    "Format",
    "Order",
    "Outcome",
    "Placings",
    "Plan",
    "Preview",
    "Result",
    "Seeding",
    "Stage",
    "Standing",
    "Tournament",
    "TournamentState",
    "TournamentView",
    "draw_fixtures",
    "is_over",
    "preview",
    "replay",
    "standings",
    "view_of",
    "withdraw",
]
