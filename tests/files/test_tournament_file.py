import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.competition.formats.plan import Competitor, Format, Plan
from arena.competition.formats.previews import preview
from arena.files.toml import check_settings
from arena.settings.config import Config
from arena.settings.drafts import Draft
from arena.settings.tournament_file import (
    Entry,
    TournamentSettings,
    read_roster,
    read_tournament,
    read_uploaded_tournament,
)
from engine import InputError
from tests.texts import is_safe

BASE = {"name": '"Cup"', "game": '"handmaiden"', "format": '"swiss"', "entrants": '["a", "b"]'}


def toml(**changes):
    return "".join(f"{key} = {value}\n" for key, value in (BASE | changes).items() if value)


def test_a_file_and_the_roster_beside_it_make_one_list_of_entrants(tmp_path):
    (tmp_path / "class.csv").write_bytes("Owner;BOT;Run\nZoë;zed;z.py\n;sub;\n".encode("utf-16"))
    (tmp_path / "cup.toml").write_text(
        toml(entrants="", roster='"class.csv"') + '[[entrants]]\nbot = "careful"\nrun = "low"\n'
    )
    cup = read_tournament(tmp_path / "cup.toml")
    assert cup.entrants == (
        Entry(bot="careful", run="low"),
        Entry(bot="zed", run="z.py", owner="Zoë"),
        Entry(bot="sub"),
    )
    assert [entry.run for entry in cup.without_runs().entrants] == [None] * 3


def test_letter_case_and_dashes_do_not_matter():
    cup = read_uploaded_tournament(
        'NAME = "Cup"\nGame = "Farmer Henry"\nformat = "Round_Robin"\nMove-Time = 2\n'
        'sign-up = true\n[Options]\nAfter-Pickup = "Next"\n',
        "cup.toml",
    )
    assert (cup.game, cup.format, cup.move_time) == ("farmer-henry", "round-robin", 2)
    assert cup.options == {"after_pickup": "next"}


def test_a_file_gives_a_plan_that_knows_which_tables_its_game_takes():
    cup = read_uploaded_tournament(
        toml(game='"farmer-henry"', format='"gauntlet"', opponents='["low"]', rounds="2"), "c"
    )
    plan = Draft.of(cup, Config()).plan
    assert plan == Plan(Format.GAUNTLET, 4, (4,), 12, plan.seed, 2, opponents=(Competitor("low"),))
    fixtures = preview(
        plan, [Competitor(entry.bot, entry.owner) for entry in cup.entrants]
    ).fixtures
    assert [fixture.stand_ins for fixture in fixtures] == [2] * 4


def test_the_files_own_deals_and_seed_come_before_the_defaults():
    cup = read_uploaded_tournament(toml(deals="6", seed="0", seats="3"), "c")
    plan = Draft.of(cup, Config()).plan
    assert (plan.seats, plan.deals, plan.seed) == (3, 6, "0")


def test_settings_survive_being_stored_as_json():
    cup = read_uploaded_tournament(toml(starts_at="2030-05-17T09:00:00+02:00", seed="7"), "c")
    assert (cup.starts_at, cup.seed) == (datetime(2030, 5, 17, 7, tzinfo=UTC), "7")
    assert check_settings(json.loads(cup.model_dump_json()), "stored", TournamentSettings) == cup


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            toml(format='"swis"'),
            'cup.toml: format "swis" is not known; choose round-robin, swiss, knockout,'
            " gauntlet, double-elimination, race or stages",
        ),
        (toml(round="5"), 'key "round" is not known; did you mean rounds?'),
        (toml(name=""), "name is missing"),
        (toml(game=""), "game is missing"),
        (toml(game='"snap"'), 'cup.toml: game "snap" is not known'),
        (toml(game='"farmer-henry"', seats="3"), "farmer-henry takes 4 players, not 3"),
        (toml(options="{bid = 0}"), "option bid: 0 is not a whole number from 1 to 100"),
        (toml(rounds="0"), "rounds 0 is too small; the least is 1"),
        (toml(rounds="true"), "rounds true is not a number"),
        (toml(rounds="2.5"), "rounds 2.5 is not a whole number"),
        (toml(bank="nan"), "bank nan is not a number"),
        (toml(rounds="1", Rounds="2"), "rounds is given twice"),
        (toml(format='"knockout"', rounds="2"), "rounds has no meaning in a knockout"),
        (toml(format='"gauntlet"'), "a gauntlet needs opponents"),
        (toml(starts_at="2030-05-17"), 'starts_at: "2030-05-17" is not a date and time'),
        (toml(entrants='["a", "A"]'), '"A" is listed twice'),
        (toml(entrants='["a"]'), "too few entrants"),
        (toml(entrants='["a", {bot = 3}]'), "entrants #2, bot 3 is not text"),
        (toml(entrants='["a", "b\\u001b"]'), "unseen character"),
        (toml(entrants=str([f"b{i}" for i in range(1001)])), "the limit is 1,000"),
        (toml(entrants='["a", {bot = "b", run = "low"}]'), "the arena starts no bots"),
        (toml(roster='"class.csv"'), 'send the roster "class.csv"'),
        (toml(name="“Cup”"), "line 1, column 8); use straight quotes"),
        (toml(roster='"C:\\class.csv"'), "in single quotes"),
        (toml(options="{a = " + "[" * 20 + "]" * 20 + "}"), "nested too deeply"),
        (toml(options="[" * 5000), "nested too deeply"),
        ("a." * 5000 + "a = 1", "line 1: more than 200 dots"),
        ("#" * 500_001, "the limit is 500,000"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_named_with_what_would_be_right(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_uploaded_tournament(text, "cup.toml")


def test_a_roster_pasted_from_a_page_loses_its_fence_and_no_break_spaces():
    pasted = "```csv\r\nbot,owner\r\nann,Zoë\xa0Ames\r\n```\r\n"
    assert read_roster(pasted, "r.csv") == (Entry(bot="ann", owner="Zoë Ames"),)


def test_a_bot_twice_in_a_roster_is_named_with_both_lines():
    with pytest.raises(InputError, match='roster, line 4: "Ann" is already on line 2'):
        read_uploaded_tournament(toml(), "cup.toml", roster="bot\nann\nbob\nAnn\n")


ODD = ["true", "-1", "3", "1e999", "0x" + "f" * 5000, '""', "09:00:00", "0001-01-01T00:00:00", "{}"]
VALUES = st.recursive(
    st.sampled_from([*ODD, *BASE.values()]) | st.text(max_size=4).map(json.dumps),
    lambda inner: (
        inner.map("[{}]".format)
        | st.builds("{{{} = {}}}".format, st.sampled_from(["bot", "run", "bid", "stakes"]), inner)
    ),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.dictionaries(st.sampled_from(list(TournamentSettings.model_fields)), VALUES, max_size=2),
    st.sampled_from(["", "bot,run,owner\n"]),
    st.text(max_size=8),
)
def test_any_values_give_a_tournament_or_an_input_error(changes, header, rows):
    try:
        cup = read_uploaded_tournament(toml(**changes), "cup.toml", header and header + rows)
    except InputError as error:
        assert is_safe(str(error))
    else:
        assert cup.roster is None


@settings(derandomize=True, deadline=None)
@given(st.integers(0, len(toml())), st.integers(0, 3), st.binary(max_size=4))
def test_a_damaged_file_gives_a_tournament_or_an_input_error(tmp_path_factory, at, cut, junk):
    path, data = tmp_path_factory.getbasetemp() / "damaged.toml", toml().encode()
    path.write_bytes(data[:at] + junk + data[at + cut :])
    try:
        cup = read_tournament(path)
    except InputError as error:
        assert is_safe(str(error))
        assert "damaged.toml" in str(error)
    else:
        assert len(cup.entrants) == 2


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text('aAé ,;"\t\x1b=', max_size=3), max_size=3), max_size=4))
def test_any_roster_gives_distinct_printable_names_or_an_input_error(rows):
    try:
        entries = read_roster("\n".join(map(",".join, [["bot", "run", "owner"], *rows])), "r.csv")
    except InputError as error:
        assert str(error).startswith("r.csv, line")
        assert is_safe(str(error))
    else:
        names = [entry.bot for entry in entries]
        assert all(name and name.isprintable() for name in names)
        assert len({name.lower() for name in names}) == len(names)
