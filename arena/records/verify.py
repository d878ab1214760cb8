"""Checks an exported match with nothing but the rules: seeds, every move, points and places."""

from collections.abc import Iterator

from arena.records.match_json import ClaimedDeal, ClaimedMatch
from arena.referee import seeds
from arena.referee.deal import Deal, stand_in
from arena.referee.results import MatchRecord, scored
from engine import InputError, MoveError, Record, find_game
from engine.cards import is_seed
from engine.observed import AbsentGame
from engine.text import quote


def mismatches(data: object) -> list[str]:
    """A sentence for each thing that is wrong. Raises `InputError` if it is no match at all."""
    claimed = ClaimedMatch.read(data)
    if isinstance(game := find_game(claimed.game, claimed.rules), AbsentGame):
        raise game.absence()
    try:
        return list(_match_mismatches(claimed, claimed.record()))
    except InputError as error:
        return [str(error)]


def _match_mismatches(claimed: ClaimedMatch, match: MatchRecord) -> Iterator[str]:
    contributions = [entrant.contribution for entrant in match.entrants]
    if not all(map(is_seed, [match.secret, *contributions])):
        yield "the secret and each contribution must be 64 lower-case hex digits"
    if claimed.commitment != seeds.commitment(match.secret):
        yield "the commitment is not the SHA-256 of the secret"
    if claimed.players not in (None, len(contributions)):
        yield f"it has {len(contributions)} entrants for {claimed.players} players"
    for number, deal in enumerate(claimed.deals):
        seed = seeds.deal_seed(match.secret, contributions, number, match.terms.setup.repeats)
        if match.old_shuffle:
            seed = Record(match.terms.setup, seed, tuple(deal.moves)).fitting_seed()
        for mismatch in _deal_mismatches(deal, Deal(match.terms.setup, number, seed), match):
            yield f"deal {number + 1}: {mismatch}"
    if claimed.checksum not in (None, match.checksum):
        yield "the checksum is not that of these moves"
    if claimed.status == "void":
        return
    if not match.deals:
        yield "it is finished, but has no deals"
    for said, true in zip(claimed.entrants, scored(match.entrants, match.deals), strict=True):
        for key in ("points", "place", "forfeits", "left"):
            if getattr(said, key) != getattr(true, key) and (key, said.left) != ("left", None):
                yield (
                    f"{quote(said.bot)} has {key} {getattr(said, key)},"
                    f" but the deals give {getattr(true, key)}"
                )


def _deal_mismatches(claimed: ClaimedDeal, deal: Deal, match: MatchRecord) -> Iterator[str]:
    if claimed.engine_record().setup != match.terms.setup or claimed.deck is not None:
        yield "its game, players, options or deck are not the match's"
    if claimed.seed != deal.seed:
        yield "its seed does not follow from the secret and the contributions"
    if tuple(claimed.seats) != deal.seats:
        yield f"its seats are {claimed.seats}, but the rotation gives {list(deal.seats)}"
    forfeited_at = {forfeit.seat: forfeit.at_move for forfeit in claimed.forfeits}
    if claimed.moves[: (opened := len(deal.moves))] != deal.moves:
        yield "its opening does not follow from its seed"
        return
    for made, move in enumerate(claimed.moves[opened:], opened):
        seat, legal = deal.state.to_move, deal.state.legal
        try:
            deal.play(move)
        except MoveError as error:
            yield f"move {made + 1}: {error}"
            return
        if seat in forfeited_at and made >= forfeited_at[seat] and move != stand_in(legal):
            yield f"move {made + 1}: the stand-in would have played {stand_in(legal)}"
    if deal.state.places is None:
        yield "its moves stop before the end"
        return
    for seat, at_move in forfeited_at.items():
        deal.forfeit(seat)
        if not opened <= at_move < len(claimed.moves):
            yield f"seat {seat} forfeits after {at_move} moves, which is outside the deal"
    true = deal.record()
    if true.given_points and claimed.points is None:
        yield f"it has no points, but its moves give {list(true.points)}"
    for key, said, right in (
        ("places", claimed.places, true.places),
        ("points", claimed.points, true.points),
        ("winnings", claimed.winnings, true.winnings),
    ):
        if said is not None and said != list(right):
            yield f"its {key} are {said}, but its moves give {list(right)}"
