import com.google.gson.JsonElement; // [no cards]
import com.google.gson.JsonObject;
import com.google.gson.annotations.SerializedName;
import java.util.List;

/** All that the bot's seat can see. */
class Turn {
    List<String> legal;
    List<String> hand; // each card is text, such as "7H" [cards]
    JsonObject table; // the game's manual lists the fields [cards]
    JsonElement observation; // the game's manual says what it holds [no cards]
    List<String> moves; // all so far, in a game with no secrets [no cards]
    int seat;
    /** Names, by seat. */
    List<String> players;
    /** What happened since this bot's last turn in the deal. */
    List<JsonObject> events;
    String game;
    JsonObject options;
    /** From 0. */
    int deal;
    int deals;
    /** Seconds that each move may take for free. */
    @SerializedName("move_time") double moveTime;
    /** That, plus what is left of the bank. */
    @SerializedName("time_left") double timeLeft;
}
