/** The bot's play. A new instance plays each match. */
class Bot {
    /** Returns one of {@code turn.legal}: here, the middle one. */
    String move(Turn turn) {
        return turn.legal.get(turn.legal.size() / 2);
    }
}
