"""One student's page. It needs no other file, and it holds nothing of any classmate."""

import json
import re
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from arena.marking.matches import BotOutput
from arena.marking.reports.marks import Estimate, Mark, cause, incidents
from arena.records.match_json import to_json
from arena.referee.results import IncidentKind, MatchRecord
from engine.cards import by_rank
from engine.records import steps
from engine.story import tell
from engine.text import ordinal

REPLAYS_OF_A_KIND = 2
MOVES_SHOWN = 400
CAUSES_SHOWN = 5
YOU = "Your bot"

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS = re.compile(r"[\d.]+ s\b")
_OUR_FRAMES = re.compile(r'^  File "(.*sandboxed.inside\.py|<string>)", line \d+ in .*\n', re.M)

Shares = Sequence[Sequence[float] | None]


@dataclass(frozen=True)
class Assignment:
    """What is the same on every page."""

    game: str
    deals: int
    opponents: Sequence[str]
    baselines: Mapping[str, Estimate]
    """The first is the one that gaps are measured to."""


@dataclass(frozen=True)
class OwnPlay:
    """One hand-in's matches and output, by round."""

    matches: Mapping[int, MatchRecord]
    outputs: Mapping[int, BotOutput]
    shares: Shares = ()
    baseline_shares: Shares = ()


def feedback_page(assignment: Assignment, mark: Mark, play: OwnPlay) -> str:
    found = incidents(play.matches)
    alike = defaultdict(list)  # two time-outs differ only in their seconds
    for _, _, incident in found:
        alike[_SECONDS.sub("", cause(incident))].append(cause(incident))
    causes = Counter({texts[0]: len(texts) for texts in alike.values()})
    tracebacks = dict.fromkeys(t for output in play.outputs.values() for t in output.tracebacks)
    # The log of a match that went wrong is the most useful.
    rounds = [round for round, _, _ in found] + list(play.outputs)
    logged = next((r for r in rounds if r in play.outputs and play.outputs[r].log.strip()), None)
    hand_in = mark.student.hand_in
    log = play.outputs[logged].log if logged else hand_in.build_log if hand_in else ""
    page = _template().render(
        assignment=assignment,
        mark=mark,
        hand_in=hand_in,
        causes=causes.most_common(CAUSES_SHOWN),
        tracebacks=list(tracebacks)[:CAUSES_SHOWN],
        log_round=logged,
        log=_OUR_FRAMES.sub("", log),
        replays=[_replay(play, *choice) for choice in _worth_seeing(play, assignment)],
    )
    return _CONTROLS.sub("\ufffd", page.replace("\r\n", "\n"))


def _worth_seeing(play: OwnPlay, assignment: Assignment) -> list[tuple[int, int, str]]:
    """Deals that went wrong, and those that differ most from the baseline's on the same cards."""
    wrong = {i.kind: (r, deal) for r, deal, i in reversed(incidents(play.matches))}
    wrong.pop(IncidentKind.ABSENT, None)  # it never played
    chosen = dict.fromkeys(sorted(wrong.values())[:REPLAYS_OF_A_KIND], "something went wrong")
    gaps = sorted(
        (ours - theirs, round, deal)
        for round, (own, base) in enumerate(zip(play.shares, play.baseline_shares, strict=True), 1)
        for deal, (ours, theirs) in enumerate(zip(own or (), base or (), strict=False))
    )
    baseline = next(iter(assignment.baselines))
    for gap, round, deal in (*gaps[:REPLAYS_OF_A_KIND], *gaps[-REPLAYS_OF_A_KIND:]):
        how = "better than" if gap > 0 else "worse than" if gap < 0 else "as well as"
        chosen.setdefault((round, deal), f"you did {how} {baseline}")
    return [(round, deal, why) for (round, deal), why in chosen.items()]


def _replay(play: OwnPlay, round: int, number: int, why: str) -> dict[str, Any]:
    match = play.matches[round]
    deal = match.deals[number]
    record, own = match.record(deal), deal.seats.index(0)
    names = [match.entrants[entrant].bot if entrant else YOU for entrant in deal.seats]
    story, state = tell(record, names), record.start()

    def step(made: int, said: str) -> dict[str, Any]:
        trouble = [cause(i) for i in deal.incidents if (i.seat, i.at_move) == (own, made)]
        over = state.to_move is None
        return {
            "said": said,
            "now": story.ending if over else state.table().situation(),
            "turn": state.to_move,
            "hands": [" ".join(by_rank(hand)) for hand in state.hands],
            "trouble": " ".join(trouble),
        }

    shown = [step(0, " ".join(["The cards are dealt.", *story.opening[len(names) :]]))]
    for made, _ in enumerate(steps(state, record.moves[:MOVES_SHOWN]), 1):
        shown.append(step(made, story.moves[made - 1]))
    if len(record.moves) > MOVES_SHOWN:
        shown[-1]["now"] = "The rest of this long deal is in the download."
    return {
        "title": f"Match {round}, deal {number + 1}: {why} ({ordinal(deal.places[own])} place)",
        "file": f"match-{round}.json",
        "download": b64encode(json.dumps(to_json(match)).encode()).decode(),
        "play": {"names": names, "own": own, "steps": shown},
    }


@cache
def _template() -> Template:
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return environment.get_template("feedback.html")
