import json

import pytest

from arena.cli.main import main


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
