// All that the panels draw from: the reader's choices, and what follows from them.
import { matcherOf } from "../../export/search.js";
import { isLargeEnough } from "./changes.js";
import { NEW_SIDE, OLD_SIDE, data, labelFormsOf } from "./data.js";
import { measure } from "./measure.js";
import { pathCount } from "./paths.js";

/**
 * @typedef {object} Scene
 * @property {import("./state.js").State} state
 * @property {import("./measure.js").Measure} now
 * @property {import("./measure.js").Measure | null} before The old side of a comparison.
 * @property {boolean[] | null} matches By function; null without a search.
 */

/**
 * Keeps the latest result, for as long as the arguments stay the same.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
export function remembered(compute) {
  /** @type {{ given: Arguments, result: Result } | undefined} */
  let latest;
  return (...given) => {
    if (!latest || latest.given.some((argument, index) => argument !== given[index])) {
      latest = { given, result: compute(...given) };
    }
    return latest.result;
  };
}

const findMatches = remembered((/** @type {string} */ search) => {
  const matches = matcherOf(search);
  if (!matches) return null;
  return data.functions.map(
    ({ signature, instances }, id) =>
      instances !== 0 && id !== data.pairs && matches(labelFormsOf(id), signature),
  );
});

/**
 * Whether the table has a row for a function, when nothing is searched for.
 * @type {(now: import("./measure.js").Measure, id: number) => boolean}
 */
export function isListed(now, id) {
  const { total, calls } = now.functions[id];
  return id !== data.pairs && (data.comparison ? isLargeEnough(now.metric, id) : total + calls > 0);
}

/**
 * The value of the stacks that hold a match.
 * @param {import("./measure.js").Measure} now
 * @param {boolean[]} matches
 */
export function matchedValue(now, matches) {
  const holdsMatch = new Uint8Array(pathCount);
  let value = 0;
  data.paths.function.forEach((id, path) => {
    holdsMatch[path] = Number(matches[id] || holdsMatch[data.paths.parent[path]] === 1);
    if (holdsMatch[path]) value += now.paths.self[path];
  });
  return value;
}

/**
 * @param {import("./state.js").State} state
 * @returns {Scene}
 */
export const sceneOf = (state) => ({
  state,
  now: measure(state.metric, data.comparison ? NEW_SIDE : state.thread),
  before: data.comparison ? measure(state.metric, OLD_SIDE) : null,
  matches: findMatches(state.search),
});
