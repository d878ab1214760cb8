// Loads a deal from arena/web/replay/reel.py, and makes its frames whole again.

const KEPT = 8;
const reels = new Map();

/** `{steps, fault}`, where each step has a `frame`. Throws an error that is fit to show. */
export async function loadReel(url) {
  if (!reels.has(url)) {
    const reel = await fetchReel(url);
    let frame;
    for (const step of reel.steps) step.frame = frame = merged(frame, step.changes);
    if (reels.size === KEPT) reels.delete(reels.keys().next().value);
    reels.set(url, reel);
  }
  return reels.get(url);
}

async function fetchReel(url) {
  const response = await fetch(url).catch(() => {
    throw new Error("the site did not answer");
  });
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `the site answered with error ${response.status}`);
}

function merged(old, changes) {
  if (!old || changes?.constructor !== Object) return changes;
  const next = Array.isArray(old) ? [...old] : { ...old };
  for (const [key, change] of Object.entries(changes)) next[key] = merged(old[key], change);
  return next;
}
