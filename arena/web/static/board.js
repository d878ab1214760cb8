// A game without cards: its seats, and its board or text. Positions come from arena/web/table/position.py.
import { html } from "./dom.js";

const COLOURS = ["black", "white", "red", "blue", "yellow", "green", "purple", "orange"];
const IN_HOLES = ["red", "yellow", ...COLOURS.filter((colour) => !["red", "yellow"].includes(colour))];
const [HOLLOW, SOLID] = ["♔♕♖♗♘♙", "♚♛♜♝♞♟"];
const AS_TEXT = "\ufe0e"; // or a phone draws the pawn as an emoji

/** `playable` has the moves that a click may make. `note` draws one of a seat's notes. */
export function boardScene(frame, playable, note) {
  const colours = palette(frame);
  const hasPieces = [frame, ...frame.seats].some(({ position }) => position?.cells.length);
  const seats = frame.seats.map(({ name, notes, position }, seat) =>
    html(
      "div",
      { class: "player", role: "group", "aria-label": name, "aria-current": seat === frame.to_move && "true", "data-seat": seat },
      html(
        "div",
        { class: "nameplate" },
        hasPieces && html("span", { class: "disc", "data-colour": colours[seat], role: "img", "aria-label": colours[seat] }),
        html("bdi", { class: "name" }, name),
        html("span", { class: "size" }, `seat ${seat}`),
        notes.map(note),
      ),
      position && drawn(position, colours, new Set()),
    ),
  );
  return html("div", { class: "scene" }, html("div", { class: "players" }, seats), drawn(frame.position, colours, playable));
}

/** By seat. Whoever has the hollow chess pieces is white. */
function palette({ position: { style, cells } }) {
  if (style === "holes") return IN_HOLES;
  const swapped = cells.some((cell) => cell?.seat === 0 && cell.piece && HOLLOW.includes(cell.piece));
  return swapped ? ["white", "black", ...COLOURS.slice(2)] : COLOURS;
}

function drawn(position, colours, playable) {
  const { cells, facts, changed, caption, fault } = position;
  const fact = ({ label, text }, at) => {
    return html("div", { class: changed.includes(at) && "changed" }, label && html("dt", {}, label), html("dd", {}, html("pre", { class: text.includes("\n") && "lines" }, text)));
  };
  return html(
    "div",
    { class: "position" },
    fault && html("p", { class: "notice warn" }, fault),
    cells.length > 0 && grid(position, colours, playable),
    facts.length > 0 && html("dl", { class: "observation" }, facts.map(fact)),
    caption && html("p", { class: "caption" }, caption),
  );
}

function grid({ cells, columns, style, changed }, colours, playable) {
  const rows = cells.length / columns;
  const square = (cell, at) => {
    if (!cell) return html("span", {});
    const [row, column] = [Math.floor(at / columns), at % columns];
    const { piece, seat, move } = cell;
    const holds = [colours[seat], piece].filter(Boolean).join(" ") || "empty";
    const marks = { dark: (row + column) % 2, changed: changed.includes(at), top: row === 0, bottom: row === rows - 1, left: column === 0, right: column === columns - 1 };
    const attributes = {
      class: ["cell", ...Object.keys(marks).filter((mark) => marks[mark])].join(" "),
      "data-at": at,
      "data-rank": rows - row,
      "data-file": String.fromCharCode(97 + (column % 26)),
      "aria-label": `${playable.has(move) ? `Play ${move}: ` : ""}row ${row + 1}, column ${column + 1}, ${holds}`,
    };
    const solid = seat !== null && piece && SOLID[HOLLOW.indexOf(piece)];
    const text = (solid || piece).replace("♟", `♟${AS_TEXT}`);
    const content = (piece || seat !== null) && html("span", { class: piece ? "piece" : "disc", "data-colour": colours[seat] }, text);
    if (piece) content.style.setProperty("--letters", [...piece].length);
    if (!playable.has(move)) return html("span", { ...attributes, role: "img" }, content);
    return html("button", { ...attributes, type: "button", tabindex: -1, title: move, "data-move": move }, content);
  };
  const board = html("div", { class: "grid", role: "group", "aria-label": "Board", "data-style": style }, cells.map(square));
  board.style.setProperty("--columns", columns);
  board.style.setProperty("--rows", rows);
  steer(board, columns);
  return board;
}

/** The board is one stop for Tab, and the arrows go from move to move. Cells with one move light up together. */
function steer(board, columns) {
  const buttons = [...board.querySelectorAll("button")];
  const stops = buttons.filter((button) => button === buttons.find(({ dataset }) => dataset.move === button.dataset.move));
  stops[0]?.removeAttribute("tabindex");
  const aim = (move) => buttons.forEach((button) => button.classList.toggle("aimed", button.dataset.move === move));
  board.onpointerover = ({ target }) => aim(target.closest("button")?.dataset.move);
  board.onpointerleave = () => aim();
  board.addEventListener("focusin", ({ target }) => {
    for (const button of buttons) button.tabIndex = button === target ? 0 : -1;
    if (target.matches(":focus-visible")) aim(target.dataset.move);
  });
  board.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 }[event.key];
    const from = stops.find(({ dataset }) => dataset.move === event.target.dataset.move);
    if (!step || !from) return;
    const upright = ["ArrowUp", "ArrowDown"].includes(event.key);
    const line = stops.filter(({ dataset }) => !upright || (dataset.at - from.dataset.at) % columns === 0);
    line.at((line.indexOf(from) + step) % line.length).focus();
    event.preventDefault();
    event.stopPropagation();
  };
}
