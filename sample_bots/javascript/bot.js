// The bot's play. This is the file to change.

const RANKS = "23456789TJQKA";
const isCard = (move) => /^[2-9TJQKA][CDHS]$/.test(move);

/**
 * Returns one of `turn.legal`: here, the lowest card. It may be `async`, or think for as long as its
 * clock allows: it runs on a thread of its own.
 *
 * `turn` is the Turn of play.proto, with its fields in camelCase. `turn.view` is the game's own
 * message: `seat`, `hand`, `table` and `events`. `match.terms` has the game and the clock, and
 * `match.history` has the deal's events so far. Keep anything else that you need on `match`.
 */
export function move(turn, match) {
  const cards = turn.legal.filter(isCard);
  cards.sort((a, b) => RANKS.indexOf(a[0]) - RANKS.indexOf(b[0]));
  return cards[0] ?? turn.legal[0];
}
