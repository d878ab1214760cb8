import json

from arena.lab.arenas import demo
from engine import game_names


def test_the_demo_ranks_every_sample_and_its_export_verifies_until_changed(
    arena, tmp_path, monkeypatch
):
    monkeypatch.setattr(demo, "ROUNDS", 1)
    boards = json.loads(arena("demo", "--data", "kept", "--json").out)
    ranked = {game: {row["bot"] for row in rows} for game, rows in boards.items()}
    assert ranked == {game: set(demo.BOTS) for game in game_names()}

    export = tmp_path / "matches.jsonl"
    export.write_text(arena("export", "--data", "kept").out)
    assert arena("verify", export).out == "2 matches verify.\n"

    match = json.loads(export.read_text().splitlines()[0])
    match["entrants"][0]["place"] += 1
    export.write_text(json.dumps(match))
    assert "but the deals give" in arena("verify", export, code=1).out
