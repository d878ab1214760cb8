import asyncio
import json

import pytest
from typer.testing import CliRunner

from arena.cli.main import app
from arena.competition.ratings.rater import Rater
from arena.storage.accounts import presence
from arena.storage.ratings import seasons
from arena.storage.ratings.leaderboard import leaderboard
from arena.storage.store import Store
from engine import InputError
from tests.seasoned import POOL, enter, store_duels

RATER = Rater()
NAMES = ["ann", "=bob", "cy"]
GAME = ("--game", POOL)
DATA = ("--data", "data")


def arena(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def printed(*words):
    return json.loads(arena(*words, "--json").stdout)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def a_past(db):
    enter(db, RATER, *NAMES)
    return store_duels(db, RATER, NAMES, 40)


@pytest.fixture
async def stopped(tmp_path):
    """The folder of an arena that has stopped, with ann away. Gives the ids of its matches."""
    store = Store(tmp_path / "data")
    ids = await store.write(a_past)
    await store.write(presence.mark_seen, [1], 86_400, 1)
    await store.write(presence.mark_seen, [2, 3], 2 * 86_400, 1)
    store.close()
    return ids


def test_rating_an_export_gives_the_ratings_of_the_arena_after_a_void(shell, stopped):
    said = arena("admin", "void", stopped[0], "--reason", "rigged", *DATA).stdout
    assert "have been rebuilt" in said
    shell.write("all.csv", arena("export", *DATA, "--format", "csv").stdout)
    rated = arena("rate", "all.csv", "--json")

    def figures(rows):
        return {row["bot"]: (row["mu"], row["sigma"], row["matches"]) for row in rows}

    assert figures(json.loads(rated.stdout)) == figures(printed("leaderboard", *GAME, *DATA))
    assert "1 void" in rated.stderr


def test_a_closed_season_prints_with_the_bots_that_were_away_apart(stopped):
    assert "--season 1" in arena("admin", "close-season", *GAME, *DATA).stdout
    here, away = arena("leaderboard", *GAME, *DATA, "--season", 1).stdout.split("Away")
    assert ("=bob" in here, "ann" in here, "ann" in away) == (True, False, True)


def test_a_mistyped_folder_is_refused_and_not_made(tmp_path):
    with pytest.raises(InputError, match="no arena data"):
        arena("admin", "rebuild", *GAME, "--data", "dtaa")
    assert not (tmp_path / "dtaa").exists()


@pytest.mark.parametrize(
    "words",
    [
        ("leaderboard",),
        ("leaderboard", "--season", 1),
        ("seasons",),
        ("versus", "ann", "cy"),
        ("history", "ann"),
    ],
)
async def test_a_running_arena_and_its_folder_give_the_same_answer(rig, words):
    await rig.arena.store.write(a_past)
    await rig.arena.store.write(seasons.close, RATER, POOL)
    await rig.arena.store.write(store_duels, RATER, NAMES, 3)
    served, kept = [
        await asyncio.to_thread(printed, *words, *GAME, *source)
        for source in (("--server", rig.arena.address), DATA)
    ]
    assert served
    assert served == kept


async def test_the_organiser_voids_a_match_in_a_running_arena(rig):
    first, *_ = await rig.arena.store.write(a_past)
    there = ("--server", rig.arena.address, "--token", await rig.admin_token())
    voided = await asyncio.to_thread(printed, "admin", "void", first, "--reason", "x", *there)
    assert voided == {"pool": POOL, "rated": True, "tournament": None}
    assert sum(row.matches for row in leaderboard(rig.arena.store.reader, POOL)) == 2 * 39
