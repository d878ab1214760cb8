"""Each action's description agrees with itself, so that its form can work."""

from inspect import Parameter
from string import Formatter

import pytest

from arena.actions import bots
from arena.web.organising.acts import ACTS
from tests.web.organiser import Organiser

FROM_A_LINK = {"name", "pool", "owner", "bot", "fixture", "table", "role"}


@pytest.mark.parametrize(
    "action", [*bots.ACTIONS.values(), *ACTS.values()], ids=lambda a: a.command
)
def test_a_form_asks_for_every_field_that_it_needs_and_no_link_gives(action):
    needed = {field.name: field for field in action.fields if field.default is Parameter.empty}
    for name in needed.keys() - FROM_A_LINK:
        assert "Label(" in repr(needed[name].annotation)
    assert {name for _, name, *_ in Formatter().parse(action.question) if name} <= FROM_A_LINK
    assert "`" not in action.consequence  # a page has no terminal


def test_the_organiser_erases_an_owner_and_rebuilds_ratings_from_the_site(contest):
    organiser, ada = Organiser(contest), contest.owner("Ada")
    assert "acts/erase?owner=owner%3AAda" in organiser.get("/organise/owners").text
    organiser.act("erase", owner="Ada")
    assert contest.get("/enter", ada).status_code != 200
    assert "acts/rebuild?pool=handmaiden" in organiser.get("/organise").text
    organiser.act("rebuild", pool="handmaiden")
    assert "Rebuild" in organiser.get("/organise/log").text
