import pickle
from dataclasses import FrozenInstanceError, dataclass

import pytest

from engine import Took
from engine.frozen import quick_maker


@dataclass(frozen=True)
class Unslotted:
    seat: int
    cards: tuple


@pytest.mark.parametrize("kind", [Took, Unslotted])
def test_a_quickly_made_value_is_the_same_as_any_other(kind):
    usual, quick = kind(1, ("2C",)), quick_maker(kind)(1, cards=("2C",))
    assert type(quick) is kind
    assert {quick, pickle.loads(pickle.dumps(quick))} == {usual}
    with pytest.raises(FrozenInstanceError):
        quick.seat = 2


def test_a_class_that_checks_its_values_still_does():
    @dataclass(frozen=True)
    class Checked:
        seat: int

        def __post_init__(self):
            assert self.seat >= 0

    with pytest.raises(AssertionError):
        quick_maker(Checked)(-1)
