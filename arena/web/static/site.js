// What every page does: the theme switch, copy buttons and local times.
import { copy } from "./dom.js";

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Rewrite times in the reader's zone. Call it again for content that arrives later. */
export function localiseTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.textContent = MOMENT.format(new Date(time.dateTime));
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-theme-switch]")) switchTheme();
  const button = target.closest("[data-copy]");
  if (button) copy(button.parentElement.querySelector("code").textContent, button);
});
localiseTimes(document);
