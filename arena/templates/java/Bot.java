import java.util.Collections;
import java.util.Comparator;

/** The bot's play. A new instance plays each match. */
class Bot {
    private static final String RANKS = "23456789TJQKA";

    /** Returns one of {@code turn.legal}: here, the lowest card. */
    String move(Turn turn) {
        return Collections.min(turn.legal, Comparator.comparingInt(Bot::strength));
    }

    /** Orders cards such as "7H" by rank. A move such as "draw" comes after them all. */
    private static int strength(String move) {
        return move.length() == 2 ? RANKS.indexOf(move.charAt(0)) : RANKS.length();
    }
}
