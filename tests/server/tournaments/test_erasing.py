"""A lot is drawn from a bot's name. Erasing an owner changes that name, and must change no lot."""

import pytest

from arena.competition.formats import standings
from arena.storage import tournaments

BOTS = ["ann", "bob", "cy", "dee", "eve"]
GROUPS = [
    {"name": "Groups", "format": "round-robin", "advance": 4},
    {"name": "Finals", "format": "double-elimination"},
]


@pytest.mark.parametrize(
    "settings",
    [
        {"format": "double-elimination"},
        {"format": "knockout", "seeding": "rating"},
        {"format": "race", "max_deals": 12},
        {"format": "stages", "stages": GROUPS},
    ],
    ids=lambda settings: settings["format"],
)
async def test_an_erasure_changes_no_place_or_seed_that_a_lot_gave(office, settings):
    """No bot comes online, so every match is level."""
    for bot in BOTS:
        await office.rig.enter(bot, owner=f"owner-{bot}")
    await office.create(BOTS, absent_wait=0, **settings)
    await office.end()

    def table():
        stored = tournaments.load(office.rig.arena.store.reader, office.summary().id)
        rows = standings(stored.tournament)
        return {stored.members[row.bot].listed: (row.place, row.seed) for row in rows}

    before, organiser = table(), await office.rig.organiser()
    for bot in BOTS:
        await organiser.EraseOwner(owner=f"owner-{bot}")
        assert table() == before
