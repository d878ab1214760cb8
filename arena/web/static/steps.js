// Loads a deal from arena/web/replay/frames.py, and makes its frames whole again.

const KEPT = 8;
const deals = new Map();

/** `{steps, fault}`, where each step has a `frame`. Throws an error that is fit to show. */
export async function loadSteps(url) {
  if (!deals.has(url)) {
    const loaded = await fetchSteps(url);
    if (deals.size === KEPT) deals.delete(deals.keys().next().value);
    deals.set(url, loaded);
  }
  return deals.get(url);
}

/** The same, never from memory. The error has the answer's `status`, if there was an answer. */
export async function fetchSteps(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("the site did not answer");
  });
  if (response.ok) {
    const loaded = await response.json();
    let frame;
    for (const step of loaded.steps) step.frame = frame = merged(frame, step.changes);
    return loaded;
  }
  const { error } = await response.json().catch(() => ({}));
  const { status } = response;
  throw Object.assign(new Error(error ?? `the site answered with error ${status}`), { status });
}

function merged(old, changes) {
  if (!old || changes?.constructor !== Object) return changes;
  const next = Array.isArray(old) ? [...old] : { ...old };
  for (const [key, change] of Object.entries(changes)) next[key] = merged(old[key], change);
  return next;
}
