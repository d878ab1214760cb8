// Shows a deal under way, a step at a time and at a pace that a person can follow.
// The steps come from arena/web/live/watching.py.
import { html } from "./dom.js";
import { fetchSteps } from "./steps.js";
import { Table } from "./table.js";

const RETRY_MS = 2000;
const LOG_KEPT = 300;
const MARGIN_PX = 12;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Follower {
  parts = {};
  url;
  #table;

  constructor(tableOptions) {
    const root = document.getElementById("follow");
    for (const part of document.querySelectorAll("[data-part]")) this.parts[part.dataset.part] = part;
    this.url = root.dataset.url;
    const height = () => innerHeight - scrollY - this.parts.table.getBoundingClientRect().top - MARGIN_PX;
    this.#table = new Table(this.parts.table, { height, ...tableOptions });
    // The Back button may bring the page out of memory, with a position that is long gone.
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }

  /** The site's answer, however many tries it takes. Throws if it has refused for good. */
  async ask(query, body) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    for (let failed; ; await pause(RETRY_MS)) {
      try {
        const answer = await fetchSteps(`${this.url}?${new URLSearchParams(given)}`, { cache: "no-store", ...post });
        if (failed) this.#setReachable(true);
        return answer;
      } catch (error) {
        if (error.status < 500 && error.status !== 429) throw error;
        failed = true;
        this.#setReachable(false, `The table is out of reach: ${error.message}. What you see may be old. Trying again…`);
      }
    }
  }

  #setReachable(reachable, text = "") {
    Object.assign(this.parts.unreachable, { hidden: reachable, textContent: text });
    this.#table.fit();
  }

  /** Draw a step, and log it under its number. */
  show(step, number) {
    const { sentence, notices, moves } = this.parts;
    sentence.textContent = step.sentence;
    if (step.incidents || number === 0) notices.replaceChildren(...(step.incidents ?? []).map(notice));
    this.draw(step.frame);
    if (number === 0) this.#table.fit(1);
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
    ending.classList.remove("good", "warn");
    ending.classList.add(tone);
    outcome.textContent = text;
    ending.hidden = false;
    if (!table.hasChildNodes()) sentence.textContent = "";
    this.#table.fit();
  }
}

function notice(text) {
  return html("p", { class: "notice warn" }, text);
}
