import pytest


def test_bench_counts_the_decisions_of_real_matches(shell):
    speed = shell.json("bench", "--seconds", 2, "--matches", 4)
    assert speed["decisions"] > 0
    assert speed["decisions_per_second"] == pytest.approx(speed["decisions"] / speed["seconds"])
    assert speed["deals_forfeited"] == 0


def test_bench_needs_a_connection_for_each_seat(shell):
    assert "has 4 seats" in shell.refused("bench", "--connections", 3)
