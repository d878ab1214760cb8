import pytest

from arena.lab.arenas import bench
from arena.sdk.loading.sources import Source


@pytest.mark.long
def test_bench_counts_the_decisions_of_real_matches(shell):
    speed = shell.json("bench", "--seconds", 2, "--matches", 4)
    assert speed["decisions"] > 0
    assert speed["decisions_per_second"] == pytest.approx(speed["decisions"] / speed["seconds"])
    assert speed["deals_forfeited"] == 0


def test_bench_needs_a_connection_for_each_seat(arena):
    assert "has 4 seats" in arena("bench", "--connections", 3, code=2).err


async def test_with_no_length_given_it_counts_until_matches_are_stored(monkeypatch):
    monkeypatch.setattr(bench, "SHORTEST", 0.01)
    speed = await bench.measure(bench.Load("farmer-henry", Source.parse("low"), 4, 2), None)
    assert speed.matches_stored >= 2
    assert speed.deals_per_second > 0
