// A comparison's findings by each metric, as the analyzer worked them out.
import { NONE, Verdict, data } from "./data.js";

/** @typedef {import("./data.js").Change} Change */

/**
 * @typedef {object} FunctionChange
 * @property {number} rank Among the likeliest causes, from 0.
 * @property {string} presence "both", "new" or "vanished".
 * @property {number} own The part of the whole program's change that starts here.
 * @property {number} ownVerdict
 * @property {boolean} isCause Whether `own` is more than chance, though its size may be noise.
 * @property {{ owner: number, site: number, isCall: boolean } | null} origin The line that has most
 *     of `own`: a call that the function `owner` makes, or else the function's own code.
 * @property {Change} self
 * @property {Change} total
 * @property {import("./data.js").CallsChange} calls
 */

// As in `enum presence`.
const PRESENCES = ["both", "new", "vanished"];

// By verdict.
export const VERDICT_MARKS = ["", "~ ", "? ", ""];
export const VERDICT_NOTES = [
  "is nil",
  "is within the noise",
  "is from one run a side, so it may be noise",
  "is real",
];

/** @type {(metric: number, id: number) => number} */
const rowOfChange = (metric, id) => metric * data.functions.length + id;

/** @type {(metric: number, id: number) => FunctionChange} */
export function changeOf(metric, id) {
  /** @param {string} column */
  const cell = (column) => data.changes[column][rowOfChange(metric, id)];
  /** @param {string} key */
  const change = (key) => ({
    before: cell(`${key}Before`),
    now: cell(`${key}Now`),
    verdict: cell(`${key}Verdict`),
  });
  const [owner, site, isCall] = ["origin", "originSite", "originIsCall"].map(cell);
  return {
    rank: cell("rank"),
    presence: PRESENCES[cell("presence")],
    own: cell("own"),
    ownVerdict: cell("ownVerdict"),
    isCause: Boolean(cell("isCause")),
    origin: owner === NONE ? null : { owner, site, isCall: Boolean(isCall) },
    self: change("self"),
    total: change("total"),
    calls: /** @type {import("./data.js").CallsChange} */ (data.functions[id].calls),
  };
}

/** @type {(metric: number, id: number) => boolean} Whether --min-share keeps the function. */
export const isLargeEnough = (metric, id) =>
  !data.comparison || Boolean(data.changes.isLarge[rowOfChange(metric, id)]);

/**
 * The first row of the text report by this metric, or NONE.
 * @param {number} metric
 */
export function firstChanged(metric) {
  /** @param {number} id */
  const orderOf = (id) =>
    metric === data.metric ? id : data.changes.rank[rowOfChange(metric, id)];
  let first = NONE;
  for (const id of data.functions.keys()) {
    if (id === data.pairs || !isLargeEnough(metric, id)) continue;
    if (first === NONE || orderOf(id) < orderOf(first)) first = id;
  }
  return first;
}

/**
 * The strongest verdict on these paths.
 * @type {(metric: number, figure: "self" | "total", paths: number[]) => number}
 */
export function verdictOfPaths(metric, figure, paths) {
  const verdicts = data.verdicts[figure].subarray(metric * data.paths.parent.length);
  return paths.reduce((strongest, path) => Math.max(strongest, verdicts[path]), Verdict.same);
}

/** @type {Map<string, number> | undefined} */
let changedSites;

/**
 * The site at which the calls between two functions changed most; NONE if there is no choice.
 * @type {(metric: number, caller: number, callee: number) => number}
 */
export function changedSiteOf(metric, caller, callee) {
  const table = data.changedSites;
  changedSites ??= new Map(
    Array.from(table.site, (site, row) => [
      `${table.metric[row]} ${table.caller[row]} ${table.callee[row]}`,
      site,
    ]),
  );
  return changedSites.get(`${metric} ${caller} ${callee}`) ?? NONE;
}
