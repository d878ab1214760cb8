from typing import Literal

import pytest
from pydantic import BaseModel, Field

from arena.files.toml import read_settings
from engine import InputError


class Pool(BaseModel):
    pace: Literal["flat-out", "gentle"] = "gentle"
    move_time: float = Field(1, gt=0)


class Settings(BaseModel):
    port: int = Field(80, le=65_535)
    open: bool = False
    pools: list[Pool] = []
    named: dict[str, Pool] = {}


def test_keys_and_choices_are_respelled_at_any_depth_but_free_names_are_kept():
    text = '\ufeffPORT = 1\r\n[[Pools]]\r\nPace = "Flat_Out"\r\n[named.My-Pool]\r\nMove-Time = 2'
    assert read_settings(text, "s.toml", Settings) == Settings(
        port=1, pools=[Pool(pace="flat-out")], named={"My-Pool": Pool(move_time=2)}
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("port = 70000", "port 70000 is too large; the most is 65,535"),
        ('open = "maybe"', 'open "maybe" is not true or false'),
        ("open = True", "true and false in lower case"),
        ("pools = 3", "pools 3 is not a list"),
        ("pools = [{}, {move_time = 0}]", "pools #2, move_time 0 is too small"),
        ("[named.a]\nmove_time = inf", "named.a.move_time inf is not a number"),
        ('[named.a]\npace = "slow"', '"slow" is not known; choose flat-out or gentle'),
        ("[[pools]]\nport = 1", "move it above the first [table]"),
        ("port = 1\nport = 2", "line 2, column 9); this key is given twice"),
        ("port =\xa01", "no-break spaces"),
        ("\n```toml\nport = 1\nopen = ?\n```\n", "line 4"),
    ],
)
def test_a_fault_is_named_with_its_file_and_key(text, message):
    with pytest.raises(InputError, match=r"^s\.toml: ") as caught:
        read_settings(text, "s.toml", Settings)
    assert message in str(caught.value)
