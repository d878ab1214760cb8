// Shows a deal under way, a step at a time and at a pace that a person can follow.
// The steps come from arena/web/live/glimpse.py.
import { html } from "./dom.js";
import { fetchReel } from "./reel.js";
import { CardTable } from "./table.js";

const RETRY_MS = 2000;
const LOG_KEPT = 300;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Follower {
  parts = {};
  #url;
  #table;

  constructor(tableOptions) {
    const root = document.getElementById("follow");
    for (const part of root.querySelectorAll("[data-part]")) this.parts[part.dataset.part] = part;
    this.#url = root.dataset.url;
    this.#table = new CardTable(this.parts.table, tableOptions);
  }

  /** The site's answer, however many tries it takes. Throws if it has refused for good. */
  async ask(query, body) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    for (let failed; ; await pause(RETRY_MS)) {
      try {
        const answer = await fetchReel(`${this.#url}?${new URLSearchParams(given)}`, post);
        failed?.remove();
        return answer;
      } catch (error) {
        if (error.status < 500 && error.status !== 429) throw error;
        failed = notice(`The table is out of reach: ${error.message}. Trying again…`);
        this.parts.notices.replaceChildren(failed);
      }
    }
  }

  /** Draw a step, and log it under its number. */
  show(step, number) {
    const { sentence, notices, moves } = this.parts;
    this.draw(step.frame);
    sentence.textContent = step.sentence;
    if (step.incidents || number === 0) notices.replaceChildren(...(step.incidents ?? []).map(notice));
    moves.append(html("li", {}, html("span", { class: "muted" }, number || ""), html("span", {}, step.sentence)));
    if (moves.children.length > LOG_KEPT) moves.firstChild.remove();
    moves.scrollTop = moves.scrollHeight;
  }

  draw(frame) {
    this.#table.draw(frame);
  }

  /** Say how it ended. `tone` is good or warn. */
  end(text, tone = "good") {
    const { ending, outcome, sentence, table } = this.parts;
    ending.classList.replace("good", tone);
    outcome.textContent = text;
    ending.hidden = false;
    if (!table.hasChildNodes()) sentence.textContent = "";
  }
}

function notice(text) {
  return html("p", { class: "notice warn" }, text);
}
