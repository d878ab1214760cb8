// The table, with cards or a board. It draws frames from arena/web/table/frame.py, and knows no game's rules.
import { boardScene } from "./board.js";
import { card } from "./cards.js";
import { html } from "./dom.js";

// Seats go clockwise from the bottom, so that the next seat is on a player's left.
const PLACES = {
  2: ["s", "n"],
  3: ["s", "nw", "ne"],
  4: ["s", "w", "n", "e"],
  5: ["s", "w", "nw", "ne", "e"],
};
const MOST_BUTTONS = 6;
const [MOST_UNSEARCHED, MOST_LISTED] = [24, 300];
const FLIGHT_MS = 180;
const LEAST_ZOOM = 0.45;
const ZOOM_STEP = 0.05;
const CAPTION_LENGTH = 7;

export class Table {
  #root;
  #onMove;
  #hadFocus = false;
  #lastCell = 0;
  #height;
  #zoom = 1;

  /**
   * With `onMove`, legal moves are buttons, and it is called with the first one pressed.
   * `height` gives the pixels that the table may take. It shrinks to fit them.
   */
  constructor(root, { onMove, height = () => Infinity } = {}) {
    this.#root = root;
    this.#height = height;
    addEventListener("resize", () => this.fit(1));
    this.#onMove = onMove;
    root.addEventListener("click", (event) => this.#press(event));
    root.addEventListener("keydown", (event) => this.#moveFocus(event));
  }

  draw(frame) {
    this.#hadFocus ||= this.#root.contains(document.activeElement);
    const origin = this.#origins();
    this.#root.className = frame.position ? "board-table" : "card-table";
    this.#root.replaceChildren(...(frame.position ? this.#board(frame) : [this.#felt(frame), this.#prompt(frame)]));
    this.fit();
    this.#fly(origin);
    // Someone who plays by keyboard keeps their place from turn to turn.
    const first = this.#buttons().find(({ dataset }) => dataset.at >= this.#lastCell) ?? this.#buttons()[0];
    if (first && this.#hadFocus) {
      if (document.activeElement === document.body) first.focus({ preventScroll: true });
      this.#hadFocus = false;
    }
  }

  /** Shrink until it fits. It grows again only when given a `zoom`, so that it does not pulse. */
  fit(zoom = this.#zoom) {
    const scene = this.#root.firstChild;
    if (!scene) return;
    scene.style.setProperty("--fit", (this.#zoom = zoom));
    if (this.#root.offsetHeight > this.#height() && zoom > LEAST_ZOOM) this.fit(zoom - ZOOM_STEP);
  }

  /** Where each card would come from: its place in a hand, or else the seat that was on turn. */
  #origins() {
    const laid = new Set([...this.#root.querySelectorAll(".pile [data-card]")].map(({ dataset }) => dataset.card));
    const hand = this.#root.querySelector(".seat[aria-current] .fan");
    const boxes = new Map([...(hand?.querySelectorAll("[data-card]") ?? [])].map((held) => [held.dataset.card, held.getBoundingClientRect()]));
    const hidden = hand?.matches(".hidden-hand") && hand.getBoundingClientRect();
    return (code) => !laid.has(code) && (boxes.get(code) ?? hidden);
  }

  /** A card that was just played slides to its pile, so that the eye can follow it. */
  #fly(origin) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const played = [...this.#root.querySelectorAll(".pile [data-card]")].filter(({ dataset }) => origin(dataset.card));
    if (played.length !== 1) return;
    const [from, to] = [origin(played[0].dataset.card), played[0].getBoundingClientRect()];
    const translate = [`${(from.x - to.x) / this.#zoom}px ${(from.y - to.y) / this.#zoom}px`, "0 0"];
    played[0].animate({ translate }, { duration: FLIGHT_MS, easing: "ease-out" });
  }

  #felt(frame) {
    const count = frame.seats.length;
    const seats = frame.seats.map((_, step) => this.#seat(frame, (frame.bottom + step) % count, PLACES[count]?.[step]));
    return html("div", { class: "felt", "data-seats": PLACES[count] ? count : "many" }, centre(frame), seats);
  }

  #board(frame) {
    const legal = new Set(this.#onMove ? frame.legal.map(({ move }) => move) : []);
    const onBoard = new Set(frame.position.cells.map((cell) => cell?.move));
    const others = [...legal].filter((move) => !onBoard.has(move)).sort(new Intl.Collator("en", { numeric: true }).compare);
    const how = others.length === legal.size ? "choose a move" : `choose on the board${others.length ? ", or below" : ""}`;
    let words = "The deal is over.";
    if (frame.to_move !== null) words = legal.size ? [html("strong", {}, "Your turn"), `: ${how}.`] : [html("bdi", {}, frame.seats[frame.to_move].name), " to play."];
    const prompt = html("div", { class: "prompt" }, html("p", {}, words), others.length > 0 && this.#moveList(others));
    return [boardScene(frame, legal, note), prompt];
  }

  /** A button for each move, as it is spelt. Many come with a field that narrows them down. */
  #moveList(moves) {
    const list = html("div", { class: "options" });
    const field = html("input", { type: "search", "aria-label": "Find a move", placeholder: `Find among ${moves.length}`, autocapitalize: "off", spellcheck: "false" });
    field.oninput = () => {
      const found = moves.filter((move) => move !== field.value && move.toLowerCase().includes(field.value.toLowerCase()));
      if (moves.includes(field.value)) found.unshift(field.value);
      list.replaceChildren(...found.slice(0, MOST_LISTED).map((move) => this.#choice(move, "", move)));
      if (found.length > MOST_LISTED) list.append(html("span", { class: "note" }, `${found.length - MOST_LISTED} more: type to find them`));
      if (!found.length) list.append(html("span", { class: "note" }, "No legal move has that in it"));
    };
    field.onkeydown = ({ key }) => key === "Enter" && moves.includes(field.value) && list.firstChild.click();
    field.oninput();
    return moves.length > MOST_UNSEARCHED ? [field, list] : [list];
  }

  #seat(frame, index, place) {
    const { name, size, hand, notes } = frame.seats[index];
    const onTurn = index === frame.to_move;
    const legal = new Set(onTurn ? frame.legal.map(({ move }) => move) : []);
    const held = (code) => {
      if (!legal.has(code)) return html("span", { class: legal.size ? "slot barred" : "slot" }, card(code));
      return this.#choice(code, "slot legal", card(code));
    };
    const backs = () => Array.from({ length: size }, () => html("span", { class: "slot" }, card()));
    return html(
      "div",
      { class: "seat", role: "group", "aria-label": name, "aria-current": onTurn && "true", "data-seat": index, "data-place": place },
      html(
        "div",
        { class: "nameplate" },
        html("bdi", { class: "name" }, name),
        html("span", { class: "size" }, size === 1 ? "1 card" : `${size} cards`),
      ),
      html("div", { class: hand ? "fan" : "fan hidden-hand" }, hand ? hand.map(held) : backs(), !size && vacant()),
      html("div", { class: "notes" }, onTurn && html("span", { class: "note turn" }, "To play"), notes.map(note)),
    );
  }

  #prompt(frame) {
    if (frame.to_move === null) return html("div", { class: "prompt" }, html("p", {}, "The deal is over. ", frame.situation));
    const { name, hand } = frame.seats[frame.to_move];
    const others = frame.legal.filter(({ move }) => !hand.includes(move));
    const cards = frame.legal.length - others.length;
    const who = this.#onMove && frame.legal.length ? "Your turn" : [html("bdi", {}, name), " to play"];
    return html(
      "div",
      { class: "prompt" },
      html("p", {}, html("strong", {}, who), `: ${frame.situation}.`),
      frame.legal.length > 0 &&
        html(
          "div",
          { class: "options" },
          html("span", {}, "Legal:"),
          cards > 0 && html("span", { class: "note" }, cards === 1 ? "The raised card" : `${cards} raised cards`),
          this.#options(others),
        ),
    );
  }

  /** A long run of like moves, such as bids, folds into one list. */
  #options(choices) {
    const kinds = new Map();
    for (const choice of choices) {
      const [kind] = choice.move.split(":");
      kinds.set(kind, [...(kinds.get(kind) ?? []), choice]);
    }
    return [...kinds.values()].flatMap((run) => {
      run.sort((a, b) => a.move.localeCompare(b.move, "en", { numeric: true }));
      if (run.length <= MOST_BUTTONS) {
        return run.map(({ move, label }) => this.#choice(move, this.#onMove ? "" : "note", label));
      }
      const range = `${run[0].label} … ${run.at(-1).label}`;
      if (!this.#onMove) return html("span", { class: "note" }, range);
      const list = html("select", { "aria-label": range }, run.map(({ move, label }) => html("option", { value: move }, label)));
      const button = this.#choice(list.value, "", list.selectedOptions[0].text);
      list.addEventListener("change", () => {
        button.dataset.move = list.value;
        button.textContent = list.selectedOptions[0].text;
      });
      return [list, button];
    });
  }

  #choice(move, className, content) {
    const attributes = { class: className, "data-move": move };
    return this.#onMove ? html("button", { type: "button", ...attributes }, content) : html("span", attributes, content);
  }

  #buttons() {
    return [...this.#root.querySelectorAll("button:enabled")];
  }

  #press({ target }) {
    const button = target.closest("button");
    if (!button) return;
    this.#hadFocus = true;
    this.#lastCell = Number(button.dataset.at ?? 0);
    document.activeElement.blur();
    for (const each of this.#root.querySelectorAll("button, input")) each.disabled = true;
    this.#onMove(button.dataset.move);
  }

  #moveFocus(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const buttons = this.#buttons();
    const at = buttons.indexOf(event.target);
    if (!step || at < 0) return;
    event.preventDefault();
    buttons.at((at + step) % buttons.length).focus();
  }
}

function centre({ piles, notes, direction }) {
  const way = direction > 0 ? "↻ Play goes left" : "↺ Play goes right";
  return html(
    "div",
    { class: "centre" },
    html("div", { class: "piles" }, piles.map(pile)),
    html("div", { class: "notes" }, notes.map(note), direction !== 0 && note({ text: way })),
  );
}

function pile({ label, size, cards, captions }) {
  const slots = cards.map((code, i) => {
    return html("span", { class: "slot" }, card(code), captions[i] && html("bdi", { title: captions[i] }, brief(captions[i])));
  });
  const closed = size ? html("span", { class: "slot" }, card()) : vacant();
  return html(
    "figure",
    { class: "pile" },
    html("div", { class: captions.length ? "fan spread" : "fan" }, slots.length ? slots : closed),
    html("figcaption", {}, `${label} · ${size}`),
  );
}

/** Both ends of a name, since versions of a bot often differ only in the last letters. */
function brief(name) {
  const letters = [...name];
  return letters.length > CAPTION_LENGTH ? `${letters.slice(0, 3).join("")}…${letters.slice(-3).join("")}` : name;
}

function vacant() {
  return html("span", { class: "slot vacant" });
}

function note({ text, urgent }) {
  return html("span", { class: urgent ? "note urgent" : "note" }, text);
}
