// The bot's play. This is the file to change.

/**
 * Returns one of `turn.legal`: here, the middle one. It may be `async`, or think for as long as its
 * clock allows: it runs on a thread of its own.
 *
 * `turn` is the Turn of play.proto, with its fields in camelCase. `turn.observation` is what seat
 * `turn.view.seat` sees: the game's manual says what it holds. In a game with no secrets,
 * `turn.moves` has all the moves so far. `match.terms` has the game and the clock. Keep anything
 * else that you need on `match`.
 */
export function move(turn, match) {
  return turn.legal[Math.floor(turn.legal.length / 2)];
}
