"""Can `arena review` be trusted? Whether it finds planted blunders, and its moves hold up."""

import argparse
import random
from dataclasses import replace
from itertools import count
from time import process_time

from arena import lab
from arena.lab.review.playouts import Z_99, Playouts
from arena.lab.review.positions import Position, positions
from arena.lab.review.reviewing import SAMPLES
from arena.lab.simulation import Score
from arena.sdk import Bot, MatchInfo, Turn
from sample_bots.counter import Counter
from sample_bots.low import Low
from sample_bots.search import Search

HALF_A_POINT = 0.45, 0.55
PLAYOUTS_A_MOVE = 600


class Careful(Search):
    """`search`, with a clock that counts playouts, so that it plays alike on any machine."""

    def __init__(self) -> None:
        ticks = count()
        super().__init__(clock=lambda: next(ticks) * 0.1 / PLAYOUTS_A_MOVE)


def gains(position: Position, moves: list[str], guesses: int, seed: str) -> dict[str, Score]:
    found = {move: Score() for move in moves}
    Playouts(position, seed).add(found, guesses)
    return found


def blunder(position: Position) -> str | None:
    """A move that costs half a point against the one played, by guesses that no review sees."""
    others = [move for move in position.legal if move != position.played]
    for guesses, slack in (30, 0.2), (200, 0.07), (2000, 0.0):
        found = gains(position, others, guesses, f"plant-{guesses}") if others else {}
        low, high = HALF_A_POINT[0] - slack, HALF_A_POINT[1] + slack
        others = [move for move, gain in found.items() if low <= -gain.mean <= high][:2]
    return others[0] if others else None


def with_blunder(
    match: lab.MatchRecord, at: Position, move: str, bot: type[Bot]
) -> lab.MatchRecord:
    """That one deal, in which the same bots play on after the blunder."""
    deal, terms = match.deals[at.deal], match.terms
    info = MatchInfo(match.id, terms.setup, 1, terms.move_time, terms.bank, False)
    moves, state = [*deal.moves[: at.at_move], move], match.record(deal).start()
    for made in moves:
        state.play(made)
    while (seat := state.to_move) is not None:
        seen = tuple(state.events(seat))
        turn: Turn = Turn(info, 0, ("",) * 4, state.view(seat), state.legal[:], seen, seen, 10.0)
        moves.append(str((bot() if seat == at.view.seat else Low()).move(turn)))
        state.play(moves[-1])
    return replace(match, deals=(replace(deal, moves=tuple(moves)),))


def find_planted(game: str, bot: type[Bot], matches: int, plants: int) -> None:
    ranks: list[int | None] = []
    for seed in range(matches):
        match = lab.play([bot, "low", "low", "low"], game, seed=seed)
        # Each turn is judged alone, so a blunder changes nothing in the other eleven deals.
        base, turns = lab.review(match, bot.__name__).mistakes, list(positions(match, 0))
        random.seed(seed)
        random.shuffle(turns)
        for at in turns:
            if len(ranks) < (seed + 1) * plants and (move := blunder(at)):
                own = lab.review(with_blunder(match, at, move, bot), bot.__name__).mistakes
                cost = next((m.cost for m in own if m.position.at_move == at.at_move), None)
                rivals = [*own, *(m for m in base if m.position.deal != at.deal)]
                ranks.append(None if cost is None else 1 + sum(m.cost > cost for m in rivals))
    named, top = sum(rank is not None for rank in ranks), sum((rank or 9) <= 3 for rank in ranks)
    print(
        f"{game}, {bot.__name__}: of {len(ranks)} blunders, {named} are named, {top} in the top 3"
    )


def hold_up(game: str, matches: int) -> None:
    named = held = inside = 0
    seconds = 0.0
    for seed in range(matches):
        match, began = lab.play(["counter", "low", "low", "low"], game, seed=seed), process_time()
        mistakes = lab.review(match, "counter").mistakes
        seconds = max(seconds, process_time() - began)
        for mistake in mistakes:
            [gain] = gains(mistake.position, [mistake.better], 10 * SAMPLES, "again").values()
            named += 1
            held += gain.mean > Z_99 * gain.standard_error
            inside += mistake.cost_low <= gain.mean <= mistake.cost_high
    print(f"{game}: of {named} named moves, {held} hold up, {inside} inside their interval")
    print(f"{game}: the slowest review took {seconds:.1f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=4)
    parser.add_argument("--plants", type=int, default=8, help="in each match")
    args = parser.parse_args()
    for game in ("farmer-henry", "handmaiden"):
        hold_up(game, args.matches)
        for bot in Careful, Counter:
            find_planted(game, bot, args.matches, args.plants)
    print(f"In all, {process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
