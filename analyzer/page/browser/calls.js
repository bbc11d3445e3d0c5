// A function's callers and callees, with the lines at which the calls are written.
import { NONE, data } from "./data.js";
import { clamp, visitRows } from "./measure.js";
import { childrenOfPath, isOutermost, pathsOf } from "./paths.js";

/** @typedef {import("./measure.js").Measure} Measure */
/** @typedef {{ value: number, calls: number }} Amounts */

/**
 * @typedef {object} Link The calls between a function and one other.
 * @property {number} other NONE for a thread's root.
 * @property {number} value
 * @property {number} calls
 * @property {Map<number, Amounts>} sites
 */

/**
 * @param {Map<number, Link>} links
 * @param {number} other
 * @param {number} site
 * @param {Amounts} amounts
 */
function addToLink(links, other, site, { value, calls }) {
  const link = links.get(other) ?? { other, value: 0, calls: 0, sites: new Map() };
  const atSite = link.sites.get(site) ?? { value: 0, calls: 0 };
  links.set(other, link);
  link.sites.set(site, atSite);
  for (const amounts of [link, atSite]) {
    amounts.value += value;
    amounts.calls += calls;
  }
}

/**
 * @param {Measure} side
 * @param {number} id
 * @param {"callers" | "callees"} direction
 * @param {boolean} hasSums Whether calls are worth their sums, and not what their paths hold.
 */
function gatherLinks(side, id, direction, hasSums) {
  /** @type {Map<number, Link>} */
  const links = new Map();
  /** @type {(caller: number, callee: number, site: number, amounts: Amounts) => void} */
  const add = (caller, callee, site, amounts) => {
    const [own, other] = direction === "callers" ? [callee, caller] : [caller, callee];
    if (own === id && (amounts.value || amounts.calls)) addToLink(links, other, site, amounts);
  };
  const { caller, callee, site, sum, calls } = data.calls;

  visitRows(data.calls, side.thread, (row) =>
    add(caller[row], callee[row], site[row], {
      value: side.ofPairs ? calls[row] : hasSums ? sum[row] : 0,
      calls: calls[row],
    }),
  );
  /** @param {number} path */
  const addPath = (path) => {
    const above = data.paths.function[data.paths.parent[path]] ?? NONE;
    // No call leads from "[shortened]" to what is below it.
    if (isOutermost[path] && (!hasSums || data.functions[above]?.marker)) {
      const value = side.paths.total[path];
      add(above, data.paths.function[path], data.paths.site[path], { value, calls: 0 });
    }
  };
  for (const path of side.ofPairs ? [] : pathsOf[id]) {
    if (direction === "callers") addPath(path);
    else childrenOfPath(path, addPath);
  }
  // Recursive calls overlap, so they stop at the callee's total.
  for (const link of links.values()) {
    const { total } = side.functions[direction === "callers" ? id : link.other];
    for (const each of [link, ...link.sites.values()]) each.value = clamp(each.value, 0, total);
  }
  return links;
}

/**
 * Timed calls are worth their durations, as in the other reports; others, what their paths hold.
 * For a comparison, the analyzer has made that choice. A duration that no path holds, such as a
 * recursive call's, is split into CPU time and waiting as the callee's total is.
 * @param {Measure} side
 * @param {number} id
 * @param {"callers" | "callees"} direction
 * @returns {Map<number, Link>} By the other function.
 */
export function linksOf(side, id, direction) {
  const { elapsed } = side;
  if (!elapsed) return gatherLinks(side, id, direction, side.timed || data.comparison);

  const links = gatherLinks(side, id, direction, false);
  const onPaths = gatherLinks(elapsed, id, direction, false);
  for (const [other, { sites }] of gatherLinks(elapsed, id, direction, true)) {
    const callee = direction === "callers" ? id : other;
    const { total } = side.functions[callee];
    const share = total / (elapsed.functions[callee].total || 1);
    for (const [site, { value }] of sites) {
      const more = share * (value - (onPaths.get(other)?.sites.get(site)?.value ?? 0));
      const room = total - (links.get(other)?.value ?? 0);
      if (more > 0) addToLink(links, other, site, { value: Math.min(more, room), calls: 0 });
    }
  }
  return links;
}
