import random

import pytest

from arena.competition.ratings.ledger import Ledger
from arena.competition.ratings.rater import Rater, Rating
from benchmarks import ratings, ratings_deals
from benchmarks.ratings import FIELD, GRADINGS, PARTS, Plan, kendall, place_newcomer, report
from benchmarks.ratings_deals import Dealer, play
from benchmarks.ratings_season import Season
from benchmarks.strength import match_info, turns
from engine import find_game
from sample_bots.low import Low

pytestmark = pytest.mark.long

TINY = Plan(seasons=2, short=20, long=40, settling=100, give_up=10)


@pytest.mark.parametrize("game", GRADINGS)
def test_a_bot_with_no_random_moves_is_the_sample_bot_low(game):
    setup = find_game(game).setup(4)
    for seed in range(10):
        state = setup.start(f"{random.Random(seed).getrandbits(256):064x}")
        for turn in turns(match_info(setup), state):
            state.play(Low().move(turn))
        assert play(setup, [0] * 4, random.Random(seed)).events(None) == state.events(None)


@pytest.mark.parametrize("game", GRADINGS)
def test_random_moves_weaken_a_bot(game):
    matches = [Dealer(game, 1).match(str(number), [0, 0, 0, 1000]) for number in range(20)]
    *careful, careless = map(sum, zip(*matches, strict=True))
    assert careless < min(careful)


def test_a_cache_gives_the_same_match_without_playing_it(tmp_path, monkeypatch):
    match = "final", [0, 100, 200, 300]
    played = Dealer("handmaiden", 1).match(*match)
    assert Dealer("handmaiden", 1, tmp_path).match(*match) == played
    with next(tmp_path.iterdir()).open("a") as file:
        file.write('{"cut sho')
    monkeypatch.delattr(ratings_deals, "play")
    assert Dealer("handmaiden", 1, tmp_path).match(*match) == played


@pytest.mark.parametrize(("scores", "tau"), [([3, 2, 1], 1), ([1, 2, 3], -1), ([3, 1, 2], 1 / 3)])
def test_tau_is_agreeing_pairs_less_disagreeing_ones(scores, tau):
    assert kendall(scores) == pytest.approx(tau)


@pytest.mark.parametrize(("mu", "placed"), [(1000.0, True), (-1000.0, False)])
def test_a_newcomer_is_placed_only_by_staying_near_its_true_rank(mu, placed):
    field = {bot: Rating(25 - bot / 10, 0.1, 1000, 0.0) for bot in range(FIELD)}
    ledger = Ledger(Rater(), {**field, FIELD: Rating(mu, 0.1, 0, 0.0)})
    season = Season(ledger, Dealer("farmer-henry", 1), [500] * FIELD + [0], "best")
    tables = iter([(0, 1, 2, FIELD), (0, 1, 2, 3)] * 30)
    assert place_newcomer(season, tables, Plan(give_up=50)) == placed
    assert len(season.log) == (2 * ratings.STAY - 1 if placed else 50)


@pytest.mark.parametrize(
    ("part", "figure"),
    [("twelve", "480 deals: tau of the ratings"), ("newcomer", "ladder: the pool's matches")],
)
def test_a_tiny_run_prints_the_same_figures_for_the_same_seed(part, figure, capsys):
    dealer, printed = Dealer("farmer-henry", 1), []
    for _ in range(2):
        report(PARTS[part](Rater(), dealer, TINY))
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
    assert figure in printed[0]
