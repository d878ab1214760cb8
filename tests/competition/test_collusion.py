import math
import random
from functools import cache

import pytest

from arena.competition.ratings.suspicion import PAIR_LIMIT, MatchPoints, suspicious_pairs
from engine import find_game, is_card, points

GAMES = ["handmaiden", "farmer-henry"]
CARELESSNESS = {"fed": 0.1, "feeder": 0.1, "a": 0.0, "b": 0.0, "c": 0.2, "d": 0.5, "e": 1.0}


def feed(state, seat, partner, costs):
    """Knowing only its partner's hand: let the partner shed, block the rest, never go out."""

    def worth(move):
        after = state.copy()
        after.play(move)
        if not after.hands[seat]:
            return -2, 0
        if after.to_move == partner:
            return 1 if any(map(is_card, after.legal)) else -1, -costs.get(move, 0)
        return 0, costs.get(move, -1)

    return max(state.legal, key=worth)


def play_deal(setup, bots, rng, feeding):
    state = setup.start(f"{rng.getrandbits(256):064x}")
    views, pack = map(state.view, range(len(bots))), setup.game.pack(setup.options)
    costs = [{card: setup.game.cost(card, view) for card in pack} for view in views]
    while (seat := state.to_move) is not None:
        if len(state.legal) == 1:
            move = state.legal[0]
        elif feeding and bots[seat] == "feeder":
            move = feed(state, seat, bots.index("fed"), costs[seat])
        elif rng.random() < CARELESSNESS[bots[seat]]:
            move = rng.choice(state.legal)
        else:
            move = min(state.legal, key=lambda move: costs[seat].get(move, math.inf))
        state.play(move)
    return dict(zip(bots, points(state.places), strict=True))


@cache
def real_match(game, number, bots, feeding):
    setup, rng = find_game(game).setup(4), random.Random(number)
    deals = [play_deal(setup, rng.sample(bots, 4), rng, feeding) for _ in range(12)]
    return MatchPoints(bots, tuple(sum(deal[bot] for deal in deals) for bot in bots), 12)


def real_matches(game, feeding):
    rng = random.Random(1)
    tables = [tuple(rng.sample(list(CARELESSNESS), 4)) for _ in range(200)]
    return [
        real_match(game, number, bots, feeding and {"fed", "feeder"} <= set(bots))
        for number, bots in enumerate(tables)
    ]


def modelled(rng, bots, strengths, lifts=(), deals=12):
    """A match in which each deal has one winner, drawn by strength: the most skewed luck."""
    weights = [
        strengths[bot] * math.prod(lift for a, b, lift in lifts if a == bot and b in bots)
        for bot in bots
    ]
    winners, seats = rng.choices(bots, weights, k=deals), len(bots)
    totals = ((deals * (seats - 2) + winners.count(bot) * seats) / 2 for bot in bots)
    return MatchPoints(tuple(bots), tuple(totals), deals)


def named(suspicions):
    return [(pair.gainer, pair.partner) for pair in suspicions]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.long
def test_a_partner_that_feeds_cards_is_named_and_nobody_else_is(game):
    matches = real_matches(game, feeding=True)
    [pair] = suspicious_pairs(iter(matches))
    shared = [match for match in matches if {"fed", "feeder"} <= set(match.bots)]
    won = sum(match.points[match.bots.index("fed")] for match in shared)
    assert (pair.gainer, pair.partner, pair.matches) == ("fed", "feeder", len(shared))
    assert pair.share == pytest.approx(won / (36 * len(shared)))
    assert pair.expected_share < pair.share


@pytest.mark.parametrize("game", GAMES)
def test_the_same_bots_playing_honestly_are_not_named(game):
    assert suspicious_pairs(real_matches(game, feeding=False)) == []


@pytest.mark.parametrize("seats", [2, 4])
def test_false_alarms_among_honest_bots_are_rarer_than_the_rate_asked_for(seats):
    rng, strengths = random.Random(seats), [1.15**bot for bot in range(8)]
    pools = (
        [modelled(rng, rng.sample(range(8), seats), strengths) for _ in range(120)]
        for _ in range(60)
    )
    assert sum(bool(suspicious_pairs(pool, false_alarms=0.05)) for pool in pools) <= 3


def test_a_bot_that_meets_one_other_only_at_weak_tables_is_not_named():
    rng, strengths = random.Random(1), [4, 4, 1, 1, 1, 8, 8, 8]
    tables = [[0, 1, *rng.sample([2, 3, 4], 2)] for _ in range(100)]
    tables += [[rng.choice([0, 1]), 5, 6, 7] for _ in range(100)]
    tables += [rng.sample(range(2, 8), 4) for _ in range(100)]
    assert suspicious_pairs(modelled(rng, table, strengths) for table in tables) == []


def test_several_pairs_are_listed_clearest_first_whatever_the_order_of_matches():
    rng, lifts = random.Random(1), [(2, 3, 3), (0, 1, 9)]
    matches = [modelled(rng, rng.sample(range(8), 4), [1] * 8, lifts) for _ in range(600)]
    assert named(suspicious_pairs(matches)) == [(0, 1), (2, 3)]
    assert named(suspicious_pairs(reversed(matches))) == [(0, 1), (2, 3)]


def test_thrown_matches_at_a_table_of_two_are_named():
    rng = random.Random(1)
    matches = [modelled(rng, rng.sample(range(8), 2), [1] * 8, [(5, 2, 50)]) for _ in range(500)]
    assert named(suspicious_pairs(matches)) == [(5, 2)]


def test_the_same_gain_is_less_surprising_among_more_pairs():
    rng = random.Random(1)
    own = [modelled(rng, rng.sample(range(6), 4), [1] * 6, [(0, 1, 3)]) for _ in range(150)]
    honest = [m for m in own if not {0, 1} <= set(m.bots)]
    others = [
        MatchPoints(tuple(10 * copy + bot for bot in match.bots), match.points, match.deals)
        for copy in range(1, 11)
        for match in honest
    ]
    [alone], [in_a_crowd] = suspicious_pairs(own), suspicious_pairs(own + others)
    assert in_a_crowd.chance > 5 * alone.chance


def test_a_report_stops_at_its_limit():
    matches = [
        MatchPoints((4 * group + a, 4 * group + b), (12, 0) if (a, b) == (0, 1) else (6, 6), 12)
        for group in range(PAIR_LIMIT + 1)
        for a, b in [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)] * 15
    ]
    assert len(suspicious_pairs(matches)) == PAIR_LIMIT


@pytest.mark.parametrize(
    "matches",
    [
        [],
        [MatchPoints(("a", "b"), (12, 0), 12)] * 50,
        [MatchPoints(("a", other), (6, 6), 12) for other in "bc" * 20],
    ],
    ids=["no matches", "never apart", "always level"],
)
def test_nothing_to_compare_names_nobody(matches):
    assert suspicious_pairs(matches) == []


@pytest.mark.parametrize(
    ("bots", "totals", "deals"),
    [
        ("a", [0], 1),
        ("aa", [1, 0], 1),
        ("ab", [1], 1),
        ("ab", [0, 0], 0),
        ("ab", [2, 0], 1),
        ("ab", [math.nan, 0], 1),
    ],
)
def test_an_impossible_match_is_refused(bots, totals, deals):
    with pytest.raises(ValueError, match=r"needs 2 or more bots|cannot be the points"):
        MatchPoints(tuple(bots), tuple(totals), deals)


def test_a_weak_bot_is_not_named_for_winning_next_to_nothing_from_a_strong_one():
    rng, matches = random.Random(1), []
    for _ in range(3_000):
        a, b = rng.sample(range(12), 2)
        won = sum(rng.random() < 1 / (1 + 1.4 ** (a - b)) for _ in range(12))
        matches.append(MatchPoints((a, b), (won, 12 - won), 12))
    assert suspicious_pairs(matches) == []
    thrown = [MatchPoints((8, 2), (12, 0), 12)] * 10
    assert [(p.gainer, p.partner) for p in suspicious_pairs(matches[:500] + thrown)] == [(8, 2)]


@pytest.mark.parametrize(
    ("seats", "luck", "throws"),
    [(3, 1, False), (3, 1, True), (4, 1, False), (4, 1, True), (3, 0.3, False), (4, 0, False)],
)
def test_graded_bots_with_little_luck_are_not_named_at_a_larger_table(seats, luck, throws):
    def match(rng):
        bots, totals = rng.sample(range(12), seats), [0] * seats
        thrower = 8 if throws and 5 in bots else None
        for _ in range(12):
            form = [-math.inf if bot == thrower else rng.gauss(bot, luck) for bot in bots]
            for seat, own in enumerate(form):
                totals[seat] += sum(own > other for other in form)
        return MatchPoints(tuple(bots), tuple(totals), 12)

    rng = random.Random(1)
    assert named(suspicious_pairs(match(rng) for _ in range(800))) == [(5, 8)] * throws
