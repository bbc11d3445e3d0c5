// Merging a template's instances into one function, before anything else reads the profile.
// Every figure depends on it, so the page loads again when the choice changes.
import { NONE, data } from "./data.js";

function findRepresentatives() {
  /** @type {Map<string, number>} */
  const firsts = new Map();
  return data.functions.map(({ short, site, module }, id) => {
    const key = `${site} ${module} ${short}`;
    if (!firsts.has(key) || site === NONE || data.comparison) firsts.set(key, id);
    return firsts.get(key) ?? id;
  });
}

/** By function: the heaviest of those with its name and line. */
export const representatives = findRepresentatives();

export const hasTemplates = representatives.some((first, id) => first !== id);

/** @param {string} fragment */
export const asksToMerge = (fragment) =>
  hasTemplates && new URLSearchParams(fragment).get("merged") === "true";

export const isMerged = asksToMerge(location.hash.slice(1));

function mergeInstances() {
  // The analyzer's mended totals cannot be added up, as instances may call one another.
  const hasLostPaths = !data.light && data.functions.some(({ marker }) => marker);
  data.functions.forEach((instance, id) => {
    const first = data.functions[representatives[id]];
    if (first === instance) return;
    first.instances = (first.instances ?? 1) + 1;
    first.lowTotal ||= instance.lowTotal || hasLostPaths;
    first.doubt = Math.hypot(first.doubt ?? 0, instance.doubt ?? 0);
    first.throttled ||= instance.throttled;
    first.jumps ||= instance.jumps;
    first.jumpsOut ||= instance.jumpsOut;
    if (data.light) first.uncounted ||= instance.uncounted;
    else first.uncounted &&= instance.uncounted;
    instance.instances = 0;
    delete instance.mended;
  });
  const { paths, calls, lines } = data;
  for (const ids of [paths.function, calls.caller, calls.callee, lines.function]) {
    ids.forEach((id, row) => (ids[row] = representatives[id] ?? NONE));
  }
}

if (isMerged) mergeInstances();
