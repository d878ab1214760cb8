// A person's table. Moves can be pressed only once the table has caught up with the referee.
import { Follower, pause } from "./follow.js";

const STEP_MS = 650;
const HURRIED_STEP_MS = 80;
const POLL_MS = 250;
const ON_TURN_POLL_MS = 3000;
const LOW_SECONDS = 30;

const clock = document.getElementById("clock");
let pressed = null;
let wake = () => {};
let deadline = null;

const follower = new Follower({
  onMove(move) {
    pressed = move;
    wake();
  },
});

function tick() {
  clock.classList.toggle("stopped", deadline === null);
  if (deadline === null) return;
  const seconds = Math.max(0, Math.floor((deadline - performance.now()) / 1000));
  clock.value = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  clock.classList.toggle("error", seconds < LOW_SECONDS);
}

function finish({ match, void_reason }, frame) {
  document.getElementById("leave").hidden = true;
  if (void_reason) return follower.end(`The deal was called off: ${void_reason}.`, "warn");
  const { notes } = frame.seats[frame.bottom];
  const forfeited = notes.some(({ text }) => text === "Forfeited");
  const outcome = forfeited ? "You forfeited the deal, so the stand-in played on." : `You finished in ${notes[0].text}.`;
  Object.assign(follower.parts.replay, { href: `/matches/${match}`, hidden: false });
  follower.end(outcome, forfeited ? "warn" : "good");
}

async function play() {
  let first, frame, offered, match;
  for (let move; ; ) {
    const answer = await follower.ask({ first }, move);
    const { steps, turn } = answer;
    match ||= answer.match;
    if (answer.match !== match) throw new Error("you have sat down at another, in a different tab");
    if (move) offered = null;
    move = undefined;
    deadline = turn ? performance.now() + turn.seconds * 1000 : null;
    tick();
    const rejoining = first === undefined && answer.first > 0;
    first = answer.first ?? first;
    for (const [at, step] of steps.entries()) {
      frame = step.frame;
      follower.show({ ...step, frame: { ...frame, legal: [] } }, first++);
      const hurry = answer.over && frame.seats[frame.bottom].size === 0;
      if (at + 1 < steps.length && !rejoining) await pause(hurry || step.stand_in ? HURRIED_STEP_MS : STEP_MS);
    }
    if (first <= answer.moves) continue;
    if (answer.over) return finish(answer, frame);
    if (!turn) {
      await pause(steps.length ? STEP_MS : POLL_MS);
      continue;
    }
    if (offered !== turn.id) {
      [offered, pressed] = [turn.id, null];
      follower.draw(frame);
    }
    // It asks again now and then, in case the clock has run out or another tab has moved.
    if (!pressed) await Promise.race([new Promise((resolve) => (wake = resolve)), pause(ON_TURN_POLL_MS)]);
    if (pressed) move = { match, turn: turn.id, move: pressed };
  }
}

setInterval(tick, 250);
play()
  .catch((error) => follower.end(`This table is closed: ${error.message}.`, "warn"))
  .finally(() => {
    deadline = null;
    for (const control of follower.parts.table.querySelectorAll("button, input")) control.disabled = true;
  });
