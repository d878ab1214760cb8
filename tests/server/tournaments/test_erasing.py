"""A lot is drawn from a bot's name. Erasing an owner changes that name, and must change no lot."""

import pytest

from arena.competition.formats.views import standings
from arena.protocol.errors import Refusal
from arena.storage import audit_log, tournaments
from arena.storage.accounts.erasing import without_names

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


@pytest.mark.parametrize(
    ("owner", "bot"), [("ada", "first"), ("will", "round"), ("mark", "colluded")]
)
async def test_an_erasure_takes_names_and_leaves_the_words_that_spell_them(office, owner, bot):
    organiser, db = await office.rig.organiser(), office.rig.arena.store.reader
    await office.rig.enter(bot, owner=owner)
    await office.rig.enter("other", owner="bob")
    await office.create([], name="The first round", sign_up=True)
    await office.call("AdmitEntrant", tournament="The first round", bot=bot, reason=f"{bot} asked")
    ordinary = "colluded in the first round, came first, and will sit out round 2"
    for reason in (ordinary, f"copied from {bot}, as {owner} admitted"):
        await organiser.ResetToken(owner="bob", reason=reason)

    erased = await organiser.EraseOwner(owner=owner)
    [alias] = erased.bots
    assert [(act.subject, act.reason) for act in audit_log.newest_first(db, 5)][1:] == [
        ("bob", f"copied from {alias}, as {erased.owner} admitted"),
        ("bob", ordinary),
        (f"{alias} to The first round", f"{alias} asked"),
        ("The first round", ""),
    ]


async def test_a_first_name_or_surname_alone_goes_from_acts_about_that_person(office):
    organiser, db = await office.rig.organiser(), office.rig.arena.store.reader
    people = {"v": "Vera Quill Lee", "b": "Bob Lee", "w": "Wim Ash"}
    await organiser.ImportRoster(people=[{"owner": o, "name": n} for o, n in people.items()])
    await organiser.ResetToken(owner="w", reason="Vera Smith has his laptop")
    await organiser.ResetToken(owner="v", reason="Ms Quill gave it to Bob Lee")
    alias = (await organiser.EraseOwner(owner="v", reason="Vera asked")).owner
    assert [act.reason for act in audit_log.newest_first(db, 3)] == [
        f"{alias} asked",
        f"Ms {alias} gave it to Bob Lee",
        "Vera Smith has his laptop",
    ]


async def test_an_erased_opponent_leaves_no_name_in_a_gauntlet_that_has_not_started(office):
    await office.rig.enter("quillbot", owner="quill")
    await office.rig.enter("other")
    await office.create(["other"], format="gauntlet", opponents=["quillbot"], sign_up=True)
    await (await office.rig.organiser()).EraseOwner(owner="quill")
    for file in office.rig.arena.store.folder.glob("arena.db*"):
        assert b"quill" not in file.read_bytes()
    assert [row.bot for row in (await office.call("GetTournament")).standings] == ["other"]
    with pytest.raises(Refusal, match="an opponent is retired"):
        await office.steer("START")


def test_a_persons_name_goes_wherever_it_could_be_meant():
    aliases = {"ada": "X", "Ada King": "X", "heron-2": "Y", "kite": "Y"}
    text = "bob and ada; ADA KING's heron-2, the bot Kite. Kite flying"
    assert without_names(text, aliases, {"ada"}) == "bob and X; X's Y, the bot Y. Kite flying"
