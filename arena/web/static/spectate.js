// Follows a match as a watcher. The moves are slowed down, and the points are not.
import { html } from "./dom.js";
import { pause } from "./follow.js";

const STEP_MS = 700;
const HURRIED_STEP_MS = 350;
const FAR_BEHIND = 12;
const POLL_MS = 700;
const BETWEEN_DEALS_MS = 2500;
// As in arena/web/live/watching.py.
const NO_STEPS = 10_000_000;

/** Resolves at the match's last move, or at the first move after `wanted()` has turned false. */
export async function spectate(follower, wanted = () => true) {
  let stopped = false;
  const goesOn = () => !stopped && wanted();
  const parts = [keepScore(follower, goesOn), showDeals(follower, goesOn)];
  try {
    await Promise.all(parts);
  } finally {
    stopped = true;
    await Promise.allSettled(parts);
  }
}

async function keepScore(follower, goesOn) {
  for (; goesOn(); await pause(POLL_MS)) {
    if (document.hidden) continue;
    const { scores, deals, deals_played, over, void_reason } = await follower.ask({ first: NO_STEPS });
    const rows = scores.toSorted((a, b) => b.points - a.points).map(({ name, points }) => {
      return html("tr", {}, html("th", { scope: "row" }, html("bdi", {}, name)), html("td", { class: "number" }, points));
    });
    follower.parts.scores.replaceChildren(...rows);
    follower.parts.scored.textContent = `Points after ${deals_played} of ${deals} ${deals === 1 ? "deal" : "deals"}`;
    if (void_reason) return follower.end(`The match is void: ${void_reason}.`, "warn");
    if (over) return follower.end("The match is over.");
  }
}

async function showDeals(follower, goesOn) {
  for (let deal, first; goesOn(); ) {
    while (document.hidden) await pause(POLL_MS);
    const answer = await follower.ask({ deal, first });
    // It was called off in the middle of this deal, which is then not kept.
    if (answer.over && (deal ?? answer.deal) >= answer.deals_played) return;
    if (deal !== undefined && answer.deal !== deal) {
      await pause(POLL_MS);
      continue;
    }
    ({ deal, first } = answer);
    follower.parts.progress.textContent = `Deal ${deal + 1} of ${answer.deals}, slowed down.`;
    for (const step of answer.steps) {
      if (!goesOn()) return;
      follower.show(step, first++);
      await pause(!answer.over && answer.moves - first > FAR_BEHIND ? HURRIED_STEP_MS : STEP_MS);
    }
    if (first > answer.moves && deal < answer.deals_played) {
      if (answer.over && deal + 1 === answer.deals_played) return;
      await pause(answer.steps.length ? BETWEEN_DEALS_MS : POLL_MS);
      // While the match lasts, skip to the deal under way.
      if (deal + 1 < answer.deals) [deal, first] = [answer.over ? deal + 1 : Math.min(answer.deals_played, answer.deals - 1), 0];
    } else if (!answer.steps.length) {
      await pause(POLL_MS);
    }
  }
}
