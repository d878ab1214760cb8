from bot import MyBot

from arena import lab


def test_it_plays_a_whole_match_with_no_error_or_illegal_move():
    terms = lab.terms("the-rules-in-python")
    others = ["random"] * (terms.setup.players - 1)
    match = lab.play([MyBot, *others], terms, seed=1, strict=True)
    assert match.entrants[0].forfeits == 0
