// The figures of each path and function, for one metric in one thread or in all.
// A function's are the analyzer's own; only a merged one's are worked out here.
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
 * @property {boolean} doubtful Its self value may be off by half.
 * @property {boolean} lowDurations
 * @property {boolean} lowTotal
 * @property {string} lowTimeNote Why all its figures but the calls are lower bounds, or "".
 */

/** @type {FunctionFigures} */
const NO_FIGURES = {
  self: 0,
  total: 0,
  calls: 0,
  min: 0,
  mean: 0,
  max: 0,
  doubtful: false,
  lowDurations: false,
  lowTotal: false,
  lowTimeNote: "",
};

const TIME_METRICS = ["time", "cpu", "wait"];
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
 * Visits the rows that the analyzer worked out for a thread, or for all together. Unlike those of
 * `visitRows`, the threads' rows do not add up to the latter.
 * @param {{ thread?: Float64Array }} table
 * @param {number} thread
 * @param {(row: number) => void} visit
 */
export function visitScope(table, thread, visit) {
  const wanted = data.threads.length === 1 ? NONE : thread;
  table.thread?.forEach((owner, row) => owner === wanted && visit(row));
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

/** @type {(value: number, lowest: number, highest: number) => number} */
export const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(value, highest));

/** @param {import("./data.js").ProfiledFunction} each */
const noteOnTime = ({ jumpsOut, lacksOwnTime }) =>
  lacksOwnTime ? data.inlinedNote : jumpsOut ? data.jumpsOutNote : "";

/**
 * Adds an instance of a template to a heavier one. The total is the least that it can be.
 * @param {FunctionFigures} sum
 * @param {FunctionFigures} more
 */
function mergeFigures(sum, more) {
  if (more.calls > 0) {
    sum.min = sum.calls > 0 ? Math.min(sum.min, more.min) : more.min;
    sum.mean = (sum.mean * sum.calls + more.mean * more.calls) / (sum.calls + more.calls);
    sum.max = Math.max(sum.max, more.max);
  }
  sum.calls += more.calls;
  sum.total = Math.max(sum.total, more.total);
  sum.doubtful &&= more.doubtful;
  sum.lowDurations ||= more.lowDurations;
  sum.lowTotal ||= more.lowTotal;
}

/**
 * @param {number} metric
 * @param {number} thread
 * @param {Measure["paths"]} paths
 * @param {boolean} ofPairs
 */
function measureFunctions(metric, thread, paths, ofPairs) {
  const { name } = data.metrics[metric];
  const { figures } = data;
  const totals = figures[`total_${name}`];
  /** @type {FunctionFigures[]} */
  const functions = [];
  const isMerged = new Uint8Array(data.functions.length);

  visitScope(figures, thread, (row) => {
    const id = figures.function[row];
    const found = {
      self: 0,
      total: totals[row],
      calls: figures.calls[row],
      min: figures.min[row],
      mean: figures.mean[row],
      max: figures.max[row],
      doubtful: Boolean((figures.doubtful[row] >>> metric) & 1),
      lowDurations: Boolean(figures.lowDurations[row]),
      lowTotal: Boolean((figures.lowTotals[row] >>> metric) & 1 || data.functions[id].lowTotal),
      lowTimeNote: TIME_METRICS.includes(name) ? noteOnTime(data.functions[id]) : "",
    };
    isMerged[id] = Number(id in functions);
    if (isMerged[id]) mergeFigures(functions[id], found);
    else functions[id] = found;
  });

  // Instances may call one another, so their totals do not add up as their paths do.
  const onPaths = new Float64Array(data.functions.length);
  const all = data.functions.map((_, id) => functions[id] ?? { ...NO_FIGURES });
  data.paths.function.forEach((id, path) => {
    all[id].self += paths.self[path];
    if (!isMerged[id]) return;
    onPaths[id] += ofPairs ? paths.self[path] : isOutermost[path] * paths.total[path];
  });
  all.forEach((each, id) => (each.total = Math.max(each.total, onPaths[id])));
  return all;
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
  const timed = data.timed && TIME_METRICS.includes(name);
  const waiting = name === "time" && hasWaiting ? measurePaths("wait", thread) : null;
  const ofPairs = name === "calls" && data.pairs !== NONE;
  const whole = paths.self.reduce((sum, value) => sum + value, 0);
  const functions = measureFunctions(metric, thread, paths, ofPairs);
  return { metric, thread, name, unit, timed, ofPairs, waiting, whole, paths, functions };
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
