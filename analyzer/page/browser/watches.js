// The watched functions, as the analyzer wrote them, and the words for their figures. They are of
// all threads and in elapsed time, whatever the pickers say.
import { data } from "./data.js";
import { counted, formatCount, formatValue } from "./numbers.js";
import { isMerged } from "./templates.js";

/** @typedef {{ ns: number, mark: "" | "~" | "≥" | "<" }} Duration */

/**
 * @typedef {object} SlowCall
 * @property {Duration} took
 * @property {Duration} [at] Since the start.
 * @property {string} thread
 * @property {number} [blocked] With the next, if its waits are known.
 * @property {number} [preempted]
 * @property {string} [arguments]
 * @property {string} [result]
 * @property {boolean} [open]
 * @property {boolean} [paused] It began in a pause.
 * @property {boolean} [left] By an exception or a jump.
 * @property {number} [samples] If its tree is from samples.
 * @property {number} [ignored] The time that --ignore took out of its tree.
 * @property {boolean} [hasParts] The profile knows what ran inside it.
 * @property {import("./call_frames.js").CallTree} [tree] If the page had room for that.
 */

/**
 * @typedef {object} Watch
 * @property {number} id The function.
 * @property {number} calls Those in the bars, and the short ones.
 * @property {number} shortCalls Known only to be under `shortNs`.
 * @property {number} shortNs
 * @property {number} missingCalls Counted, but not timed.
 * @property {number} openCalls
 * @property {number} pausedCalls They began in a pause.
 * @property {number} withoutRoom This and the next two count dropped calls.
 * @property {number} inHooks
 * @property {number} withoutEnd
 * @property {boolean} cut Some calls were timed only up to a tail call.
 * @property {boolean} [lacksDescriber] This and the next two say why values are absent.
 * @property {boolean} [lacksDebugInfo]
 * @property {boolean} [lacksConsent]
 * @property {Record<string, Duration>} percentiles By heading; none if no call was timed.
 * @property {import("./data.js").Table} bars From, width and calls; the shortest first.
 * @property {SlowCall[]} slowest
 */

/** The one with the greatest total comes first. */
export const watches = data.watches ?? [];

/** What the state's `call` is an index of. `number` counts a function's calls from 1. */
export const slowCalls = watches.flatMap((watch) =>
  watch.slowest.map((call, rank) => ({ watch, call, number: rank + 1 })),
);

/** @param {number} id */
export const isMergedInstance = (id) => isMerged && data.functions[id].instances !== undefined;

/** @param {number} ns */
export const formatTime = (ns) => formatValue(Math.max(ns, 0), "nanoseconds");

/** @param {Duration} duration */
export const formatMarked = ({ ns, mark }) => mark + formatTime(ns);

/** @param {SlowCall} call */
export const valuesOf = (call) =>
  [call.arguments, call.result && `→ ${call.result}`].filter(Boolean).join(" ");

/** @param {SlowCall} call */
export const whenAndWhere = ({ at, thread }) =>
  (at ? `at ${at.mark}${(at.ns / 1e9).toFixed(6)} s ` : "") + `in ${thread}`;

/** @param {SlowCall} call */
export const remarksOn = ({ paused, open, left }) =>
  [paused && "began in a pause", open && "still open", left && "left by an exception or a jump"]
    .filter(Boolean)
    .join(", ");

/**
 * Other clocks measure the waits, which may come to a little more than the duration.
 * @param {SlowCall} call
 */
export function splitOf({ took, blocked, preempted = 0 }) {
  if (blocked === undefined) return "";
  const asleep = Math.min(blocked, took.ns);
  const queued = Math.min(preempted, took.ns - asleep);
  const [running, ...waits] = [took.ns - asleep - queued, asleep, queued].map(formatTime);
  return `running ${running}, blocked ${waits[0]}, preempted ${waits[1]}`;
}

/** @param {Watch} watch */
function describeDropped({ withoutRoom, inHooks, withoutEnd, missingCalls }) {
  const dropped = withoutRoom + inHooks + withoutEnd;
  const causes = [
    withoutRoom && `${formatCount(withoutRoom)} for lack of room`,
    inHooks && `${formatCount(inHooks)} in a signal handler that interrupted a hook`,
    withoutEnd && `${formatCount(withoutEnd)} with no end seen`,
  ].filter(Boolean);
  return [
    dropped && `These figures lack ${counted(dropped, "dropped call")}: ${causes.join(", ")}.`,
    missingCalls && `They lack ${counted(missingCalls, "call")} that the timeline does not have.`,
  ];
}

/**
 * What the figures leave out, or may have wrong.
 * @param {Watch} watch
 */
export function caveatsOf(watch) {
  const { shortCalls, shortNs, openCalls, pausedCalls } = watch;
  const durations = [...Object.values(watch.percentiles), ...watch.slowest.map(({ took }) => took)];
  return /** @type {string[]} */ (
    [
      ...describeDropped(watch),
      shortCalls && `The bars lack ${counted(shortCalls, "call")} under ${formatTime(shortNs)}.`,
      pausedCalls && `The bars lack ${counted(pausedCalls, "call")} that began in a pause.`,
      openCalls && `Still open at the end, and timed up to then: ${counted(openCalls, "call")}.`,
      watch.cut && "≥ Calls are timed only up to a tail call, so they may be slower than shown.",
      durations.some(({ mark }) => mark === "~") && "~ Within the doubt of the overhead removed.",
    ].filter(Boolean)
  );
}

/** @param {Watch} watch */
export function whyNoValues({ lacksConsent, lacksDebugInfo, lacksDescriber }) {
  if (lacksConsent) return "--keep-arguments shows their arguments and results.";
  if (lacksDebugInfo) return "Arguments and results need debug information: compile with -g.";
  return lacksDescriber ? "Arguments and results were not recorded: use cprof run --watch." : "";
}
