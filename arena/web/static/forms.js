// What pages with forms do. Every form also works without it.
import { html } from "./dom.js";

// The answer to a form takes its page's own address, so reloading never sends the form again.
const own = document.querySelector("meta[name=own-address]");
if (own) history.replaceState(null, "", own.content);
document.querySelector("[data-look-here]")?.focus();

function showBusy(control) {
  control.dataset.idle = control.textContent;
  control.textContent = control.dataset.busy;
}

/** Such as "+02:00". That of the chosen day, since summer time may begin before it. */
function offsetAt(localTime) {
  const minutes = -new Date(localTime).getTimezoneOffset();
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  return `${minutes < 0 ? "-" : "+"}${two(Math.abs(minutes) / 60)}:${two(Math.abs(minutes) % 60)}`;
}

// A time that the site has filled in is in UTC.
for (const field of document.querySelectorAll("[data-utc]")) {
  const time = new Date(`${field.value}Z`);
  if (field.value) field.value = new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

// A second click would make a second token, and the first would be lost.
const GUARD_MS = 3000;
let sentAt = -Infinity;

document.addEventListener("submit", (event) => {
  if (event.timeStamp - sentAt < GUARD_MS) return event.preventDefault();
  sentAt = event.timeStamp;
  const time = event.target.querySelector("[type=datetime-local]");
  if (time?.value) event.target.elements.offset.value = offsetAt(time.value);
  if (event.submitter?.dataset.busy) showBusy(event.submitter);
});

addEventListener("pageshow", () => {
  for (const control of document.querySelectorAll("[data-idle]")) control.textContent = control.dataset.idle;
});

// A preview speaks only for the settings that it was made from.
document.addEventListener("input", ({ target }) => {
  const create = target.form?.querySelector("[value=create]");
  if (create) Object.assign(create, { disabled: true, textContent: "Preview your changes first" });
});

const warnOfLoss = (event) => event.preventDefault();
if (document.querySelector("[data-save]")) addEventListener("beforeunload", warnOfLoss);

document.addEventListener("click", ({ target }) => {
  if (target.matches("a[data-busy]")) showBusy(target);
  if (!target.dataset.save) return;
  const sheet = new Blob([document.getElementById("to-save").value], { type: "text/csv" });
  html("a", { href: URL.createObjectURL(sheet), download: target.dataset.save }).click();
  removeEventListener("beforeunload", warnOfLoss);
});
