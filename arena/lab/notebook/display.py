"""How IPython shows a match: as its replay or, in a terminal, as its result."""

import sys
from typing import Any

from arena.referee.results import MatchRecord
from engine.text import counted, ordinal


def show_matches_inline() -> None:
    """Does nothing outside IPython."""
    ipython = sys.modules.get("IPython")
    if shell := ipython and ipython.get_ipython():
        formatters = shell.display_formatter.formatters
        formatters["text/html"].for_type(MatchRecord, _html)
        formatters["text/plain"].for_type(MatchRecord, _text)


def _html(match: MatchRecord) -> str:
    from arena.web.replay.embedded import embedded_replay  # slow to import

    return embedded_replay(match)


def _text(match: MatchRecord, printer: Any, cycle: bool) -> None:
    result = ", ".join(
        f"{ordinal(entrant.place)} {entrant.bot} ({entrant.points:g})"
        for entrant in sorted(match.entrants, key=lambda entrant: entrant.place or 0)
        if entrant.place
    )
    played = f"{match.terms.setup.game.title}, {counted(len(match.deals), 'deal')}"
    printer.text(f"<{played}: {result or 'void'}>")
