"""A game in one file, through the referee."""

import pickle
from hashlib import sha256
from itertools import islice
from random import Random

import pytest

from arena import lab
from arena.lab.conformance.checks import variants
from arena.records.match_json import to_json
from arena.records.verify import mismatches
from arena.sdk import Bot
from arena.settings.terms import resolve_terms
from engine import Dice, InputError, Record, open_game
from engine.rules_file import LOADED
from engine.rules_state import MOST_MOVES
from tests.games.samples import BAGGED_PIG, EXAMPLES, NIM, PIG, WINDY, game


def noting(turns):
    class Noting(Bot):
        def move(self, turn):
            turns.append(turn)
            return turn.legal[-1] if len(turn.moves) % 3 else turn.legal[0]

    return Noting


def played(rules, *bots, **terms):
    return lab.play(bots or ["random"] * 2, lab.terms(rules.id, **terms), seed=1)


def test_rolls_and_shuffles_follow_the_stated_rule():
    dice = Dice("abc")
    numbers = [int(sha256(f"abc:{n}".encode()).hexdigest(), 16) for n in range(4)]
    assert dice.roll(6) == numbers[0] % 6
    left, items = [*"xyz"], [*"xyz"]
    assert dice.shuffle(items) == [left.pop(numbers[n] % (4 - n)) for n in (1, 2, 3)]
    assert items == [*"xyz"]


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.py")), ids=lambda file: file.name)
def test_each_example_is_short_and_its_matches_verify(file):
    rules = open_game(str(file))
    assert len(file.read_text().splitlines()) < 80
    for players in rules.seats:
        assert mismatches(to_json(played(rules, *["random"] * players, players=players))) == []


@pytest.mark.parametrize(
    ("moves", "places"),
    [("1212121", (1, 2)), ("71727374", (1, 2)), ("12233434464", (1, 2)), ("17273717", (2, 1))],
)
def test_four_in_a_line_win_connect_four(moves, places):
    state = open_game(str(EXAMPLES / "connect_four.py")).setup().start()
    for move in moves:
        if not state.places:
            state.play(move)
    assert state.places == places


def test_a_start_without_luck_is_played_from_every_seat():
    match = played(open_game(str(EXAMPLES / "connect_four.py")), deals=40)
    assert match.terms.setup.options == {"opening": 3}
    for one, other in zip(match.deals[::2], match.deals[1::2], strict=True):
        assert (one.moves[:3], one.seats) == (other.moves[:3], other.seats[::-1])
    assert len({deal.moves[:3] for deal in match.deals}) > 15


def test_the_dice_of_the_start_are_repeated_and_the_opening_never_decides_at_once():
    match = played(game(NIM), deals=40, options={"opening": 8})
    starts = [match.record(deal).start().table() for deal in match.deals]
    assert starts[::2] == starts[1::2] and len(set(starts)) > 3
    for start, deal in zip(starts, match.deals, strict=True):
        opening = match.terms.setup.game.opening(match.terms.setup, deal.seed)
        assert deal.moves[: len(opening)] == tuple(opening)
        assert start.observation["stones"] - sum(map(int, opening)) > 3


def test_the_opening_follows_the_other_options_unless_it_was_chosen():
    def opening(base, **options):
        return resolve_terms(base, options=options).setup.options.get("opening")

    rules = game(WINDY)
    # 3 ** 6 is the first power that gives 300 starts.
    assert [opening(rules, size=100), opening(rules, wind="on")] == [6, None]
    assert opening(resolve_terms(rules, options={"opening": 1}), size=100) == 1
    assert [setup.options["wind"] for setup in variants(rules.setup())] == ["off", "on"]


def test_a_changed_opening_does_not_verify():
    match = to_json(played(game(NIM), deals=1))
    moves = match["deals"][0]["moves"]
    moves[0] = "1" if moves[0] != "1" else "2"
    assert any("opening" in fault for fault in mismatches(match))


@pytest.mark.parametrize("source", [PIG, BAGGED_PIG], ids=["rolled", "bagged"])
def test_a_game_with_dice_in_its_play_repeats_nothing(source):
    match = played(game(source))
    assert len({deal.seed[:32] for deal in match.deals}) == len(match.deals)
    with pytest.raises(InputError, match="dice in its play"):
        game(source).setup(2, {"opening": 2})


def test_a_bot_can_rebuild_an_open_position_but_not_its_next_roll():
    turns = []
    match = played(game(PIG), noting(turns), "random")
    for turn in turns[::7]:
        assert turn.moves == list(match.deals[turn.deal].moves[: len(turn.moves)])
        after = set()
        for guess in islice(turn.samples(Random(1)), 60):
            assert guess.view(turn.seat) == turn.view
            guess.play("roll")
            after.add(guess.table())
        assert len(after) == 6


def test_a_shuffled_bag_is_not_shown():
    turns = []
    played(game(BAGGED_PIG), noting(turns), "random")
    assert {type(event).__name__ for turn in turns for event in turn.history} == {"Moved"}
    assert list(turns[0].samples()) == []


def test_a_seat_of_a_game_with_secrets_gets_only_its_observation():
    turns = []
    match = played(open_game(str(EXAMPLES / "liars_dice.py")), noting(turns), "random")
    for turn in turns:
        own = match.record(match.deals[turn.deal]).start().rules.cups[turn.seat]
        assert turn.observation.keys() == {"dice_each", "bids", "your_dice"}
        assert (turn.observation["your_dice"], turn.history, turn.moves) == (own, (), [])
        assert list(turn.samples()) == []


def test_a_deal_that_reaches_the_limit_is_a_tie():
    [deal] = played(game(NIM, "-= int(move)", "-= 0"), deals=1).deals
    assert (len(deal.moves), deal.places) == (MOST_MOVES, (1, 1))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("-= int(move)", "-= 1 // (self.stones > 8)", "game.py:16: ZeroDivisionError"),
        ("-= int(move)", "-= __import__('sys').exit(3)", "game.py:16: SystemExit"),
        ('"stones": self.stones', '"stones": {1}', "game.py:22: `observe` .* not JSON"),
        ('"stones": self.stones', '"stones": "o" * 70_000', "game.py:22: .* the limit is"),
        ('0, ["1", "2", "3"]', "0, [1, 2, 3]", "game.py:11: `__init__` put 1 in `legal`"),
        ("1 - seat,", "2,", "game.py:15: `apply` left `to_move` as 2"),
        ("[: self.stones]", "[:0]", "game.py:15: `apply` must leave 1 to"),
        ("(1, 2) if seat == 0 else (2, 1)", "[1]", "game.py:15: .* needs 2 places"),
    ],
)
def test_a_fault_of_the_game_names_its_line(old, new, said):
    with pytest.raises(InputError, match=f"the game's own code failed .{said}"):
        played(game(NIM, old, new))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("(Rules)", "", "0 subclasses"),
        ("def observe", "def look", "needs `observe`"),
        ('"nim"', '"../Nim"', "`name`"),
        ("range(2, 3)", "range(1, 3)", "`seats` from 2 to 8"),
        ("range(2, 3)", "range(2, 3", "game.py:8: SyntaxError"),
        ("import Rules", "import Rule", "game.py:1: ImportError"),
        ("players, options, dice", "players, dice", r"__init__\(self, players, options, dice\)"),
        ("observe(self, seat)", "observe(self)", r"observe\(self, seat\)"),
        ("def observe", "def picture(self, seen): ...\n    def observe", r"picture\(observation"),
        ("= True", "= None", "`open_information` is True or False"),
        ("= True", "= True; options = None", "`options`"),
        ("= True", "= True; bots = [print]", "`bots`"),
        ("= True", "= True; bots = {1: print}", "`bots`"),
        ("= True", "= True; widest_gap = '3'", "`widest_gap`"),
        ("= True", "= True; widest_gap = -3", "`widest_gap`"),
        ("= True", "= True; from engine import Whole as W; options = [W('n', 1, 3, 9, '')]", ": 9"),
    ],
)
def test_a_file_that_is_no_game_is_refused(old, new, said):
    with pytest.raises(InputError, match=said):
        game(NIM, old, new)


def test_a_record_never_has_a_file_run(tmp_path):
    (file := tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'sprung')!r}, 'w')")
    with pytest.raises(InputError, match="is not known"):
        Record.from_json({"game": str(file), "players": 2, "moves": [], "seed": "0" * 64})
    assert not (tmp_path / "sprung").exists()


def test_a_game_travels_as_its_text_and_line_endings_make_no_new_edition(tmp_path, monkeypatch):
    (file := tmp_path / "nim.py").write_bytes(b"\xef\xbb\xbf" + NIM.replace("\n", "\r\n").encode())
    packed = pickle.dumps(rules := open_game(str(file)))
    assert rules.edition == sha256(NIM.encode()).hexdigest()[:16]
    file.unlink()
    for key in list(LOADED):
        monkeypatch.delitem(LOADED, key)
    assert pickle.loads(packed).setup().start().legal == ["1", "2", "3"]


def test_a_file_cannot_take_an_installed_games_name(tmp_path):
    (file := tmp_path / "mine.py").write_text(NIM.replace('"nim"', '"farmer_henry"'))
    with pytest.raises(InputError, match=r"mine\.py: .* installed already"):
        open_game(str(file))


def test_what_the_rules_print_stays_out_of_a_commands_results(capsys):
    played(game(f"print('loaded')\n{NIM}", "-= int(move)", "-= int(move); print('took', move)"))
    printed = capsys.readouterr()
    assert (printed.out, printed.err[:11]) == ("", "loaded\ntook")
