import pytest

from arena.competition.ratings.rater import Rater


@pytest.fixture(params=["trueskill", "openskill"], scope="session")
def rater(request):
    return Rater(request.param)
