// The conversation that play.proto describes. It outlives any one stream.

import { randomBytes } from "node:crypto";

export class Session {
  /** Whether it takes no more matches, and whether it wants no more streams. */
  leaving = false;
  over = false;
  #matches = new Map();
  #stream = null;

  constructor(bot, matchesAtOnce = 1) {
    this.bot = bot;
    this.matchesAtOnce = matchesAtOnce;
  }

  /** Starts to talk on a new stream. Pass each of its messages to `hear`. */
  attach(stream) {
    this.#stream = stream;
    this.#send({ hello: { matchesAtOnce: this.leaving ? 0 : this.matchesAtOnce } });
  }

  detach() {
    this.#stream = null;
  }

  leave() {
    this.leaving = true;
    this.#send({ capacity: { matchesAtOnce: 0 } });
    if (this.#matches.size === 0) this.quit();
  }

  quit() {
    this.over = true;
    this.#send({ goodbye: {} });
    this.#stream?.end();
    this.detach();
  }

  hear(message) {
    const body = message[message.kind];
    switch (message.kind) {
      case "welcome":
        console.error(`Connected as ${body.bot}, version ${body.version}, in ${body.pool}.`);
        for (const id of this.#matches.keys()) {
          if (!body.openMatchIds.includes(id)) this.#forget(id);
        }
        break;
      case "offer":
        this.#accept(body);
        break;
      case "turn":
        this.#answer(body);
        break;
      case "dealEnd":
        for (const incident of body.incidents) console.error(`Deal ${body.deal + 1}: ${incident}`);
        break;
      case "matchEnd":
        this.#forget(body.matchId);
        break;
      case "ping":
        this.#send({ pong: { id: body.id } });
        break;
      case "notice":
        console.error(body.text);
        break;
    }
  }

  #accept({ matchId, terms }) {
    // After a reconnection the offer comes again.
    if (!this.#matches.has(matchId)) {
      const contribution = randomBytes(32).toString("hex");
      this.#matches.set(matchId, { terms, history: [], contribution });
    }
    const { contribution } = this.#matches.get(matchId);
    this.#send({ ready: { matchId, contribution, skipForcedMoves: this.bot.skipForcedMoves } });
  }

  async #answer(turn) {
    const { matchId, turnId } = turn;
    try {
      const match = this.#matches.get(matchId);
      match.history = [...match.history.slice(0, turn.firstEvent), ...(turn.view.events ?? [])];
      if (turn.view.observation) {
        turn.observation = JSON.parse(turn.view.observation);
        turn.moves = match.history.flatMap(({ moved }) => moved?.move ?? []);
      }
      this.#send({ move: { matchId, turnId, ...(await this.bot.move(turn, match)) } });
    } catch (error) {
      this.#send({ failure: { matchId, turnId, detail: error?.name ?? "" } });
    }
  }

  #forget(matchId) {
    this.#matches.delete(matchId);
    this.bot.forget(matchId);
    if (this.leaving && this.#matches.size === 0) this.quit();
  }

  // With no stream it is dropped: the arena asks again on the next.
  #send(message) {
    this.#stream?.write({ messages: [message] });
  }
}
