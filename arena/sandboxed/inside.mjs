// Runs the bot.js of a project from `arena new --lang node` inside a sandbox, where there is no
// gRPC. It speaks as inside.py does, and calls `move` with the same values that the project's own
// session.js would give it.

import { existsSync, writeFileSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const say = (answer) => writeSync(1, `${JSON.stringify(answer)}\n`);
const cut = (text) => String(text ?? "").slice(0, 500);
process.stdout.write = process.stderr.write.bind(process.stderr); // console.log goes to its log

const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** As protobuf gives it: with names in camelCase, and without the fields that are not set. */
function asMessage(fields) {
  const set = Object.entries(fields).filter(([, value]) => value !== null);
  return Object.fromEntries(set.map(([name, value]) => [camelCase(name), value]));
}

function asEvent({ kind, ...fields }) {
  return { kind: camelCase(kind), [camelCase(kind)]: asMessage(fields) };
}

function termsOf(line) {
  return {
    game: line.game,
    rules: line.rules ?? "",
    players: line.table_size,
    options: Object.fromEntries(Object.entries(line.options).map(([k, v]) => [k, String(v)])),
    deals: line.deals,
    moveTimeMs: Math.round(1000 * line.move_time),
    bankMs: Math.round(1000 * line.bank),
  };
}

/** A phrase for the record, which is public, and the stack. */
function failure(error) {
  const traceback = String(error?.stack ?? error).slice(0, 4000);
  const place = traceback.match(/([^/\\]+\.[cm]?js:\d+)/);
  return { error: cut(error?.name ?? "Error") + (place ? ` at ${place[1]}` : ""), traceback };
}

const match = {};
let [start, bot, deal, history, turnId] = [null, null, -1, [], 0];

async function hear(line) {
  if (!line.legal) {
    start = line;
    // An older Node.js takes a bot.js that came without its project for CommonJS.
    const isLone = process.argv[1].endsWith(".js") && !existsSync("package.json");
    if (isLone && !process.features.require_module) {
      writeFileSync("package.json", '{"type": "module"}');
    }
    bot = await import(pathToFileURL(process.argv[1]));
    return { skip: bot.skipForcedMoves === true };
  }
  if (line.deal !== deal) [deal, history] = [line.deal, []];
  const events = line.events.map(asEvent);
  const turn = {
    matchId: start.match,
    turnId: ++turnId,
    deal,
    legal: line.legal,
    view: { seat: line.seat, hand: line.hand, table: asMessage(line.table), events },
    firstEvent: history.length,
    timeLeftMs: Math.floor(1000 * line.time_left),
    refusal: line.refusal ?? "",
  };
  history = [...history, ...events];
  if (start.rules) {
    const view = { seat: line.seat, observation: JSON.stringify(line.observation), events };
    Object.assign(turn, { view, observation: line.observation, moves: line.moves });
  }
  const move = await bot.move(turn, Object.assign(match, { terms: termsOf(start), history }));
  return { move: cut(String(move)), note: cut(turn.note) };
}

for await (const text of createInterface({ input: process.stdin })) {
  say(await hear(JSON.parse(text)).catch(failure));
}
process.exit(0);
