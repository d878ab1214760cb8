import gc
import json
import os
from contextlib import AsyncExitStack
from unittest.mock import patch

import pytest

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
os.environ["GRPC_VERBOSITY"] = "NONE"

from arena.cli.main import main
from arena.files.toml import read_settings
from arena.server.serving import running
from arena.settings.config import Config
from engine.registry import OPENED
from tests.processes import Shell
from tests.rig import Rig


def pytest_collection_finish():
    """Each full collection would otherwise walk every test module, and stall any arena here."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path_factory):
    """No test sees the server, the token or the saved logins of whoever runs it."""
    for name in ("SERVER", "TOKEN", "CA", "ENDPOINT_TOKEN", "ENDPOINT_CA"):
        monkeypatch.delenv(f"ARENA_{name}", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))


@pytest.fixture(autouse=True)
def _own_games():
    """A game that one test opens would otherwise have a pool in every later test's local arena."""
    with patch.dict(OPENED):
        yield


@pytest.fixture
def real_time(monkeypatch):
    """Arena time leaves out stalls, so on a busy machine it would measure a delay as too short."""
    monkeypatch.setattr("arena.referee.clock._LATE_BY", 1e6)


@pytest.fixture
def shell(tmp_path):
    """Runs `arena` commands in the test's folder, and ends any that are left running."""
    with Shell(tmp_path) as shell:
        yield shell


@pytest.fixture
def arena(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, which is quicker. Returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def arena(*words, code=0):
        monkeypatch.setattr("sys.argv", ["arena", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert (ended.value.code or 0) == code, printed.out + printed.err
        return printed

    return arena


@pytest.fixture
def ask(arena):
    """The same with `--json`. Returns the value."""
    return lambda *words: json.loads(arena(*words, "--json").out)


@pytest.fixture
async def open_rig(tmp_path):
    """Opens an arena in this process, on a free port, with the given `arena.toml`."""
    async with AsyncExitStack() as stack:

        async def open_rig(toml="", folder=tmp_path / "data", port=0):
            config = read_settings(toml, "arena.toml", Config)
            listening = config.server.model_copy(update={"port": port, "http_port": 0})
            rig = Rig()
            stack.push_async_callback(rig.close)
            await rig.open(running(folder, config.model_copy(update={"server": listening})))
            return rig

        yield open_rig


@pytest.fixture
async def rig(open_rig):
    """An arena with the default settings, and its ladder paused."""
    rig = await open_rig()
    rig.arena.ladder.paused = True
    return rig
