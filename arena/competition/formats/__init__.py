"""Tournament formats, as pure functions of what has been stored. Start at `progress`.
No I/O; imports only `arena.referee` and `engine`."""

from arena.competition.formats.brackets.wiring import Side
from arena.competition.formats.leagues.race import RaceRunner, RaceState
from arena.competition.formats.places import Standing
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
from arena.competition.formats.progress import (
    add_result,
    admit,
    check_replay,
    draw_fixtures,
    is_over,
    next_fixtures,
    replay,
    resting_on,
    withdraw,
)
from arena.competition.formats.showing.bracket import (
    BracketRound,
    BracketTable,
    bracket,
)
from arena.competition.formats.showing.crosstable import CrossCell, Crosstable, crosstable
from arena.competition.formats.showing.odds import chance_of_best
from arena.competition.formats.showing.preview import Preview, RoundPreview, StagePreview, preview
from arena.competition.formats.showing.views import (
    GroupView,
    StageState,
    StageView,
    group_name,
    race_of,
    stage_views,
    standings,
)
from arena.competition.formats.states import Order, TournamentState
from arena.competition.formats.tournament import Fixture, Outcome, Result, Tournament

__all__ = [
    "ENTRANT_LIMIT",
    "GROUP_LIMIT",
    "MATCH_LIMIT",
    "STAGE_LIMIT",
    "BracketRound",
    "BracketTable",
    "Competitor",
    "CrossCell",
    "Crosstable",
    "Fixture",
    "Format",
    "GroupView",
    "Order",
    "Outcome",
    "Plan",
    "Preview",
    "RaceRunner",
    "RaceState",
    "Result",
    "RoundPreview",
    "Seeding",
    "Side",
    "Stage",
    "StagePreview",
    "StageState",
    "StageView",
    "Standing",
    "Tournament",
    "TournamentState",
    "add_result",
    "admit",
    "bracket",
    "chance_of_best",
    "check_replay",
    "crosstable",
    "draw_fixtures",
    "group_name",
    "is_over",
    "next_fixtures",
    "preview",
    "race_of",
    "replay",
    "resting_on",
    "stage_views",
    "standings",
    "withdraw",
]
