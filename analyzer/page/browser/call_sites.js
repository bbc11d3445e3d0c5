// What a row of the callers or the callees unfolds into: each of its call sites, and under each the
// chain of inlined calls that leads there.
import { chainElements, chainsBetween } from "./chains.js";
import { NONE, labelOfSite } from "./data.js";
import { make, span } from "./dom.js";
import { counted } from "./numbers.js";

/** @typedef {import("./calls.js").Amounts} Amounts */

/**
 * @typedef {object} Calls
 * @property {number} caller
 * @property {number} callee
 * @property {Map<number, Amounts>} sites
 * @property {(amounts: Amounts) => HTMLElement[]} cellsOf
 */

const MOST_SITES_UNFOLDED = 100;

/** @type {WeakMap<Element, Calls>} By row. */
const foldedCalls = new WeakMap();

/** @param {Calls} calls */
function sitesElement({ caller, callee, sites, cellsOf }) {
  const chains = chainsBetween(caller, callee);
  const shown = [...sites]
    .sort(([, left], [, right]) => right.value - left.value || right.calls - left.calls)
    .slice(0, MOST_SITES_UNFOLDED);
  const element = make("div", { class: "call-sites" });
  for (const [site, amounts] of shown) {
    const place = span("place", site === NONE ? "no known line" : labelOfSite(site));
    const goal = { "data-function": String(caller), "data-site": String(site) };
    const row = make("button", { class: "call-site", tabindex: "-1", ...goal });
    row.append(...cellsOf(amounts), place);
    element.append(row, ...chainElements(chains, site));
  }
  const rest = sites.size - shown.length;
  if (rest > 0) element.append(make("p", { class: "quiet" }, `and ${counted(rest, "more line")}`));
  return element;
}

/**
 * Lets a row unfold, if that would show more than the row does.
 * @param {HTMLElement} row
 * @param {Calls} calls
 */
export function offerSites(row, calls) {
  const { caller, callee, sites } = calls;
  if (caller === NONE || (sites.size < 2 && chainsBetween(caller, callee).length === 0)) return;
  foldedCalls.set(row, calls);
  row.setAttribute("aria-expanded", "false");
  row.append(make("span", { class: "unfold", title: "Each line, and its inlined calls (→)" }));
}

/**
 * @param {Element} row
 * @param {boolean} [opens] By default, it changes.
 */
export function unfold(row, opens) {
  const calls = foldedCalls.get(row);
  const isOpen = row.getAttribute("aria-expanded") === "true";
  if (!calls || opens === isOpen) return;
  row.setAttribute("aria-expanded", String(!isOpen));
  if (isOpen) {
    row.nextElementSibling?.remove();
  } else {
    row.after(sitesElement(calls));
    row.nextElementSibling?.scrollIntoView({ block: "nearest" });
    row.scrollIntoView({ block: "nearest" });
  }
}
