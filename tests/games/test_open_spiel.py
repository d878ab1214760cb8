"""OpenSpiel's games, through the referee."""

import pickle
import sys
from bisect import bisect
from contextlib import suppress
from itertools import accumulate
from random import Random

import pytest

from arena import lab
from arena.records.match_json import to_json
from arena.records.verify import mismatches
from arena.settings.config import PoolSettings
from arena.settings.tournament_file import read_tournament
from engine import Dice, InputError, find_game, open_game
from engine.rules_state import SHARED

pyspiel = pytest.importorskip("pyspiel")


def hosted():
    for name in pyspiel.registered_names():
        with suppress(InputError):
            yield find_game(f"openspiel:{name}")


def returns_of(name, deal):
    """What OpenSpiel alone makes of a deal's seed and moves."""
    state, moves = pyspiel.load_game(name).new_initial_state(), list(deal.moves)
    dice = Dice(deal.seed[:SHARED])

    def action(seat):
        if not (legal := state.legal_actions(seat)):
            return pyspiel.INVALID_ACTION
        dice.seed, move = deal.seed, moves.pop(0)
        return next(each for each in legal if state.action_to_string(seat, each) == move)

    while not state.is_terminal():
        if state.is_chance_node():
            outcomes, chances = zip(*state.chance_outcomes(), strict=True)
            drawn = dice.roll(2**53) / 2**53
            state.apply_action(outcomes[bisect(list(accumulate(chances)), drawn)])
        elif state.is_simultaneous_node():
            state.apply_actions([action(seat) for seat in range(state.num_players())])
        else:
            state.apply_action(action(state.current_player()))
    assert moves == []
    return state.returns()


@pytest.mark.slow
def test_every_competitive_game_ends_as_openspiel_says():
    games = list(hosted())
    assert len(games) == 91
    for game in games:
        terms = lab.terms(game.name, deals=2, move_time=60)
        match = lab.play(["random"] * game.default_seats, terms, seed=1, strict=True)
        assert (match.void_reason, len(match.deals)) == (None, 2), game.name
        assert game.manual.startswith(f"# {game.title}\n")
        for deal in match.deals:
            returns = returns_of(game.name.partition(":")[2], deal)
            assert list(deal.points) == returns, game.name
            assert list(deal.places) == [1 + sum(r > own for r in returns) for own in returns]


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("catch", "one player"),
        ("pathfinding", "one player"),
        ("hanabi", "cooperative"),
        ("tarok", "its own dice"),
        ("efg_game", "a file"),
        ("chss", "try chess"),
        ("bargaining(instances_file=x)", "has no game"),
    ],
)
def test_the_others_are_refused_with_the_reason(name, why):
    with pytest.raises(InputError, match=why):
        find_game(f"openspiel:{name}")


@pytest.mark.parametrize(
    ("name", "options", "why"),
    [
        ("bargaining", {"instances_file": "x"}, "is not known"),
        ("colored_trails", {"boards_file": "x"}, "is not known"),
        ("connect_four", {"rows": 0}, "does not play with rows=0"),
        ("connect_four", {"rows": 40_000, "columns": 40_000}, "does not play"),
        ("go", {"komi": "nan"}, "not a number"),
    ],
)
def test_no_option_opens_a_file_or_ends_the_process(name, options, why):
    with pytest.raises(InputError, match=why):
        find_game(f"openspiel:{name}").setup(None, options)


def test_an_option_that_may_hang_the_game_is_refused(monkeypatch):
    """With this one OpenSpiel does not do the same each time."""
    monkeypatch.setattr("engine.spiel_game._TRIAL_TIME", 2)
    with pytest.raises(InputError, match='fen="Nonsense"'):
        find_game("openspiel:dark_chess").setup(None, {"fen": "Nonsense"})


def test_moves_made_at_once_stay_secret_until_all_are_made():
    start = find_game("openspiel:goofspiel").setup(3).start()
    seen = set()
    for move in start.legal:
        (state := start.copy()).play(move)
        seen.add((state.view(1), state.table(), tuple(state.legal), tuple(state.events(1))))
    assert len(seen) == 1


def test_a_seat_sees_its_own_card_and_a_spectator_none():
    setup, rng = find_game("openspiel:leduc_poker").setup(), Random(1)
    states = [setup.start(rng.randbytes(32).hex()) for _ in range(200)]
    assert len({state.view(0) for state in states}) == 6
    assert len({state.table() for state in states}) == 1
    assert find_game("openspiel:hearts").setup().start().table().observation is None


@pytest.mark.parametrize("name", ["connect_four", "tic_tac_toe", "othello", "go"])
def test_a_click_puts_the_movers_piece_where_it_was_made(name):
    game, rng = find_game(f"openspiel:{name}"), Random(1)
    state = game.setup().start()
    for _ in range(5):
        rows, seat = game.rules.picture(state.table().observation).rows, state.to_move
        cells = {
            cell.move: (r, c)
            for r, row in enumerate(rows)
            for c, cell in enumerate(row)
            if cell.seat is None
        }
        assert set(state.legal) - set(cells) <= {"B PASS", "W PASS"}
        state.play(move := rng.choice([move for move in state.legal if move in cells]))
        row, column = cells[move]
        assert game.rules.picture(state.table().observation).rows[row][column].seat == seat


def test_chess_is_drawn_with_the_first_mover_at_the_bottom():
    game = find_game("openspiel:chess")
    white = (state := game.setup().start()).to_move
    state.play("e4")
    rows = game.rules.picture(state.table().observation).rows
    assert [(c.piece, c.seat) for c in (rows[4][4], rows[0][4])] == [("♟", white), ("♚", 1 - white)]


def test_a_record_names_the_version_and_needs_it():
    game = open_game("OpenSpiel:pig")
    record = to_json(lab.play(["random"] * 3, lab.terms(game.name, 3, {"winscore": 9}, deals=3)))
    assert (record["rules"], mismatches(record)) == (pyspiel.__version__, [])
    assert pickle.loads(pickle.dumps(game)) is game
    with pytest.raises(InputError, match=r"pip install open-spiel==1\.0"):
        find_game(game.name, "1.0").setup().start()


def test_a_settings_file_gives_parameters_in_their_own_types(tmp_path):
    cup = 'name = "C"\nformat = "swiss"\nsign_up = true\ngame = "openspiel:laser_tag"\n'
    (file := tmp_path / "cup.toml").write_text(cup + "options = { zero_sum = true, horizon = 5 }")
    assert read_tournament(file).options == {"zero_sum": "true", "horizon": 5}
    pool = PoolSettings(game="openspiel:go", options={"komi": 2.5, "board_size": 5})
    assert "komi=2.5" in pool.terms().setup.start().table().text


@pytest.mark.long
def test_options_keep_their_case_and_a_bot_needs_no_openspiel(shell):
    fen = "4k3/8/8/8/8/8/PPPP4/4K3 w - - 0 1"
    shell.write("without/pyspiel.py", "raise ImportError")
    shell.write("run.py", RUN)
    bot, game = f'cmd:"{sys.executable}" run.py', ("--game", "openspiel:dark_chess")
    match = shell.json("play", bot, "random", *game, "--option", f"FEN={fen}", "--deals", 2)
    assert (match["options"]["fen"], match["entrants"][0]["forfeits"]) == (fen, 0)
    assert match["status"] == "finished"
    without = {"PYTHONPATH": str(shell.folder / "without")}
    assert "pip install open-spiel" in shell.refused("play", "random", "random", *game, env=without)


RUN = """\
import sys
sys.modules["pyspiel"] = None
sys.argv[1:] = ["run", "random"]
from arena.cli.__main__ import start
start()
"""
