// Playing cards, drawn on a grid of 100 by 140. Colours come from table.css.
import { svg } from "./dom.js";

// Each suit's shape is 20 units high, around the origin.
const SUITS = {
  C: ["clubs", "M0-10a4.7 4.7 0 0 1 3.7 7.6A4.7 4.7 0 1 1 1 3.9Q1.2 8 3.5 10h-7Q-1.2 8-1 3.9A4.7 4.7 0 1 1-3.7-2.4A4.7 4.7 0 0 1 0-10z"],
  D: ["diamonds", "M0-10Q3.5-4.5 8 0Q3.5 4.5 0 10Q-3.5 4.5-8 0Q-3.5-4.5 0-10z"],
  H: ["hearts", "M0 10C-3 4.5-9.5 1-9.5-4.5A4.9 4.9 0 0 1 0-5.5A4.9 4.9 0 0 1 9.5-4.5C9.5 1 3 4.5 0 10z"],
  S: ["spades", "M0-10C3-5 9-2 9 2.8A4.3 4.3 0 0 1 1 4.6Q1.2 8 3.5 10h-7Q-1.2 8-1 4.6A4.3 4.3 0 0 1-9 2.8C-9-2-3-5 0-10z"],
};
const RANKS = "23456789TJQKA";
const RANK_NAMES = "Two Three Four Five Six Seven Eight Nine Ten Jack Queen King Ace".split(" ");

// For each rank: the heights of the pips in both side columns, then in the middle one.
const PIPS = {
  2: [[], [32, 108]],
  3: [[], [32, 70, 108]],
  4: [[32, 108], []],
  5: [[32, 108], [70]],
  6: [[32, 70, 108], []],
  7: [[32, 70, 108], [51]],
  8: [[32, 70, 108], [51, 89]],
  9: [[29, 56, 84, 111], [70]],
  T: [[29, 56, 84, 111], [42.5, 97.5]],
};

// The upper half of each court card, as [class, shape], from back to front.
const ROBE = [["robe", "M28 70q0-15 15-18h14q15 3 15 18z"], ["gold", "M41 52l9 13 9-13 4 2-10 16h-6L37 54z"]];
const FACE = [["skin", "M42 33h16v10a8 9 0 0 1-16 0z"], ["line", "M45 39h3M52 39h3M50 40v4M48 47h4"]];
const COURTS = {
  J: [["gold", "M39 32h22l2 15H37z"], ...ROBE, ...FACE, ["gold", "M54 27q3-11 15-10q-2 10-15 10z"], ["suit", "M38 34q-4-11 12-10t12 10z"]],
  Q: [["hair", "M41 31q-7 14-6 25h30q1-11-6-25z"], ...ROBE, ...FACE, ["gold", "M41 33l-3-9 7 3 5-8 5 8 7-3-3 9z"]],
  K: [["grey", "M40 32h20l3 18H37z"], ...ROBE, ...FACE, ["grey", "M42 44l8 2 8-2q0 10-8 15q-8-5-8-15z"], ["gold", "M40 33l-3-15 7 7 6-9 6 9 7-7-3 15z"]],
};

const drawn = new Map();

/** A card such as "TD", face up. With no card, a back. */
export function card(code = "") {
  if (!drawn.has(code)) drawn.set(code, code ? face(code) : back());
  return drawn.get(code).cloneNode(true);
}

function face(code) {
  const [rank, suit] = code;
  if (!RANKS.includes(rank) || !SUITS[suit]) {
    // A plug-in game may have cards of its own, such as a joker.
    return blank({ "aria-label": code, "data-card": code }, svg("text", { x: 6, y: 27 }, code));
  }
  const label = `${RANK_NAMES[RANKS.indexOf(rank)]} of ${SUITS[suit][0]}`;
  const index = rank === "T" ? { textLength: 24, lengthAdjust: "spacingAndGlyphs" } : {};
  const corner = () => [
    svg("text", { x: 15, y: 27, "text-anchor": "middle", ...index }, rank.replace("T", "10")),
    pip(suit, 15, 42, 0.95),
  ];
  return blank({ "aria-label": label, "data-card": code, "data-suit": suit }, bothWays(corner), middle(rank, suit));
}

function middle(rank, suit) {
  if (rank === "A") return pip(suit, 50, 70, 2.4);
  if (COURTS[rank]) {
    const half = () => COURTS[rank].map(([paint, d]) => svg("path", { class: paint, d }));
    const border = svg("rect", { class: "border", x: 28, y: 12, width: 44, height: 116, rx: 3 });
    return svg("g", { class: "court" }, border, bothWays(half));
  }
  const [sides, centre] = PIPS[rank];
  const spots = [...sides.flatMap((y) => [[37, y], [63, y]]), ...centre.map((y) => [50, y])];
  return spots.map(([x, y]) => pip(suit, x, y, 0.9));
}

function pip(suit, x, y, scale) {
  const transform = `translate(${x} ${y}) scale(${y > 70 ? -scale : scale})`;
  return svg("path", { d: SUITS[suit][1], transform });
}

function bothWays(draw) {
  return [svg("g", {}, draw()), svg("g", { transform: "rotate(180 50 70)" }, draw())];
}

function back() {
  let lattice = "";
  for (let y = 10; y < 130; y += 20) {
    for (let x = 20; x < 90; x += 20) lattice += `M${x} ${y}l10 10-10 10-10-10z`;
  }
  return blank(
    { "aria-hidden": "true" },
    svg("rect", { class: "back", x: 6, y: 6, width: 88, height: 128, rx: 5 }),
    svg("path", { class: "lattice", d: lattice }),
  );
}

function blank(attributes, ...children) {
  const paper = svg("rect", { class: "paper", x: 0.5, y: 0.5, width: 99, height: 139, rx: 8 });
  return svg("svg", { class: "card", viewBox: "0 0 100 140", role: "img", ...attributes }, paper, ...children);
}
