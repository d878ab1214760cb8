// Runs bot.js on a thread of its own. On the main one, a long thought would keep gRPC from
// answering the arena's keepalive pings, and the arena would hang up.

import { once } from "node:events";
import { Worker, isMainThread, parentPort } from "node:worker_threads";

// A move that is still not made this long after its match has ended is taken to be stuck.
const STUCK_MS = 5000;

export class BotThread {
  /** As bot.js exports it. If true, `move` is not called when there is only one legal move. */
  skipForcedMoves = false;
  #worker;
  #asked = new Map();
  #count = 0;

  constructor() {
    this.#start();
    /** Rejects if bot.js cannot be imported. */
    this.loaded = once(this.#worker, "message").then(([choices]) => Object.assign(this, choices));
  }

  /** The bot's `{move, note}`, as text. Rejects with the name of whatever the bot threw. */
  move(turn, { terms, history }) {
    if (!this.#worker) this.#start();
    const id = ++this.#count;
    const question = { id, matchId: turn.matchId, turn, terms, history };
    this.#worker.postMessage(question);
    return new Promise((resolve, reject) => this.#asked.set(id, { question, resolve, reject }));
  }

  forget(matchId) {
    this.#worker?.postMessage({ matchId });
    for (const [id, { question }] of this.#asked) {
      if (question.matchId !== matchId) continue;
      setTimeout(() => this.#asked.has(id) && this.#replace(matchId), STUCK_MS);
    }
  }

  /** Starts a new thread, and asks it again for the moves of the other matches. */
  #replace(stuckMatchId) {
    this.#worker.removeAllListeners("exit").terminate();
    this.#start();
    for (const [id, { question }] of this.#asked) {
      if (question.matchId === stuckMatchId) this.#asked.delete(id);
      else this.#worker.postMessage(question);
    }
  }

  #start() {
    this.#worker = new Worker(new URL(import.meta.url));
    this.#worker.on("message", ({ id, move, note, thrown }) => {
      const asked = this.#asked.get(id);
      this.#asked.delete(id);
      if (move === undefined) asked?.reject({ name: thrown });
      else asked?.resolve({ move, note });
    });
    this.#worker.on("error", console.error);
    this.#worker.on("exit", () => {
      for (const { reject } of this.#asked.values()) reject({ name: "the bot's thread ended" });
      this.#asked.clear();
      this.#worker = null;
    });
  }
}

if (!isMainThread) {
  const { move, skipForcedMoves = false } = await import("./bot.js");
  const matches = new Map();
  parentPort.on("message", async ({ id, matchId, turn, terms, history }) => {
    if (!turn) return matches.delete(matchId);
    const match = Object.assign(matches.get(matchId) ?? {}, { terms, history });
    matches.set(matchId, match);
    try {
      const chosen = String(await move(turn, match));
      // The arena cuts a note to 200 characters, and protobuf refuses half of one.
      const note = String(turn.note ?? "").slice(0, 402).replace(/\p{Surrogate}/gu, "?");
      parentPort.postMessage({ id, move: chosen, note });
    } catch (error) {
      console.error(error);
      parentPort.postMessage({ id, thrown: String(error?.name ?? "") });
    }
  });
  parentPort.postMessage({ skipForcedMoves });
}
