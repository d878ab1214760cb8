"""A review names real mistakes, from what the seat could know."""

import json
from dataclasses import replace
from random import Random

import httpx
import pytest
from typer.testing import CliRunner

from arena import lab
from arena.cli.main import app
from arena.lab.entries import LocalBot
from arena.lab.review.playouts import judge
from arena.lab.review.positions import positions
from arena.records.match_json import to_json
from arena.referee.results import Forfeit
from arena.sdk import Bot
from arena.web.local import records_app
from arena.web.replay.pages import MoveMark
from engine import InputError, find_game, suite
from tests.web import plug_in

SHORT = lab.terms("farmer-henry", deals=2)


@pytest.fixture(scope="module")
def match():
    return lab.play(["high", "low", "low", "low"], SHORT, seed=1)


@pytest.fixture(scope="module")
def found(match):
    return lab.review(match, "HIGH", samples=50)


def test_mistakes_are_the_bots_own_moves_costliest_first(match, found):
    assert len(found.mistakes) > 2
    assert [m.cost for m in found.mistakes] == sorted(
        (m.cost for m in found.mistakes), reverse=True
    )
    for mistake in found.mistakes:
        at = mistake.position
        deal = match.deals[at.deal]
        assert (deal.moves[at.at_move], deal.seats[at.view.seat]) == (at.played, 0)
        assert mistake.better in set(at.legal) - {at.played}
        assert 0 < mistake.cost_low <= mistake.cost <= mistake.cost_high


def test_habits_add_up_and_tell_a_bot_that_wastes_strong_cards_to_play_cheaper(found):
    assert sum(habit.turns for habit in found.habits) == found.turns
    assert sum(habit.mistakes for habit in found.habits) == len(found.mistakes)
    assert found.habits[0].remedy == "a cheaper card"


def test_several_cores_give_the_same_review(match, found):
    assert lab.review(match, "high", samples=50, jobs=2) == found


@pytest.mark.parametrize("game", ["handmaiden", "farmer-henry"])
def test_two_deals_that_look_alike_to_a_seat_are_judged_alike(match, game):
    """So bad luck in the hidden cards cannot be called a mistake."""
    setup, judged = find_game(game).setup(), 0
    for seed in range(6):
        *twins, seat = suite.secret_twins(setup, Random(seed))
        verdicts = []
        for record in twins:
            deal = replace(match.deals[0], seats=(0, 1, 2, 3), moves=record.moves)
            one = replace(match, terms=replace(SHORT, setup=setup), deals=(deal,))
            object.__setattr__(one, "record", lambda deal, record=record: record)
            verdicts.append([(at, judge(at, 50, "")) for at in list(positions(one, seat))[-1:]])
        assert verdicts[0] == verdicts[1]
        judged += len(verdicts[0])
    assert judged


def test_a_named_bot_plays_on_in_the_reviewed_seat_with_the_whole_history(match):
    turns = []

    class Noting(Bot):
        def move(self, turn):
            turns.append(turn)
            return max(turn.playable, key=turn.cost, default=turn.legal[0])

    at = next(positions(match, 0))
    assert judge(at, 50, "", LocalBot("noting", Noting)) != judge(at, 50, "")
    assert {turn.seat for turn in turns} == {at.view.seat}
    for turn in turns[:: len(turns) // 50]:
        assert turn.history[: len(at.history)] == at.history
        assert next(turn.samples()).view(turn.seat) == turn.view  # the history fits its hand


def test_a_bot_that_fails_in_a_playout_stops_the_review(match):
    class Broken(Bot):
        def move(self, turn):
            raise KeyError("oops")

    with pytest.raises(InputError, match=r"(?s)failed in a playout.*oops"):
        lab.review(match, "high", playouts=Broken)


def test_the_stand_ins_moves_are_not_the_bots(match):
    deals = [replace(d, forfeits=(Forfeit(d.seats.index(0), 10),)) for d in match.deals]
    assert 0 < max(at.at_move for at in positions(replace(match, deals=deals), 0)) < 10


def test_a_game_that_cannot_guess_cards_is_refused(match):
    at = next(positions(match, 0))
    with pytest.raises(InputError, match=r"needs Game\.samples"):
        judge(replace(at, setup=plug_in.GAME.setup()), 50, "")


@pytest.fixture
def run(match, tmp_path):
    other = lab.play(["low", "high", "low", "low"], replace(SHORT, deals=1), seed=2)
    (file := tmp_path / "m.jsonl").write_text(
        "".join(json.dumps(to_json(m)) + "\n" for m in (match, other))
    )
    words = ["review", str(file), "--as", "high", "--samples", "50", "--jobs", "1"]
    return lambda *more: CliRunner().invoke(app, [*words, *more], catch_exceptions=False).stdout


def test_the_command_prints_the_contracts_json(run, match, found):
    first = json.loads(run("--match", match.id, "--json"))["moves"][0]
    worst = found.mistakes[0]
    assert [
        first[key]
        for key in ("deal", "at_move", "played", "better", "cost", "cost_low", "cost_high")
    ] == [
        *(worst.position.deal, worst.position.at_move, worst.position.played, worst.better),
        *(worst.cost, worst.cost_low, worst.cost_high),
    ]


def test_the_command_sums_up_several_matches_and_says_how_playouts_play(run):
    printed = run("--matches", "5", "--top", "1")
    for part in "high in 2 matches", "Habits over 3 deals", "more; --top", "cheapest card":
        assert part in printed


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--as", "nobody"], "did not play"),
        (["--samples", "0"], "samples: 0"),
        (["--match", "abc"], "no match"),
        (["--match", "abc", "--matches", "2"], "not both"),
        (["--jobs", "0"], "jobs: 0"),
    ],
)
def test_bad_input_names_its_cause(run, words, cause):
    with pytest.raises(InputError, match=cause):
        run(*words)


async def test_the_viewer_marks_the_position_before_the_move(match):
    viewer = records_app([to_json(match)], [MoveMark(match.id, 1, 4, 0, "<b>2C</b> is better")])
    client = httpx.AsyncClient(transport=httpx.ASGITransport(viewer), base_url="http://localhost")
    assert "Deal 2, move 5</a>: &lt;b&gt;2C" in (await client.get("/records/1")).text
    for file, marked in ("2/all", [4]), ("2/0", [4]), ("2/1", []), ("1/all", []):
        steps = (await client.get(f"/records/1/deals/{file}.json")).json()["steps"]
        assert [made for made, step in enumerate(steps) if "mark" in step] == marked
