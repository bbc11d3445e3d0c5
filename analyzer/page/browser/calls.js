// A function's callers and callees, with the lines at which the calls are written.
import { data } from "./data.js";
import { visitScope } from "./measure.js";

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
 * @returns {Map<number, Link>} By the other function.
 */
export function linksOf(side, id, direction) {
  /** @type {Map<number, Link>} */
  const links = new Map();
  const { caller, callee, site, calls, [`total_${side.name}`]: values } = data.calls;
  const [own, other] = direction === "callers" ? [callee, caller] : [caller, callee];

  visitScope(data.calls, side.thread, (row) => {
    if (own[row] !== id || !(values[row] || calls[row])) return;
    addToLink(links, other[row], site[row], { value: values[row], calls: calls[row] });
  });
  // Recursive calls overlap, so a sum of them stops at the callee's total, as in call_table_pair.
  for (const link of links.values()) {
    const { total } = side.functions[direction === "callers" ? id : link.other];
    for (const each of [link, ...link.sites.values()]) each.value = Math.min(each.value, total);
  }
  return links;
}
