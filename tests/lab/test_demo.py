from arena.lab import demo
from arena.lab.local_arena import local_arena
from arena.records.match_json import to_json
from arena.records.verify import mismatches
from arena.settings.config import Config
from arena.storage.matches.match_log import oldest_first
from arena.storage.ratings.leaderboard import leaderboard
from engine import game_names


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
            assert [mismatches(to_json(match)) for match in oldest_first(db)] == [[]] * 2 * time
