// The replay's controls. The address holds its place: #deal=3&move=17&view=all.
import { copy, html } from "./dom.js";
import { loadSteps } from "./steps.js";
import { Table } from "./table.js";

const PAUSE_SHAPE = "M6 4h4v16H6zM14 4h4v16h-4z";
// Safari throws if the address is rewritten on every step of a fast scrub.
const ADDRESS_DELAY_MS = 150;
const MARGIN_PX = 20;
const REMARK_PX = 64;

class Replay {
  #root;
  #parts = {};
  #table;
  #loaded = null;
  #move = 0;
  #loads = 0;
  #playing = null;
  #addressTimer = null;
  #playShape;

  constructor(root) {
    this.#root = root;
    for (const part of root.querySelectorAll("[data-part]")) this.#parts[part.dataset.part] = part;
    const { first, back, play, forward, last, scrubber, deal, viewer, link, enlarge, table, skip } = this.#parts;
    // The controls and the whole table share one screen.
    const below = () => MARGIN_PX + (this.#loaded?.steps.some((step) => step.mark || step.note) ? REMARK_PX : 0);
    const height = () => innerHeight - (table.getBoundingClientRect().top - root.getBoundingClientRect().top) - below();
    this.#table = new Table(table, { height });
    this.#playShape = play.querySelector("path").getAttribute("d");

    first.onclick = () => this.#seek(0);
    back.onclick = () => this.#seek(this.#move - 1);
    play.onclick = () => this.#setPlaying(!this.#playing);
    forward.onclick = () => this.#seek(this.#move + 1);
    last.onclick = skip.onclick = () => this.#seek(Infinity);
    scrubber.oninput = () => this.#seek(scrubber.valueAsNumber);
    deal.onchange = () => this.#load(0);
    viewer.onchange = () => this.#load(this.#move);
    link.onclick = () => copy(new URL(this.#address(this.#move), location).href, link);
    enlarge.hidden = !document.fullscreenEnabled;
    enlarge.onclick = () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen());
    document.addEventListener("keydown", (event) => this.#key(event));
    // Some browsers press a button when Space is let go.
    document.addEventListener("keyup", (event) => event.key === " " && isOurs(event) && event.preventDefault());
    window.addEventListener("hashchange", () => this.#follow());
    new ResizeObserver(() => this.#centreList()).observe(this.#parts.moves);
    this.#follow();
  }

  /** Go where the address says. What it leaves out, or gets wrong, stays as it is. */
  async #follow() {
    const wanted = new URLSearchParams(location.hash.slice(1) || "deal=1&view=all");
    const linked = location.hash !== "" && wanted.has("deal");
    if (!wanted.has("deal") && this.#loads) return;
    for (const [key, list] of [["deal", this.#parts.deal], ["view", this.#parts.viewer]]) {
      if ([...list.options].some(({ value }) => value === wanted.get(key))) list.value = wanted.get(key);
    }
    this.#setPlaying(false);
    await this.#load(parseInt(wanted.get("move"), 10) || 0, linked);
    if (linked) this.#root.scrollIntoView({ block: "nearest" });
  }

  async #load(move, remember = true) {
    const { deal, viewer, scrubber, moves } = this.#parts;
    const load = ++this.#loads;
    clearTimeout(this.#addressTimer);
    this.#loaded = null;
    this.#root.setAttribute("aria-busy", "true");
    const url = `${this.#root.dataset.dealsUrl}/${deal.value}/${viewer.value}.json`;
    const loaded = await loadSteps(url).catch((error) => error);
    if (load !== this.#loads) return;
    this.#root.setAttribute("aria-busy", "false");
    if (loaded instanceof Error) return this.#fail(loaded, move);
    this.#loaded = loaded;
    scrubber.max = loaded.steps.length - 1;
    moves.replaceChildren(...loaded.steps.map((step, number) => this.#listed(step, number)));
    for (const link of document.querySelectorAll("a[data-deal]")) {
      link.setAttribute("aria-current", link.dataset.deal === deal.value);
    }
    this.#show(move, remember);
    this.#table.fit(1);
  }

  #fail(error, move) {
    const { sentence, table, moves, notices } = this.#parts;
    const retry = html("button", { type: "button", class: "small" }, "Try again");
    retry.onclick = () => this.#load(move);
    this.#setPlaying(false);
    for (const part of [sentence, table, moves]) part.replaceChildren();
    notices.replaceChildren(notice("bad", `The deal could not be loaded: ${error.message}. `, retry));
  }

  #listed(step, number) {
    const link = html(
      "a",
      { href: this.#address(number), tabindex: -1 },
      html("span", { class: "muted" }, number || ""),
      html("span", {}, step.sentence, " ", step.incidents && html("span", { class: "badge warn" }, "Incident"), badges(step, this.#loaded.steps[number - 1])),
    );
    link.onclick = (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.#seek(number);
    };
    return html("li", {}, link);
  }

  #show(move, remember = true) {
    const { scrubber, position, sentence, notices, moves, stall } = this.#parts;
    const { steps, fault, stalls_from } = this.#loaded;
    const end = steps.length - 1;
    this.#move = scrubber.value = move = Math.max(0, Math.min(move, end));
    const step = steps[move];
    stall.hidden = move < (stalls_from ?? end) || move === end;
    position.value = `Move ${move} of ${end}`;
    sentence.replaceChildren(step.sentence, " ", html("small", { class: "muted" }, timeTaken(step)));
    notices.replaceChildren(...(step.incidents ?? []).map((text) => notice("warn", text)));
    if (step.note) notices.append(notice("note", html("strong", {}, "The bot's note: "), html("bdi", {}, step.note)));
    if (step.mark) notices.append(notice("warn", html("strong", {}, "The next move is a mistake. "), step.mark));
    if (move === end && fault) notices.append(notice("bad", fault));
    this.#table.draw(step.frame);

    moves.querySelector("[aria-current]")?.removeAttribute("aria-current");
    moves.children[move].setAttribute("aria-current", "step");
    this.#centreList();

    clearTimeout(this.#addressTimer);
    if (!remember) return;
    const [from, to] = [location.hash, this.#address(move)];
    // A link that was followed in the meantime wins.
    const rewrite = () => location.hash === from && history.replaceState(null, "", to);
    this.#addressTimer = setTimeout(rewrite, ADDRESS_DELAY_MS);
  }

  #centreList() {
    const { moves } = this.#parts;
    const item = moves.children[this.#move];
    if (item) moves.scrollTop = item.offsetTop - (moves.clientHeight - item.offsetHeight) / 2;
  }

  #address(move) {
    return `#deal=${this.#parts.deal.value}&move=${move}&view=${this.#parts.viewer.value}`;
  }

  #seek(move) {
    this.#setPlaying(false);
    if (this.#loaded) this.#show(move);
  }

  #atEnd() {
    return this.#move === this.#loaded?.steps.length - 1;
  }

  #setPlaying(playing) {
    const { play, sentence } = this.#parts;
    clearTimeout(this.#playing);
    this.#playing = null;
    play.title = playing ? "Pause" : "Play";
    play.setAttribute("aria-label", play.title);
    play.querySelector("path").setAttribute("d", playing ? PAUSE_SHAPE : this.#playShape);
    sentence.setAttribute("aria-live", playing ? "off" : "polite");
    if (!playing) return;
    if (this.#atEnd()) this.#show(0);
    this.#tick();
  }

  /** One move on, and at a deal's end on to the next, so that a whole match plays by itself. */
  #tick() {
    const { deal, speed } = this.#parts;
    if (this.#atEnd()) {
      if (deal.selectedIndex === deal.length - 1) return this.#setPlaying(false);
      deal.selectedIndex += 1;
      this.#load(0);
    } else if (this.#loaded) {
      this.#show(this.#move + 1);
    }
    const lingers = this.#atEnd() || !this.#loaded;
    this.#playing = setTimeout(() => this.#tick(), speed.value * (lingers ? 3 : 1));
  }

  #key(event) {
    if (!isOurs(event)) return;
    const to = { ArrowLeft: this.#move - 1, ArrowRight: this.#move + 1, Home: 0, End: Infinity }[event.key];
    if (to !== undefined) this.#seek(to);
    else if (event.key === " ") this.#setPlaying(!this.#playing);
    else return;
    event.preventDefault();
  }
}

/** The keys of the hint work whatever was pressed last. A list keeps ↑ and ↓, and a button Enter. */
function isOurs(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return false;
  return !event.target.closest("textarea, input:not([type=range]), summary, .table-wrap:focus-visible");
}

function badges(step, before) {
  const words = [before?.mark && ["warn", "Mistake"], step.note && ["", "Note"]].filter(Boolean);
  return html("span", {}, ...words.map(([tone, word]) => html("span", { class: `badge ${tone}` }, word)));
}

function timeTaken({ stand_in, time_ms }) {
  if (stand_in) return "Played by the stand-in";
  if (time_ms === undefined) return "";
  return time_ms < 1000 ? `Took ${time_ms || "under 1"} ms` : `Took ${(time_ms / 1000).toFixed(2)} s`;
}

function notice(tone, ...content) {
  return html("p", { class: `notice ${tone}` }, content);
}

const root = document.getElementById("replay");
if (root) new Replay(root);
