// The room view: it turns the slides, fits them to the screen, and moves from table to table.
import { Follower, pause } from "./follow.js";
import { spectate } from "./spectate.js";

const SLIDE_MS = 12_000;
const LEAST_STAY_MS = 30_000;
const BETWEEN_MATCHES_MS = 3000;
const [LARGEST, SMALLEST, ZOOM_STEP] = [1.4, 0.5, 0.05];

const [screen, stage, enlarge] = ["screen", "follow", "enlarge"].map((id) => document.getElementById(id));
const slides = () => [...screen.querySelectorAll("article")];
const head = () => document.getElementById("room-head").dataset;
let turns = 0;

// The slides are replaced as results come in, so their place and size are kept on the screen.
function arrange() {
  screen.style.setProperty("--slide", turns % slides().length);
  const spills = (box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1;
  const boxes = [...slides(), ...screen.querySelectorAll(".table-wrap")];
  for (let zoom = LARGEST; zoom >= SMALLEST; zoom -= ZOOM_STEP) {
    screen.style.setProperty("--zoom", zoom);
    if (!boxes.some(spills)) break;
  }
}

async function tour() {
  const height = () => stage.getBoundingClientRect().bottom - follower.parts.table.getBoundingClientRect().top;
  const follower = new Follower({ height });
  const tables = follower.url;
  for (; ; await pause(BETWEEN_MATCHES_MS)) {
    const [{ watch, title, event }, since] = [head(), performance.now()];
    if (!watch) continue;
    follower.url = `${tables}/${watch}/steps.json`;
    follower.parts.ending.hidden = true;
    document.getElementById("watching").textContent = title;
    // Under another event's name, this table would pass for one of its own.
    const wanted = () => head().watch === watch || (head().event === event && performance.now() - since < LEAST_STAY_MS);
    await spectate(follower, wanted).catch(() => follower.end("This match was lost when the arena stopped.", "warn"));
  }
}

new MutationObserver(arrange).observe(screen, { childList: true });
new ResizeObserver(arrange).observe(screen);
setInterval(() => {
  turns += 1;
  arrange();
}, SLIDE_MS);
enlarge.hidden = !document.fullscreenEnabled;
enlarge.onclick = () => document.documentElement.requestFullscreen();
tour();
