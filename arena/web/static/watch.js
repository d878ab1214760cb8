// A spectator's table.
import { html } from "./dom.js";
import { Follower, pause } from "./follow.js";

const STEP_MS = 700;
const HURRIED_STEP_MS = 350;
const FAR_BEHIND = 12;
const POLL_MS = 700;
const BETWEEN_DEALS_MS = 2500;

const follower = new Follower();

function showScores({ scores, deal, deals, deals_played, over, void_reason }) {
  const rows = scores.toSorted((a, b) => b.points - a.points).map(({ name, points }) => {
    return html("tr", {}, html("th", { scope: "row" }, html("bdi", {}, name)), html("td", { class: "number" }, points));
  });
  follower.parts.scores.replaceChildren(...rows);
  const played = `The points are after ${deals_played} ${deals_played === 1 ? "deal" : "deals"}`;
  document.getElementById("progress").textContent = `Deal ${deal + 1} of ${deals}, slowed down. ${played}.`;
  if (void_reason) follower.end(`The match is void: ${void_reason}.`, "warn");
  else if (over) follower.end("The match is over.");
}

async function watch() {
  for (let deal, first; ; ) {
    while (document.hidden) await pause(POLL_MS);
    const answer = await follower.ask({ deal, first });
    showScores(answer);
    // It was called off in the middle of this deal, which is then not kept.
    if (answer.over && (deal ?? answer.deal) >= answer.deals_played) return;
    if (deal !== undefined && answer.deal !== deal) {
      await pause(POLL_MS);
      continue;
    }
    ({ deal, first } = answer);
    for (const step of answer.steps) {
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

watch().catch((error) => follower.end(error.message, "warn"));
