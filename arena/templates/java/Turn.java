import com.google.gson.JsonObject;
import com.google.gson.annotations.SerializedName;
import java.util.List;

/** All that the bot's seat can see. Cards are text, such as "7H". */
class Turn {
    List<String> legal;
    List<String> hand;
    int seat;
    /** Names, by seat. */
    List<String> players;
    /** The game's manual lists the fields. */
    JsonObject table;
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
