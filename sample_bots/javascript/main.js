// Plays bot.js in the arena at $ARENA_SERVER, as the bot that $ARENA_TOKEN belongs to.

import { dial } from "./dial.js";
import { Session } from "./session.js";
import { BotThread } from "./thread.js";

const { ARENA_SERVER, ARENA_TOKEN, ARENA_CA, ARENA_MATCHES_AT_ONCE } = process.env;
const bot = new BotThread();
const session = new Session(bot, Number(ARENA_MATCHES_AT_ONCE ?? 1));

// The first Ctrl-C finishes the open matches. The second quits, and forfeits them.
for (const signal of ["SIGINT", "SIGTERM", "SIGBREAK"]) {
  process.on(signal, () => (session.leaving ? session.quit() : session.leave()));
}

try {
  if (!ARENA_SERVER || !ARENA_TOKEN) {
    throw new Error("set ARENA_SERVER to HOST:PORT, and ARENA_TOKEN to the token of `arena submit`");
  }
  await bot.loaded;
  await dial(session, ARENA_SERVER, ARENA_TOKEN, ARENA_CA);
  process.exit(0);
} catch (error) {
  console.error(error.message);
  process.exit(2);
}
