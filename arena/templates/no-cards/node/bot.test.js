import assert from "node:assert/strict";
import { test } from "node:test";

import { move } from "./bot.js";

test("it plays one of the legal moves", async () => {
  // Put a position of your game here.
  const turn = { legal: ["1", "2"], observation: {}, moves: [], view: { seat: 0 } };
  assert.ok(turn.legal.includes(await move(turn, { terms: {}, history: [] })));
});
