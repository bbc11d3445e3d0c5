// The figures of each path and function, for one metric in one thread or in all.
import { NONE, data } from "./data.js";
import { isOutermost, pathCount } from "./paths.js";

/**
 * @typedef {object} Measure
 * @property {number} metric
 * @property {number} thread
 * @property {string} unit
 * @property {boolean} timed Whether the metric is time, and calls have durations.
 * @property {number} whole
 * @property {Record<"self" | "total" | "calls", Float64Array>} paths
 * @property {FunctionFigures[]} functions
 */

/**
 * @typedef {object} FunctionFigures
 * @property {number} self
 * @property {number} total Counts a recursive function once for each stack that it is on.
 * @property {number} calls
 * @property {number} min
 * @property {number} mean
 * @property {number} max
 * @property {number} doubt How far off the self time may be.
 * @property {boolean} lowTotal
 */

/** @type {FunctionFigures} */
const NO_FIGURES = {
  self: 0,
  total: 0,
  calls: 0,
  min: Infinity,
  mean: 0,
  max: -Infinity,
  doubt: 0,
  lowTotal: false,
};

/**
 * Visits the rows of a table that belong to a thread, or all for NONE.
 * @param {{ thread?: Float64Array }} table
 * @param {number} thread
 * @param {(row: number) => void} visit
 */
export function visitRows(table, thread, visit) {
  table.thread?.forEach((owner, row) => {
    if (thread === NONE || owner === thread) visit(row);
  });
}

/**
 * @param {string} name A metric's.
 * @param {number} thread
 */
function measurePaths(name, thread) {
  const self = new Float64Array(pathCount);
  const calls = new Float64Array(pathCount);
  const { path: paths, calls: counts, [name]: values } = data.tallies;
  visitRows(data.tallies, thread, (row) => {
    self[paths[row]] += values[row];
    calls[paths[row]] += counts[row];
  });
  const total = self.slice();
  for (let path = pathCount - 1; path >= 0; path--) {
    if (data.paths.parent[path] !== NONE) total[data.paths.parent[path]] += total[path];
  }
  return { self, total, calls };
}

/** @param {Float64Array} totals By path. */
function totalsByFunction(totals) {
  const sums = new Float64Array(data.functions.length);
  data.paths.function.forEach((id, path) => (sums[id] += isOutermost[path] * totals[path]));
  return sums;
}

const timeOnPaths = data.tallies.time ? totalsByFunction(measurePaths("time", NONE).total) : [];

/** @param {Measure} result */
function addCalls({ functions, thread, timed }) {
  const { thread: owners, caller, callee, calls, sum, min, max } = data.calls;
  visitRows(data.calls, thread, (row) => {
    const figures = functions[callee[row]];
    figures.calls += calls[row];
    if (!timed) return;
    const doubt = calls[row] * data.threads[owners[row]].doubt;
    figures.doubt += doubt;
    if (caller[row] !== NONE) functions[caller[row]].doubt += doubt;
    figures.mean += sum[row];
    if (min[row] > max[row]) return;
    figures.min = Math.min(figures.min, min[row]);
    figures.max = Math.max(figures.max, max[row]);
  });
}

/** @type {(value: number, lowest: number, highest: number) => number} */
export const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(value, highest));

/**
 * Durations and totals are measured apart, so noise can put them out of order.
 * @param {FunctionFigures} figures Its `mean` is still a sum.
 */
function settleDurations(figures) {
  const { calls, total } = figures;
  if (!data.extremes) Object.assign(figures, { min: 0, max: total });
  if (figures.min > figures.max) figures.min = figures.max = calls ? total / calls : 0;
  figures.max = clamp(figures.max, 0, total);
  figures.min = clamp(figures.min, 0, figures.max);
  figures.mean = clamp(Math.trunc(figures.mean / (calls || 1)), figures.min, figures.max);
}

/**
 * Where paths were shortened, the analyzer knows more of a function's time than its paths hold,
 * but only for all threads together. Any other total of such a function is a lower bound.
 * @param {Measure} result
 */
function mendTotals({ functions, metric, thread }) {
  const isKnown = data.metrics[metric].name === "time" && thread === NONE;
  data.functions.forEach(({ time = 0, lowTotal, throttled }, id) => {
    if (isKnown) functions[id].total = Math.max(functions[id].total, time);
    functions[id].lowTotal = Boolean(lowTotal || throttled || (!isKnown && time > timeOnPaths[id]));
  });
}

/** @type {Map<string, Measure>} The latest few, since each is as large as the profile. */
const measures = new Map();
const MOST_MEASURES = 6;

/**
 * @param {number} metric
 * @param {number} thread
 * @returns {Measure}
 */
function buildMeasure(metric, thread) {
  const { name, unit } = data.metrics[metric];
  const paths = measurePaths(name, thread);
  const totals = totalsByFunction(paths.total);
  const functions = Array.from(totals, (total) => ({ ...NO_FIGURES, total }));
  const timed = data.timed && name === "time";
  const result = { metric, thread, unit, timed, whole: 0, paths, functions };

  data.paths.function.forEach((id, path) => {
    result.whole += paths.self[path];
    functions[id].self += paths.self[path];
  });
  addCalls(result);
  mendTotals(result);
  functions.forEach(settleDurations);
  return result;
}

/** @type {(metric: number, thread: number) => Measure} */
export function measure(metric, thread) {
  const key = `${metric} ${thread}`;
  const result = measures.get(key) ?? buildMeasure(metric, thread);
  measures.delete(key);
  measures.set(key, result);
  if (measures.size > MOST_MEASURES) measures.delete([...measures.keys()][0]);
  return result;
}
