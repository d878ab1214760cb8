"""`BOT@NAME=VALUE` sets a Python bot's constructor arguments."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.lab.entries import entries
from arena.sdk.loading.bot_settings import parse_settings, write_settings
from arena.sdk.loading.python_bots import load_bot
from arena.sdk.loading.sources import Form, Source
from engine import InputError

BOT = """
from arena.sdk import Bot
class Mine(Bot):
    def __init__(self, weight=1.0, *, bold=False, style="plain"):
        self.given = weight, bold, style
    def move(self, turn):
        assert self.given[0] != 1.0
        return turn.legal[0]
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "mine.py").write_text(BOT)
    return lambda text: load_bot(Source.parse(text, tmp_path))


@pytest.mark.parametrize(
    "text, given",
    [
        ("mine.py@weight=-2.5", (-2.5, False, "plain")),
        ("mine.py:Mine@ bold = True , style=a@b.py", (1.0, True, "a@b.py")),
        ("mine.py@weight=3,style='7'", (3, False, "7")),
        ("mine.py@weight=1e-3,style=none", (0.001, False, None)),
    ],
)
def test_settings_reach_the_constructor(load, text, given):
    assert load(text)().given == given


def test_settings_show_in_the_name():
    bots = entries(["search@seconds=0.50", "search", "a/b.py@x=1", "pkg.mod:Cls@on=TRUE"])
    assert [bot.name for bot in bots] == ["search@seconds=0.5", "search", "b@x=1", "Cls@on=true"]


@pytest.mark.parametrize("text", ["ann@uni.edu/bot.py", "low@home/bot.py", "stdio:run x.py@a=1"])
def test_an_at_sign_in_a_path_or_a_command_is_not_a_setting(text):
    source = Source.parse(text)
    assert (source.settings, source.form in (Form.FILE, Form.STDIO)) == ((), True)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("mine.py@wieght=1", 'no setting "wieght"; choose weight, bold or style'),
        ("mine.py@weight=heavy", "is not a number"),
        ("mine.py@weight=nan", "is not a number"),
        ("mine.py@weight=1e999", "is not a number"),
        ("mine.py@weight=0,5", '"5" is not NAME=VALUE'),
        ("mine.py@bold=no", "is not true or false"),
        ("mine.py@weight=1,weight=2", "given twice"),
        ("mine.py@", "is not NAME=VALUE"),
        ("low@weight=1", "takes no arguments"),
        ("mine.py@style=" + "x" * 1000, "the limit is"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_setting_names_its_cause(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


WORDS = st.text("ab1.- ", max_size=5).map(str.strip) | st.sampled_from(["true", "None"])
VALUES = st.none() | st.booleans() | st.integers() | st.floats(-1e20, 1e20) | WORDS


@settings(derandomize=True, deadline=None)
@given(VALUES)
def test_a_name_reads_back_as_the_same_settings(value):
    assert repr(parse_settings(write_settings({"x": value})[1:])) == repr({"x": value})


@pytest.mark.slow
def test_a_bot_in_a_process_of_its_own_gets_them_too(shell):
    shell.write("mine.py", BOT)
    match = shell.json("play", "mine.py@weight=2", "low", "--game", "handmaiden", "--deals", 1)
    assert (match["entrants"][0]["bot"], match["entrants"][0]["forfeits"]) == ("mine@weight=2", 0)
