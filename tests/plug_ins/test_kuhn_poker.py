"""A game that gives its own points is ranked by them everywhere."""

import json
from copy import deepcopy
from dataclasses import replace
from itertools import permutations
from random import Random

import pytest

from arena import lab
from arena.competition.formats.tournament import Fixture, Result
from arena.records.match_json import ClaimedMatch, to_json
from arena.records.packing import pack, unpack
from arena.records.verify import mismatches
from arena.sdk import Bot
from arena.storage.matches import collusion
from arena.web import site
from engine import Record, suite, tell
from tests.waiting import soon

EQUILIBRIUM, ALWAYS_BETS = "kuhn_poker.bots:Equilibrium", "kuhn_poker.bots:AlwaysBets"


@pytest.fixture
def match(kuhn):
    return lab.play([EQUILIBRIUM, ALWAYS_BETS], lab.terms("kuhn-poker", deals=2000), seed=1)


@pytest.mark.parametrize("holds", suite.PROPERTIES, ids=lambda holds: holds.__name__)
def test_it_passes_the_suite_with_its_showdown(kuhn, holds):
    for seed in range(60):
        holds(kuhn.setup(), Random(seed))


@pytest.mark.long
def test_between_equilibrium_players_the_first_seat_averages_minus_one_eighteenth(kuhn):
    from kuhn_poker.bots import BETS

    def worth(state):
        if state.to_move is None:
            return state.final_points()[0]
        view = state.view(state.to_move)
        chance = BETS[view.seat, view.table.facing_bet][kuhn.cost(view.hand[0], view)]
        bet, passed = state.copy(), state.copy()
        bet.play("bet"), passed.play("pass")
        return chance * worth(bet) + (1 - chance) * worth(passed)

    deals = [kuhn.setup().start(deck=deck) for deck in permutations(kuhn.pack({}))]
    assert sum(map(worth, deals)) / 6 == pytest.approx(-1 / 18)

    tallies = lab.simulate([EQUILIBRIUM] * 2, "kuhn-poker", 12_000, seed=1).bots.values()
    first_seat = sum(tally.by_seat[0].total for tally in tallies) / 12_000
    assert first_seat == pytest.approx(-1 / 18, abs=0.035)  # three standard errors


def test_equilibrium_wins_fewer_deals_but_outranks_a_bot_that_always_bets(match):
    assert sum(deal.places[deal.seats.index(0)] == 1 for deal in match.deals) < 900
    assert [entrant.place for entrant in match.entrants] == [1, 2]
    won = match.entrants[0].points
    assert won == -match.entrants[1].points == pytest.approx(2000 / 9, abs=190)
    scores = Result.of(Fixture(1, 1, ("a", "b"), 2000), match).scores
    assert scores["a"] == 1 - scores["b"] == pytest.approx(0.5 + won / 2000 / 4)


def test_a_duel_goes_by_chips(kuhn):
    found = lab.duel(EQUILIBRIUM, ALWAYS_BETS, "kuhn-poker", field=[ALWAYS_BETS], seed=1)
    assert found.verdict is lab.Verdict.STRONGER
    assert found.low < 1 / 9 < found.high


def test_points_are_kept_and_verified(match):
    assert [deal.points for deal in unpack(pack(match.deals))] == [d.points for d in match.deals]
    data = to_json(lab.play([EQUILIBRIUM, ALWAYS_BETS], "kuhn-poker", seed=2))
    assert mismatches(data) == []
    assert to_json(ClaimedMatch.read(data).record()) == data
    for points, complaint in ([9, -9], "its points are"), (None, "no points"), ([1], "do not fit"):
        forged = deepcopy(data)
        forged["deals"][0]["points"] = points
        assert complaint in mismatches(forged)[0]


def test_a_bot_that_leaves_is_last_however_much_the_other_has_lost(kuhn):
    class LeavesWhenAhead(Bot):
        def move(self, turn):
            return "bet" if turn.deal < 30 else 1 / 0

    class Folds(Bot):
        def move(self, turn):
            return "pass"

    match = lab.play([LeavesWhenAhead, Folds], lab.terms("kuhn-poker", deals=40), seed=1)
    assert match.entrants[1].points < -1
    assert [entrant.place for entrant in match.entrants] == [2, 1]
    assert all(deal.points[f.seat] < 0 for deal in match.deals for f in deal.forfeits)
    assert mismatches(to_json(match)) == []


def test_the_environment_rewards_chips(kuhn):
    from arena.lab.environment import CardEnv

    env = CardEnv("kuhn-poker", extra_moves=["bet"])
    env.reset(options={"deck": ["JS", "KS", "QS"]})
    for _ in range(2):
        env.step(env.encoding.action("bet"))
    assert env.rewards == {"seat_0": -2, "seat_1": 2}


def test_the_story_tells_the_showdown_and_the_points(kuhn):
    record = Record(kuhn.setup(), "0" * 64, ("bet", "bet"), ("JS", "KS", "QS"))
    assert tell(record).moves[-1].endswith("Seat 0 shows J♠. Seat 1 shows K♠.")
    assert tell(record).ending.endswith("Points: Seat 0 -2, Seat 1 2.")
    assert "shows" not in tell(replace(record, moves=("bet", "pass"))).moves[-1]


def test_the_collusion_report_and_the_match_page_take_points_below_zero(kuhn):
    seats = [("a", 5.0), ("b", -5.0)]
    tables = [[collusion._Seat(1, 12, bot, won, 0, True, 1, 0, 0) for bot, won in seats]] * 30
    assert collusion._pairs(tables) == []
    assert [site._half_points(won) for won in (-0.5, -1.5, -2, 2.5)] == ["-½", "-1½", "-2", "2½"]


def test_a_review_counts_chips(kuhn):
    class Folds(Bot):
        def move(self, turn):
            return "pass"

    match = lab.play([Folds, ALWAYS_BETS], "kuhn-poker", seed=1)
    worst = lab.review(match, "Folds", samples=50).mistakes[0]
    # To fold the King loses one chip, and to call with it wins two.
    assert (worst.position.view.hand, worst.better, worst.cost) == (("KS",), "bet", 3)


async def test_a_bot_is_told_the_chips_of_each_deal_over_the_wire(kuhn, rig):
    told = []

    class Bets(Bot):
        async def move(self, turn):
            return "bet"

        async def on_deal_end(self, result):
            told.append(result.points)

    player = await rig.bot("ann", Bets, "kuhn-poker")
    match = await rig.table(player, None, game="kuhn-poker").result()
    await soon(lambda: len(told) == 2)
    assert (
        told == [deal.points for deal in match.deals] == [d.points for d in rig.matches()[0].deals]
    )
    assert sorted(told[0]) == [-2, 2]


@pytest.mark.slow
def test_a_tournament_goes_by_chips(kuhn, shell):
    entrants = (
        f'[{{bot = "careful", run = "{EQUILIBRIUM}"}}, {{bot = "bold", run = "{ALWAYS_BETS}"}}]'
    )
    plan = 'name = "Poker"\npool = "kuhn-poker"\nformat = "round-robin"\nrated = true\n'
    shell.write("cup.toml", f"{plan}deals = 60\nentrants = {entrants}\n")
    standings = shell.json("tournament", "run", "cup.toml", "--data", "data")["standings"]
    match = json.loads(shell.run("export", "--data", "data").stdout)
    assert mismatches(match) == []
    chips = {entrant["bot"]: entrant["points"] for entrant in match["entrants"]}
    assert sum(chips.values()) == 0
    for row in standings:
        assert row["score"] == pytest.approx(0.5 + chips[row["bot"]] / 60 / 4)
