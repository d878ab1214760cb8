"""`arena new NAME.py`, and `arena check` of a game in one file."""

import re

import pytest

from arena.lab.conformance import rules_check
from engine import InputError
from tests.games.samples import BAGGED_PIG, EXAMPLES, NIM, PIG

TAKE = "self.stones -= int(move)"
SHOW = 'return {"stones": self.stones}'


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.setattr(rules_check, "_DEALS", 12)

    def run(source):
        (file := tmp_path / "game.py").write_text(source)
        return rules_check.check_rules(file, lambda game: {})

    return run


def fault(words, old, new, blamed=None, marks=()):
    return pytest.param(words, NIM.replace(old, new), blamed or new, id=new[-30:], marks=marks)


@pytest.mark.parametrize(
    ("words", "source", "blamed"),
    [
        fault("never ends", TAKE, "pass", "def apply(self, seat, move):"),
        fault("never ends", TAKE, "while self.stones: self.x = 1", marks=pytest.mark.long),
        fault("ZeroDivisionError", TAKE, "self.stones -= 1 // (self.stones > 9)"),
        fault("SyntaxError", TAKE, "self.stones -= )"),
        fault("the best is 1", "(1, 2) if seat == 0 else (2, 1)", "(1 - seat, seat)"),
        fault("not JSON", SHOW, "return {1, 2}", "def observe(self, seat):"),
        fault(
            "only look", SHOW, "self.stones += 1; return self.stones", "def observe(self, seat):"
        ),
        fault("`random`", TAKE, f"{TAKE}; import random; random.randint(1, 6)"),
        fault("`random`", TAKE, f"{TAKE}; import random; random.Random()"),
        fault("`time.time`", TAKE, f"{TAKE}; import time; self.late = time.time() < 0"),
        fault("`datetime.now`", TAKE, f"{TAKE}; import datetime; datetime.datetime.now()"),
        fault(
            "sort a set",
            "self.stones = 18 + dice.roll(6)",
            'order = list(set("abcdefgh"))\n        self.stones = 18 + order.index("a")',
            'order = list(set("abcdefgh"))',
        ),
        fault(
            "`taken` is kept",
            f"def observe(self, seat):\n        {SHOW}",
            "taken = {}\n    def observe(self, seat):\n"
            "        return self.taken.setdefault(self.stones, len(self.taken))",
            "taken = {}",
        ),
        fault(
            "KeyError", SHOW, f"{SHOW}\n    picture = staticmethod(lambda seen: seen[0])", "picture"
        ),
        fault("a Board", SHOW, f"{SHOW}\n    picture = staticmethod(lambda seen: 'x')", "picture"),
    ],
)
def test_a_fault_is_named_with_its_line(check, words, source, blamed):
    finding = check(source)
    assert (finding.verdict, words in finding.detail) == ("failed", True), finding
    line = int(re.match(r"game\.py:(\d+):", finding.detail)[1])
    assert blamed in source.splitlines()[line - 1]


def test_a_picture_is_called_as_the_site_calls_it(check):
    drawn = NIM.replace("def observe", "def picture(observation): return None\n    def observe")
    assert check(drawn).verdict == "passed"


@pytest.mark.parametrize("bot", ["lambda turn: '1'", "type('Plain', (), {'move': min})"])
def test_a_games_own_bots_must_be_bots(check, bot):
    with pytest.raises(InputError, match=r'"mine" .* subclass of arena\.sdk\.Bot'):
        check(NIM.replace("= True", f"= True; bots = {{'Mine': {bot}}}"))


def test_every_table_size_is_played(check):
    assert (
        "IndexError" in check(PIG.replace("[0] * players", "[0] * players * (players < 4)")).detail
    )


@pytest.mark.long
@pytest.mark.parametrize(
    ("source", "found"),
    [
        (NIM.replace(TAKE, f"{TAKE}; import random; print(random.Random(7).random())"), "opening"),
        (NIM.replace('["1", "2", "3"]\n', '{"1", "2", "3"}\n'), "opening of 2 moves"),
        (PIG, "each roll shows"),
        (BAGGED_PIG, "hide rolls to come"),
        ((EXAMPLES / "liars_dice.py").read_text("utf-8"), "6 seats"),
    ],
    ids=["seeded", "a set of moves", "dice", "bag", "secrets"],
)
def test_a_sound_game_passes_and_is_described(check, source, found):
    finding = check(source)
    assert (finding.verdict, found in finding.detail) == ("passed", True), finding


@pytest.mark.long
def test_a_new_game_passes_its_check_and_its_replay_shows_the_board(shell):
    assert "arena check --game side_by_side.py" in shell.run("new", "side_by_side.py").stdout
    assert "exists already" in shell.refused("new", "side_by_side.py")
    game = "--game", "side_by_side.py"
    assert shell.json("check", *game, "--option", "size=3")["passed"]
    match = shell.run("play", "random", "random", *game, "--json").stdout
    story = shell.run("replay", shell.write("m.json", match), *game, "--deal", 1).stdout
    assert "Side By Side" in (shell.folder / "side_by_side.py").read_text("utf-8")
    assert len(re.findall(r"(?m) [XO#.]{4}$", story)) == 4 * 15


def test_a_replay_shows_an_observation_as_safe_text(shell):
    game = "--game", shell.write("nim.py", NIM.replace(SHOW, r'return "a\x1b[2J\nb"'))
    match = shell.run("play", "random", "random", *game, "--deals", 2, "--json").stdout
    assert (
        " a\\x1b[2J\n       b\n" in shell.run("replay", shell.write("m.json", match), *game).stdout
    )


def test_a_check_needs_a_bot_or_a_file(arena):
    assert "--game FILE.py" in arena("check", "--game", "handmaiden", code=2).err
