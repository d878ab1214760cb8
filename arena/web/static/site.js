// What every page does: the theme switch, copy buttons, local times and live parts.
import { copy } from "./dom.js";
import { keepCurrent } from "./refresh.js";

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

function localiseTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.textContent = ("exact" in time.dataset ? EXACT : MOMENT).format(new Date(time.dateTime));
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
keepCurrent(localiseTimes);
