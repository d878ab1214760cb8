// Keeps a page current: each element with an id and `data-live` is replaced by its fresh copy.
// Rows with a `data-key` slide to their new places.
import { html } from "./dom.js";

const EVERY_MS = 2000;
const SLIDE_MS = 500;

/** `onArrival` is given each fresh element before it is shown. */
export async function keepCurrent(onArrival) {
  const stale = html("p", { class: "notice warn stale", role: "status" }, "The arena is not answering. Trying again…");
  let typed = false;
  document.addEventListener("input", () => (typed = true));
  while (document.querySelector("[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    if (document.hidden) continue;
    const began = performance.now();
    const response = await fetch(location.href, { cache: "no-store" }).catch(() => null);
    // Signed out meanwhile, or sent on by the site. A form that is being filled in must stay.
    if (response?.redirected && !typed) return location.assign(response.url);
    if (response?.redirected) {
      stale.textContent = "You are no longer signed in, so this page is not current. You can still send the form.";
      return document.body.append(stale);
    }
    const text = response?.ok && (await response.text().catch(() => null));
    if (!text) {
      document.body.append(stale);
      continue;
    }
    stale.remove();
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const old of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(old.id);
      if (!fresh) continue;
      onArrival(fresh);
      if (!fresh.isEqualNode(old) && !inUse(old)) replace(old, fresh);
    }
    // A slow site is asked less often.
    await new Promise((resolve) => setTimeout(resolve, performance.now() - began));
  }
}

function inUse(element) {
  const selection = getSelection();
  const selecting = !selection.isCollapsed && element.contains(selection.anchorNode);
  return selecting || element.querySelector(":active, :is(input, select, textarea):focus");
}

function replace(old, fresh) {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const tops = new Map(all(old, "[data-key]").map((row) => [row.dataset.key, row.offsetTop]));
  const scrolls = all(old, ".table-wrap").map(({ scrollLeft }) => scrollLeft);
  const focused = old.contains(document.activeElement) && document.activeElement.href;
  old.replaceWith(fresh);
  all(fresh, ".table-wrap").forEach((wrap, i) => (wrap.scrollLeft = scrolls[i] ?? 0));
  if (focused) all(fresh, "a").find(({ href }) => href === focused)?.focus({ preventScroll: true });
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const row of all(fresh, "[data-key]")) {
    const way = (tops.get(row.dataset.key) ?? row.offsetTop) - row.offsetTop;
    if (way) row.animate({ translate: [`0 ${way}px`, "0 0"] }, { duration: SLIDE_MS, easing: "ease-in-out" });
  }
}
