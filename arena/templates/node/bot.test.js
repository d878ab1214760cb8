import assert from "node:assert/strict";
import { test } from "node:test";

import { move } from "./bot.js";

const match = { terms: {}, history: [] };
const turn = (hand, legal) => ({ legal, view: { seat: 0, hand, table: {}, events: [] } });

test("it plays one of the legal cards", async () => {
  const legal = ["KH", "QS"];
  assert.ok(legal.includes(await move(turn(["7C", "KH", "QS"], legal), match)));
});

test("it copes when no card may be played", async () => {
  assert.equal(await move(turn(["7C"], ["take"]), match), "take");
});
