import re
import tomllib
from pathlib import Path

import pytest

from arena.files.toml import read_settings
from arena.settings.config import Config, PoolSettings, Section
from arena.settings.config_template import commented_config
from engine import InputError, game_names

TEXT = commented_config()


def read(text):
    return read_settings(text, "arena.toml", Config)


def keys(section):
    for key, value in section:
        if isinstance(value, Section):
            yield from keys(value)
        elif key not in ("pools", "schedule"):
            yield key, type(section).model_fields[key]


def test_the_written_file_explains_every_key_and_holds_its_default():
    for key, field in keys(Config()):
        assert field.description, f"{key} needs a docstring, which becomes its comment"
        assert re.search(rf"^# .*\n(# )?{key} = \S", TEXT, re.M), key
    assert read(TEXT).model_dump(exclude={"pools"}) == Config().model_dump(exclude={"pools"})
    assert max(map(len, TEXT.splitlines())) <= 100


def test_the_lines_that_are_commented_out_work_and_change_no_pool():
    uncommented = re.sub(r"^# (\w+ = |\[pools|\[\[schedule)", r"\1", TEXT, flags=re.M)
    assert read(uncommented).server.certificate.name == "arena.crt"
    assert read(uncommented).schedule[0].tournament.name == "weekly.toml"
    assert read(uncommented).all_pools == read(TEXT).all_pools
    for game in game_names():
        assert tomllib.loads(uncommented)["pools"][game].keys() == PoolSettings.model_fields.keys()


def test_every_game_has_a_slow_pool_beside_its_usual_one():
    clocks = {name: pool.terms.move_time for name, pool in read(TEXT).all_pools.items()}
    assert clocks == {g + end: s for g in game_names() for end, s in (("", 1), ("-slow", 30))}


def test_a_file_saved_on_windows_reads_the_same_and_its_paths_start_from_it(tmp_path):
    text = '[Server]\nHTTP-Port = 81\ncertificate = "a.crt"\nkey = "tls/a.key"\n'
    (tmp_path / "arena.toml").write_text(text, "utf-16", newline="\r\n")
    server = Config.of_folder(tmp_path).server
    assert (server.http_port, server.key) == (81, tmp_path / "tls" / "a.key")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[limits]\nbots_per_owner = 3", "did you mean bots_an_owner?"),
        ("[ladder]\nsettled_every = -1", "ladder.settled_every -1 is too small"),
        ("[ladder]\nprovisional_every = nan", "ladder.provisional_every nan is not a number"),
        ('[ratings]\nsystem = "elo"', '"elo" is not known; choose trueskill or openskill'),
        ("[limits]\nowners = 0", "limits.owners 0 is too small"),
        ("[limits]\nmessage_bytes = 1000", "the least is 262,144"),
        ('[access]\nregistration = "closed"', "choose open, invite or roster"),
        ('[access]\nregistration = "invite"', "add invite_codes"),
        ('[access]\ninvite_codes = ["abc"]', "too short"),
        ('[server]\ncertificate = "a.crt"', "give both, or neither"),
        ('[server]\ncertificate = 5\nkey = "a"', "server.certificate 5"),
        ('[pools.x]\ngame = "chess"', "chess"),
    ],
)
def test_a_bad_setting_says_what_would_be_right(text, complaint):
    with pytest.raises(InputError, match=f"^arena.toml: .*{re.escape(complaint)}"):
        read(text)


def test_the_manual_states_every_limit_of_the_settings_with_its_default():
    manual = (Path(__file__).parents[2] / "docs" / "operations.md").read_text("utf-8")
    rows = re.findall(r"^\|[^|]*\| ([\d,]+)[^|]*\| `(\w+)` \|$", manual, re.M)
    assert {key: int(most.replace(",", "")) for most, key in rows} == dict(Config().limits)
