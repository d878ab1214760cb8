// Loads a deal from arena/web/replay/frames.py, and makes its frames whole again.

const KEPT = 8;
const reels = new Map();

/** `{steps, fault}`, where each step has a `frame`. Throws an error that is fit to show. */
export async function loadReel(url) {
  if (!reels.has(url)) {
    const reel = await fetchReel(url);
    if (reels.size === KEPT) reels.delete(reels.keys().next().value);
    reels.set(url, reel);
  }
  return reels.get(url);
}

/** The same, never from memory. The error has the answer's `status`, if there was an answer. */
export async function fetchReel(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("the site did not answer");
  });
  if (response.ok) {
    const reel = await response.json();
    let frame;
    for (const step of reel.steps) step.frame = frame = merged(frame, step.changes);
    return reel;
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
