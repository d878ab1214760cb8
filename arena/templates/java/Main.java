import com.google.gson.Gson;
import com.google.gson.TypeAdapter;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/** Reads each turn from standard input, and prints the move that Bot chooses. */
public class Main {
    public static void main(String[] arguments) throws IOException {
        Bot bot = new Bot();
        TypeAdapter<Turn> turns = new Gson().getAdapter(Turn.class);
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            if (!line.isBlank()) {
                System.out.println(bot.move(turns.fromJson(line)));
            }
        }
    }
}
