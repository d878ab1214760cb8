import subprocess
import sys

import pytest

from arena.sdk.loading.python_bots import load_bot
from arena.sdk.loading.sources import Source
from engine import InputError

HEAD = "from arena.sdk import Bot\n"
MOVE = "    def move(self, turn): ...\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])

    def load(code, text="bot.py", name="bot.py", encoding="utf-8"):
        (tmp_path / name).write_text(code, encoding)
        return load_bot(Source.parse(text, tmp_path))

    return load


def test_the_bot_is_the_files_own_class_that_nothing_extends(load):
    code = f"from sample_bots.low import Low\nclass Base(Low): ...\nclass Mine(Base):\n{MOVE}"
    assert load(code).__name__ == "Mine"


def test_a_class_can_be_chosen_from_a_file_or_a_module(load):
    code = f"{HEAD}class A(Bot):\n{MOVE}class B(Bot):\n{MOVE}"
    assert load(code, "bot.py:B").__name__ == "B"
    assert load(code, "two_bots:A", "two_bots.py").__name__ == "A"
    with pytest.raises(InputError, match=r"several bots, A and B; choose one, as in bot\.py:A"):
        load(code)


@pytest.mark.parametrize("name", ["random.py", "engine.py", "my first bot.PY"])
def test_a_bots_file_may_have_any_name_and_a_byte_order_mark(load, name):
    code = f"import random\n{HEAD}random.choice\nclass Mine(Bot):\r\n{MOVE}"
    assert load(code, name, name, "utf-8-sig").__name__ == "Mine"


@pytest.mark.parametrize(
    ("code", "text", "message"),
    [
        ("", "other.py", "other.py: there is no such file"),
        ("", "bot.py", "it has no subclass of arena.sdk.Bot"),
        (f"{HEAD}class Mine(Bot): ...", "bot.py", "Mine needs a method `move"),
        ("\nimport nowhere", "bot.py", "No module named 'nowhere', at bot.py line 2"),
        ("import sys; sys.exit(3)", "bot.py", "SystemExit: 3"),
        ("", "nowhere:Mine", "No module named 'nowhere'"),
        ("", "cmd: ", "put a command after the colon"),
    ],
)
def test_a_bot_that_cannot_load_says_why(load, code, text, message):
    with pytest.raises(InputError) as raised:
        load(code, text)
    assert message in str(raised.value)


@pytest.mark.parametrize("module", ["arena.sdk", "arena.cli.main"])
def test_importing_the_sdk_or_the_command_loads_nothing_heavy(module):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"grpc", "pydantic", "sqlite3", "fastapi", "rich", "arena.server"} & set(loaded)


def test_a_bot_that_parses_options_as_it_loads_is_given_none(load, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["arena", "run", "bot.py"])
    parses = "import argparse; argparse.ArgumentParser().parse_args()"
    assert load(f"{HEAD}{parses}\nclass Mine(Bot):\n move = None", "bot.py").__name__ == "Mine"
    assert sys.argv == ["arena", "run", "bot.py"]


@pytest.mark.parametrize(
    ("name", "line", "is_marked"),
    [
        ("bot.py", "from .util import x", True),
        ("bot.py", "from .util import x", False),
        ("deep/bot.py", "from ..util import x", False),
        ("bot.py", "from {package}.util import x", True),
    ],
)
def test_a_bot_may_be_part_of_a_package(load, tmp_path, name, line, is_marked):
    package = tmp_path / tmp_path.name
    (package / "deep").mkdir(parents=True)
    (package / "util.py").write_text("x = 7")
    if is_marked:
        (package / "__init__.py").write_text("from .bot import Mine")
    code = f"{line.format(package=package.name)}\n{HEAD}class Mine(Bot):\n    x = x\n{MOVE}"
    assert load(code, *[f"{package.name}/{name}"] * 2).x == 7


def test_two_packages_of_one_name_each_get_their_own_modules(load, tmp_path):
    for version in ("new", "old"):
        (tmp_path / version / "twins").mkdir(parents=True)
        (tmp_path / version / "twins/__init__.py").touch()
        (tmp_path / version / "twins/util.py").write_text(f"x = {version!r}")
        code = f"from .util import x\n{HEAD}class Mine(Bot):\n    x = x\n{MOVE}"
        assert load(code, *[f"{version}/twins/bot.py"] * 2).x == version
