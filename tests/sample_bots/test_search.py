"""The `search` sample. Its clock is a count of playouts here, so the machine's speed is no part."""

import random
from collections import deque
from dataclasses import replace
from statistics import fmean

import pytest

from arena.referee.entrant_state import Contestant
from arena.referee.match import Match
from arena.referee.terms import Terms
from arena.sdk.seat import Seat
from benchmarks.strength import margin, match_info, play, turns
from engine import Game, find_game, suite
from engine.cards import ZERO_SEED
from engine.handmaiden import Handmaiden
from sample_bots.low import Low
from sample_bots.search import Search, playing
from tests.manual import DOCS, python_blocks

GAMES = ["handmaiden", "farmer-henry"]


class Ticking:
    """A clock that moves on each time that it is read, which the bot does before each playout."""

    def __init__(self, step):
        self.now, self.step = 0.0, step

    def __call__(self):
        self.now += self.step
        return self.now


@pytest.fixture(autouse=True)
def same_guesses_and_no_other_matches():
    random.seed(0)
    playing.clear()


def first_turn(setup):
    return next(turns(match_info(setup), setup.start()))


@pytest.mark.long
def test_it_beats_three_low_bots_with_a_hundred_and_fifty_playouts_a_move():
    bots = [Search(0.1, Ticking(0.1 / 150)), Low(), Low(), Low()]
    (scores, *_), _ = play(find_game("farmer-henry").setup(), bots, deals=96, label="test")
    assert fmean(scores) - margin(scores) > 1.5


@pytest.mark.parametrize("game", GAMES)
def test_it_plays_legally_at_any_table(game):
    for rng in map(random.Random, range(8)):
        setup = suite.random_setup(find_game(game), rng)
        state, bot = setup.start(rng.randbytes(32).hex()), Search(0.1, Ticking(0.01))
        for turn in turns(match_info(setup), state):
            move = bot.move(turn) if turn.seat == 0 else rng.choice(turn.legal)
            assert move in turn.legal
            state.play(move)


@pytest.mark.parametrize(
    "move_time, time_left, thinks", [(1, 11, 0.1), (0.1, 10.1, 0.05), (1, 0.04, 0.02), (1, 0, 0)]
)
def test_it_thinks_for_at_most_half_of_its_allowance_or_of_what_is_left(
    move_time, time_left, thinks
):
    turn, clock = first_turn(find_game("handmaiden").setup()), Ticking(0.002)
    turn = replace(turn, match=replace(turn.match, move_time=move_time), time_left=time_left)
    assert Search(clock=clock).move(turn) in turn.legal
    assert clock.now == pytest.approx(thinks, abs=0.005)


@pytest.mark.parametrize("at_once", [12, 40])
def test_matches_that_queue_for_one_thread_lose_nothing_on_time_even_with_no_bank(at_once):
    terms = Terms(find_game("farmer-henry").setup(), deals=1, move_time=0.2, bank=0)
    contestants, clock = [Contestant(name, 1) for name in "abcd"], Ticking(0.002)
    matches = [Match(str(n), terms, contestants, ZERO_SEED, rated=False) for n in range(at_once)]
    queue = deque()
    for n, match in enumerate(matches):
        factories = [lambda: Search(clock=clock), Low, Low, Low]
        seats = [Seat(factory, f"{n:064x}") for factory in factories]
        queue.extend((match, seats, *letter) for letter in match.open(clock.now))
    while queue:
        match, seats, entrant, message = queue.popleft()
        if reply := seats[entrant].hear(message):
            post = match.hear(entrant, reply, clock.now)
            queue.extend((match, seats, *letter) for letter in post)
    assert not any(match.result.deals[0].incidents for match in matches)


def test_a_match_that_ends_gives_its_share_of_the_time_back():
    turn, clock = first_turn(find_game("handmaiden").setup()), Ticking(0.002)
    bots = [Search(clock=clock) for _ in range(20)]
    for bot in bots:
        bot.on_match_start(turn.match)
    for bot in bots[10:]:
        bot.on_match_end(None)
    bots[0].move(turn)
    assert clock.now == pytest.approx(1 / 2 / 10, abs=0.005)


def test_in_a_game_without_samples_it_plays_like_low():
    class Unsampled(Handmaiden):
        samples = Game.samples

    turn = first_turn(Unsampled().setup())
    assert Search().move(turn) == Low().move(turn)


@pytest.mark.parametrize("game", GAMES)
def test_the_manuals_bot_plays_a_deal(game):
    example = python_blocks((DOCS / "search.md").read_text("utf-8"))[0]
    exec(example, names := {})
    bots = [names["Guesser"](), Low(), Low(), Low()]
    scores, _ = play(find_game(game).setup(), bots, deals=1, label="manual")
    assert sum(own for (own,) in scores) == 6
