// Merging a template's instances into one function, before anything else reads the profile.
// Every figure depends on it, so the page loads again when the choice changes.
import { NONE, data } from "./data.js";

function findRepresentatives() {
  /** @type {Map<string, number>} */
  const firsts = new Map();
  return data.functions.map(({ template, site, module, inlined }, id) => {
    const key = `${site} ${module} ${inlined} ${template}`;
    if (!firsts.has(key) || !template || site === NONE || data.comparison) firsts.set(key, id);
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

/** @param {number} id The function that it is shown as; or itself, if it is no function. */
export const shownId = (id) => (isMerged ? (representatives[id] ?? id) : id);

function mergeInstances() {
  // A merged function's total comes from the paths, which may not hold all of it.
  const hasLostPaths = !data.light && data.functions.some(({ marker }) => marker);
  data.functions.forEach((instance, id) => {
    const first = data.functions[representatives[id]];
    if (first === instance) return;
    first.unmerged ??= first.short;
    first.short = first.template ?? first.short;
    first.instances = (first.instances ?? 1) + 1;
    first.lowTotal = hasLostPaths;
    first.throttled ||= instance.throttled;
    first.jumpsOut ||= instance.jumpsOut;
    if (data.light) first.uncounted ||= instance.uncounted;
    else first.uncounted &&= instance.uncounted;
    instance.instances = 0;
  });
  const { paths, figures, calls, leads, chains, lines, outerLines } = data;
  const columns = [
    ...[paths, figures, leads, lines, outerLines].map((table) => table.function),
    ...[calls, chains].flatMap((table) => [table?.caller, table?.callee]),
    leads.owner,
  ];
  for (const ids of columns) {
    ids?.forEach((id, row) => (ids[row] = representatives[id] ?? NONE));
  }
}

if (isMerged) mergeInstances();
