// The figures of each path and function, for one metric in one thread or in all.
import { NONE, data } from "./data.js";
import { isOutermost, pathCount } from "./paths.js";

/**
 * @typedef {object} Measure
 * @property {number} metric
 * @property {number} thread
 * @property {string} unit
 * @property {string} name The metric's.
 * @property {boolean} timed Whether the metric is time or a part of it, and calls have durations.
 * @property {boolean} ofPairs Whether the metric is on pairs, so that a function has no total.
 * @property {Measure | null} elapsed The same by time, if the metric is a part of it.
 * @property {Measure["paths"] | null} waiting The part that is waiting, if the metric is time.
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
 * @property {boolean} jumpsOut So all its figures but the calls are lower bounds.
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
  jumpsOut: false,
};

const TIME_METRICS = ["time", "cpu", "wait"];
const timeMetric = data.metrics.findIndex(({ name }) => name === "time");
const hasWaiting = data.tallies.wait?.some((value) => value > 0);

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
function addCalls({ functions, name, thread, timed }) {
  const { thread: owners, caller, callee, calls, sum, min, max } = data.calls;
  visitRows(data.calls, thread, (row) => {
    const figures = functions[callee[row]];
    figures.calls += calls[row];
    if (!timed) return;
    const doubt = name === "wait" ? 0 : calls[row] * data.threads[owners[row]].doubt;
    figures.doubt += doubt;
    if (caller[row] !== NONE) functions[caller[row]].doubt += doubt;
    figures.mean += sum[row];
    if (min[row] > max[row]) return;
    figures.min = Math.min(figures.min, min[row]);
    figures.max = Math.max(figures.max, max[row]);
  });
}

/**
 * The analyzer's doubt is for all threads. It grows as the root of the number of samples.
 * @param {Measure} result
 */
function addSamplingDoubt({ functions, metric, name, thread }) {
  if (!data.light || data.comparison || (name !== "cpu" && name !== "time")) return;
  const wholes = thread === NONE ? functions : measure(metric, NONE).functions;
  functions.forEach((figures, id) => {
    const share = figures.self / (wholes[id].self || 1);
    figures.doubt = (data.functions[id].doubt ?? 0) * Math.sqrt(share);
  });
}

/** @type {(value: number, lowest: number, highest: number) => number} */
export const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(value, highest));

/**
 * Durations and totals are measured apart, so noise can put them out of order.
 * @param {FunctionFigures} figures Its `mean` is still a sum.
 * @param {number} total The function's elapsed time.
 */
function settleDurations(figures, total) {
  const { calls } = figures;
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
function mendTotals({ functions, name, thread }) {
  data.functions.forEach(({ mended, lowTotal, throttled, jumpsOut }, id) => {
    const figures = functions[id];
    const known = thread === NONE ? mended?.[name] : undefined;
    const isShort = known ? known.low : mended && mended.time.total > timeOnPaths[id];
    figures.total = Math.max(figures.total, known?.total ?? 0);
    figures.jumpsOut = Boolean(jumpsOut) && TIME_METRICS.includes(name);
    figures.lowTotal = Boolean(lowTotal || throttled || isShort || figures.jumpsOut);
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
  const timed = data.timed && TIME_METRICS.includes(name);
  const isPart = timed && name !== "time" && !data.comparison;
  const elapsed = isPart ? measure(timeMetric, thread) : null;
  const waiting = name === "time" && hasWaiting ? measurePaths("wait", thread) : null;
  const ofPairs = name === "calls" && data.pairs !== NONE;
  const kind = { metric, thread, name, unit, timed, ofPairs };
  const result = { ...kind, elapsed, waiting, whole: 0, paths, functions };

  data.paths.function.forEach((id, path) => {
    result.whole += paths.self[path];
    functions[id].self += paths.self[path];
  });
  if (ofPairs) functions.forEach((each) => (each.total = each.self));
  addCalls(result);
  addSamplingDoubt(result);
  mendTotals(result);
  functions.forEach((each, id) => settleDurations(each, (elapsed ?? result).functions[id].total));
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
