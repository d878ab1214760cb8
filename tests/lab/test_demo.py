import pytest

from arena.competition.formats.views import view_of
from arena.lab.arenas import demo
from arena.lab.arenas.local_arena import local_arena
from arena.records.match_json import to_json
from arena.records.verify import mismatches
from arena.server.sources.house import start_house_bots
from arena.settings.config import Config
from arena.storage import tournaments
from arena.storage.ratings.leaderboard import leaderboard
from benchmarks.served import every_match
from engine import game_names
from tests.waiting import soon


async def test_the_demo_rates_every_sample_in_every_game_and_can_run_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "ROUNDS", 1)
    short = {game: {"game": game, "deals": 1, "move_time": 60} for game in game_names()}
    for time in (1, 2):
        async with local_arena(tmp_path, demo.demo_config(Config(pools=short))) as arena:
            await demo.play_demo(arena, lambda summary: None)
            db = arena.store.reader
            for game in game_names():
                rated = {row.bot: row.matches for row in leaderboard(db, game)}
                assert rated == dict.fromkeys(demo.BOTS, time)
            assert [mismatches(to_json(match)) for match in every_match(db)] == [[]] * 2 * time


@pytest.mark.slow
async def test_the_championship_is_played_once_in_a_folder(tmp_path, monkeypatch):
    *first, final = demo.CHAMPIONSHIP["stages"]
    short = {"deals": 1, "move_time": 60, "stages": [*first, final | {"max_deals": 2}]}
    monkeypatch.setattr(demo, "CHAMPIONSHIP", demo.CHAMPIONSHIP | short)
    async with local_arena(tmp_path, demo.demo_config(Config())) as arena:
        arena.ladder.paused = True
        await start_house_bots(arena)
        for _ in range(2):
            await demo.begin_championship(arena)
        db = arena.store.reader
        [made] = tournaments.newest_first(db)
        async with arena.tournaments.hosting(made.id):
            await soon(lambda: not tournaments.unfinished(db))
        stages = view_of(tournaments.load(db, made.id).tournament).stages
        assert [len(stage.groups[0].standings) for stage in stages] == [4, 4, 2]
