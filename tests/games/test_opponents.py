"""The bots that play a game without cards when nobody has named any, and its review."""

import json
import random
import re
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from arena import lab
from arena.lab.review import playouts
from arena.records.match_json import to_json
from arena.sdk import Bot
from arena.server.sources.house_list import house_of
from arena.settings.config import Config
from arena.settings.samples import usual
from arena.storage.accounts import registry
from arena.storage.store import open_reader
from benchmarks.strength import match_info, turns
from engine import open_game
from engine.observed import AbsentGame
from engine.registry import OPENED
from sample_bots.search import Search, say_it_is_blind
from tests.games.samples import EXAMPLES, NIM, PIG, game
from tests.programs import need_bubblewrap
from tests.waiting import eventually

FOUR, LIARS = str(EXAMPLES / "connect_four.py"), str(EXAMPLES / "liars_dice.py")
CARD_WORDS = re.compile(r"(?i)\b(cards?|hands?|suits?)\b(?!-in| Arena)")
FIRST = """\
from arena.sdk import Bot

class Column(Bot):
    def move(self, turn):
        return "3" if "3" in turn.legal else turn.legal[0]
"""
LOOKS_AHEAD = FIRST.replace("turn.legal", "next(turn.samples()).legal")
MINIMAX = """\
from arena.sdk import Bot

def value(state, move, depth, enough):
    seat, state = state.to_move, state.copy()
    state.apply(seat, move)
    if state.places or depth == 1:
        return (2 * state.final_points()[seat] - 1) * depth if state.places else 0
    theirs = -9
    for reply in state.legal:
        theirs = max(theirs, value(state, reply, depth - 1, theirs))
        if -theirs <= enough:
            break
    return -theirs

class Minimax(Bot):
    def move(self, turn):
        state, best = next(turn.samples()), (-9, "")
        for move in sorted(turn.legal, key=lambda move: abs(int(move) - 4)):
            if (found := value(state, move, DEPTH, best[0])) > best[0]:
                best = found, move
        return best[1]
"""


class FirstMove(Bot):
    def move(self, turn):
        return turn.legal[0]


@pytest.fixture(autouse=True)
def no_games_stay_open():
    yield
    OPENED.clear()


def turn_after(setup, moves=""):
    state = setup.start()
    for move in moves:
        state.play(move)
    return next(turns(match_info(setup), state))


def opened(tmp_path, source):
    (file := tmp_path / "game.py").write_text(source)
    return str(file)


@pytest.mark.parametrize(
    ("moves", "best"), [("112233", "4"), ("11227", "1234567"), ("17273", "4"), ("3344", "25")]
)
def test_search_wins_blocks_and_makes_two_threats(moves, best):
    turn = turn_after(open_game(FOUR).setup(), moves)
    for seed in range(5):
        random.seed(seed)
        assert Search(effort=100_000 if moves == "3344" else 15_000).move(turn) in best


def test_search_solves_a_small_game_and_then_stops():
    setup, reads = game(NIM, "18 + dice.roll(6)", "10").setup(), []
    assert Search(clock=lambda: reads.append(0) or 0.0).move(turn_after(setup)) == "2"
    assert len(reads) < 10_000


@pytest.mark.long
def test_search_beats_three_random_seats_in_a_game_of_dice(tmp_path):
    terms = lab.terms(opened(tmp_path, PIG.replace("30", "12")), 4, deals=36)
    match = lab.play(["search@effort=3000", *["random"] * 3], terms, seed=1, strict=True)
    assert match.entrants[0].points / 36 > 1.9


def test_a_fixed_effort_reads_no_clock_that_matters_and_a_seed_repeats_it():
    terms = lab.terms(FOUR, deals=2)
    hurried = replace(terms, move_time=0.01, bank=0)
    played = [lab.play(["search@effort=2000", "random"], t, seed=1) for t in (terms, hurried)]
    assert [d.moves for d in played[0].deals] == [d.moves for d in played[1].deals]


@pytest.mark.parametrize(("time_left", "thinks"), [(11, 0.1), (0.04, 0.02), (0, 0)])
def test_search_keeps_to_its_clock_in_the_middle_of_a_playout(time_left, thinks):
    turn, reads = replace(turn_after(open_game(FOUR).setup()), time_left=time_left), []
    assert Search(clock=lambda: reads.append(0) or len(reads) / 1000).move(turn) in turn.legal
    assert len(reads) / 1000 == pytest.approx(thinks, abs=0.005)


def test_without_rules_search_says_so_once_and_plays_at_random(capsys):
    turn = turn_after(open_game(FOUR).setup())
    turn = replace(turn, match=match_info(AbsentGame("far", "0" * 16).setup()))
    say_it_is_blind.cache_clear()
    assert {Search().move(turn) for _ in range(300)} == set(turn.legal)
    assert capsys.readouterr().err.count("at random") == 1


@pytest.mark.parametrize("command", ["play", "simulate"])
def test_a_card_sample_is_refused_in_a_game_without_cards(arena, command):
    assert "is for card games" in arena(command, "low", "random", "--game", FOUR, code=2).err


@pytest.mark.long
def test_a_games_own_bot_goes_by_its_name_in_other_processes(shell):
    match = shell.json("play", "Honest", "random", "--game", LIARS, "--deals", 2)
    assert [deal["incidents"] for deal in match["deals"]] == [[], []]
    duel = shell.json("duel", "honest", "random", "--game", LIARS, "--jobs", 2, "--seed", 1)
    assert duel["gain"] > 0


@pytest.mark.parametrize(
    ("house", "pool", "names"),
    [
        ("", f"game = '{FOUR}'", "random search@effort=3000 search"),
        ("bots = ['random', 'low']", f"game = '{FOUR}'", "random search@effort=3000 search"),
        ("", f"game = '{LIARS}'\nseats = 6", "random honest random-2 honest-2 random-3"),
        ("bots = ['honest']", f"game = '{LIARS}'", "honest"),
        ("bots = []", f"game = '{LIARS}'\nhouse = ['a/mine.py', 'HONEST']", "mine honest"),
        ("bots = []", f"game = '{LIARS}'", ""),
    ],
)
def test_the_house_follows_the_game_and_fills_the_table(tmp_path, house, pool, names):
    (tmp_path / "arena.toml").write_text(f"[house]\n{house}\n[pools.p]\n{pool}\n")
    config = Config.of_folder(tmp_path)
    assert list(house_of(config, config.pool("p"))) == names.split()
    assert "honest" not in house_of(config, config.pool("handmaiden"))
    assert not house_of(config.without_house_bots(), config.pool("p"))


@pytest.mark.long
def test_an_organisers_house_bot_is_a_new_version_when_edited_and_outlives_its_file(shell):
    toml = (
        f"[house]\nbots = []\n[ladder]\nhouse_alone = true\nsettled_every = 0\n[pools.four]\n"
        f"game = '{FOUR}'\ndeals = 2\nhouse = ['../mine.py', 'search@effort=500']\n"
    )

    def version_that_plays(data):
        served = shell.serve(toml=toml, data=data)
        before = len(served.matches())
        eventually(lambda: len(served.matches()) > before + 1)
        served.signal(signal.SIGTERM)
        served.wait()
        with open_reader(file.parent / data) as db:
            return registry.find_bot(db, "four", "mine").number

    file = shell.folder / shell.write("mine.py", "from helper import *\nclass Mine(Column): pass\n")
    shell.write("helper.py", FIRST)
    assert version_that_plays("data") == 1
    shell.write("helper.py", FIRST.replace("3", "4"))
    assert version_that_plays("data") == 2
    shell.run("backup", "--data", "data", "copy")
    file.unlink()
    (file.parent / "helper.py").unlink()
    assert version_that_plays("copy") == 2
    shell.write("new/arena.toml", toml)
    assert "there is no" in shell.refused("serve", "--data", "new", "--port", 0, "--http-port", 0)


@pytest.mark.parametrize("biggest", [0, 3_000])
def test_a_review_finds_the_wins_that_were_missed_and_allowed(monkeypatch, biggest):
    monkeypatch.setattr(playouts, "_BIGGEST", biggest)
    match = lab.play([FirstMove, "random"], lab.terms(FOUR, deals=4), seed=3)
    found = [
        m for name in ("FirstMove", "random") for m in lab.review(match, name, samples=50).mistakes
    ]
    clear = [mistake for mistake in found if "pays later" not in mistake.remedy]
    assert len({mistake.remedy for mistake in clear}) == 2
    for mistake in clear:
        at = mistake.position
        state = next(at.setup.game.samples(at.setup, at.view, at.history, random.Random(0)))
        state.play(mistake.better)
        assert bool(state.places) == ("wins" in mistake.remedy)


@pytest.mark.long
def test_the_review_command_has_no_card_words_or_says_why_it_cannot(shell):
    for rules, out in (FOUR, "four.json"), (LIARS, "liars.json"):
        played = lab.play(["random"] * 2, lab.terms(rules, 2, deals=2), seed=1)
        shell.write(out, json.dumps(to_json(played)))
    review = "review", "--as", "random", "--samples", 50, "--jobs", 1
    printed = shell.run(*review, "four.json", "--game", FOUR).stdout
    assert "is better than" in printed
    assert not CARD_WORDS.search(printed)
    assert "board" in shell.json(*review, "four.json", "--game", FOUR)["moves"][0]["observation"]
    assert "it has secrets" in shell.refused(*review, "liars.json", "--game", LIARS)
    assert "needs the rules" in shell.refused(*review, "four.json")


@pytest.mark.long
def test_a_game_with_secrets_is_marked_against_its_own_bots(shell):
    need_bubblewrap()
    shell.write("in/ann.py", FIRST)
    printed = shell.run("mark", "in", "--game", LIARS, "--out", "o", "--deals", 24).stdout
    assert "Gap to honest" in printed
    [page] = (shell.folder / "o/feedback").glob("*.html")
    assert "since it has secrets" in page.read_text("utf-8")


@pytest.mark.slow
def test_a_default_marking_tells_one_column_from_depth_two_from_depth_four(shell):
    need_bubblewrap()
    hand_ins = {"a": FIRST, "b": MINIMAX.replace("DEPTH", "2"), "d": MINIMAX.replace("DEPTH", "4")}
    for name, code in hand_ins.items():
        shell.write(f"in/{name}.py", code)
    one_baseline = "--baseline", "random"  # they take time, and change no score
    marked = shell.json("mark", "in", "--game", FOUR, "--out", "o", "--seed", 1, *one_baseline)
    column, two, four = marked["marks"]
    assert column["score_high"] < two["score_low"] < two["score_high"] < four["score_low"]

    for name in "ab":
        shell.write(f"twins/{name}.py", hand_ins["b"])
    few = "--out", "t", "--deals", 36, *one_baseline
    one, twin = shell.json("mark", "twins", "--game", FOUR, *few)["marks"]
    assert (one["score"], one["score_low"]) == (twin["score"], twin["score_low"])


@pytest.mark.long
@pytest.mark.parametrize("name", ["tic_tac_toe", "pig"])
def test_search_plays_out_openspiels_games_natively(name):
    pytest.importorskip("pyspiel")
    terms = lab.terms(
        f"openspiel:{name}", options={"winscore": 20} if name == "pig" else {}, deals=12
    )
    match = lab.play(["search@effort=5000", "random"], terms, seed=1, strict=True)
    assert match.entrants[0].points > match.entrants[1].points


def test_a_game_with_long_deals_is_marked_on_fewer():
    pytest.importorskip("pyspiel")
    games = "handmaiden", "openspiel:connect_four", "openspiel:othello"
    cards, short, long = (usual(open_game(name).setup()).marked_deals for name in games)
    assert cards == 600 > short > 2 * long


@pytest.mark.long
def test_the_house_has_the_rules_of_each_of_two_editions(shell):
    toml = "[house]\nbots = []\n[ladder]\nhouse_alone = true\n"
    for pool, dice in ("few", "default=1"), ("many", "default=2"):
        shell.write(f"data/{pool}.py", Path(LIARS).read_text("utf-8").replace("default=5", dice))
        toml += f"[pools.{pool}]\ngame = '{pool}.py'\ndeals = 2\nhouse = ['honest', 'random']\n"
    served = shell.serve(toml=toml)
    eventually(lambda: {match.pool for match in served.matches()} == {"few", "many"})


@pytest.mark.long
def test_a_hand_in_and_a_baseline_can_search_one_of_openspiels_games(shell):
    pytest.importorskip("pyspiel")
    need_bubblewrap()
    shell.write("in/ann.py", LOOKS_AHEAD)
    game = "--game", "openspiel:mnk", "--option", "m=4", "--option", "n=4", "--option", "k=3"
    few = "--deals", 24, "--seed", 1, "--opponent", "random", "--baseline", "search@effort=3000"
    [mark] = shell.json("mark", "in", *game, *few, "--out", "out")["marks"]
    assert mark["forfeited_deals"] == 0
    assert mark["score"] - mark["gap"] > 0.8  # the baseline's


@pytest.mark.long
def test_a_hand_in_can_search_a_game_whose_rules_import_a_package(shell):
    need_bubblewrap()
    imports = "import os.path\nimport trueskill\nfrom cachetools.keys import hashkey\nfrom engine"
    shell.write("four.py", Path(FOUR).read_text("utf-8").replace("from engine", imports))
    shell.write("in/ann.py", LOOKS_AHEAD)
    few = "--deals", 2, "--opponent", "random", "--baseline", "random"
    [mark] = shell.json("mark", "in", "--game", "four.py", *few, "--out", "out")["marks"]
    assert mark["forfeited_deals"] == 0
