// The inlined calls that lie between a caller's own code and a call site.
import { NONE, data, labelOfSite, pathOfSite, shortNameOf } from "./data.js";
import { make, span } from "./dom.js";
import { counted } from "./numbers.js";

const MOST_CHAINS = 4;

/** @type {Map<string, number[]>} */
const chainsByPair = new Map();
data.chains?.caller.forEach((caller, row) => {
  const pair = `${caller} ${data.chains?.callee[row]}`;
  if (!chainsByPair.has(pair)) chainsByPair.set(pair, []);
  chainsByPair.get(pair)?.push(row);
});

/** @type {(caller: number, callee: number) => number[]} Rows of all threads, the heaviest first. */
export const chainsBetween = (caller, callee) => chainsByPair.get(`${caller} ${callee}`) ?? [];

/**
 * Each function from the caller inward, with its line that makes the next call.
 * @param {number} row
 */
function stepsOfChain(row) {
  const { chains, inlinings, inlinedNames } = /** @type {Required<typeof data>} */ (data);
  const steps = [];
  let site = chains.innermost[row];
  for (let at = chains.inlining[row]; at !== NONE; at = inlinings.outer[at]) {
    steps.push({ name: inlinedNames[inlinings.name[at]], site });
    site = inlinings.site[at];
  }
  return [...steps, { name: shortNameOf(chains.caller[row]), site }].reverse();
}

/** @type {(step: { name: string, site: number }, shown: number) => HTMLElement} */
function stepElement({ name, site }, shown) {
  const path = site === NONE ? "" : `${pathOfSite(site)}:${data.sites.line[site]}`;
  return make(
    "li",
    { class: site === shown ? "" : "quiet", title: `${name}\n${path}` },
    span("step", make("bdi", {}, name)),
    span("place", labelOfSite(site)),
  );
}

/**
 * @param {number[]} rows Of chains.
 * @param {number} site Only the chains that are shown as this line are wanted.
 */
export function chainElements(rows, site) {
  // Chains that differ only in template arguments read the same.
  const chains = new Map(
    rows
      .filter((row) => data.chains?.site[row] === site)
      .map(stepsOfChain)
      .map((steps) => [JSON.stringify(steps), steps]),
  );
  const lists = [...chains.values()].slice(0, MOST_CHAINS).map((steps) => {
    const items = steps.map((step) => stepElement(step, site));
    return make("ol", { class: "chain" }, ...items);
  });
  const rest = chains.size - lists.length;
  const remark = `and ${counted(rest, "lighter chain")}: press i to see them as frames`;
  return rest > 0 ? [...lists, make("p", { class: "quiet" }, remark)] : lists;
}
