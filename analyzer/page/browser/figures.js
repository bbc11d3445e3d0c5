// The figures that the table and the details give for a function, with the marks that qualify them.
import { COMPARISON_FIGURES, notesOnChange } from "./comparison.js";
import { data } from "./data.js";
import { make, withBar } from "./dom.js";
import { formatCount, formatShare, formatValue } from "./numbers.js";

/** @typedef {import("./measure.js").Measure} Measure */

/**
 * @typedef {object} Figure
 * @property {string} key
 * @property {string} heading
 * @property {string} help
 * @property {(now: Measure, id: number) => number} order Sorts the greatest first.
 * @property {(now: Measure, id: number) => HTMLElement} cell
 * @property {(now: Measure, id: number) => string} [detail] For under it, where there is room.
 */

const OVERHEAD_NOTE =
  "Within the doubt of the overhead removed: it, or what it calls, is too short to time." +
  (data.lightCommand ? ` Light mode gives truer times: ${data.lightCommand}` : "");
const DOUBT_NOTE = data.light ? "Too few samples to trust: run for longer." : OVERHEAD_NOTE;
const LOW_TOTAL_NOTE = data.light
  ? "A lower bound: the function may have been on stacks that were cut."
  : "A lower bound: some of the paths below the function were not kept.";
const THROTTLED_NOTE = "A lower bound: it was throttled, and its later calls went unrecorded.";
const JUMPS_NOTE = "A lower bound: a call's duration ends at a tail call.";

/** @type {(now: Measure, id: number) => boolean} */
export const isDoubtful = (now, id) => now.functions[id].doubtful;

/** @type {(id: number, calls: number) => boolean} Whether there is a count to show. */
export const knowsCalls = (id, calls) =>
  calls > 0 || !(data.functions[id].uncounted || data.functions[id].note);

/** @type {(id: number) => string} Why its calls are a lower bound, or "". */
export function lowCallsNote(id) {
  const { throttled, uncounted } = data.functions[id];
  return throttled ? THROTTLED_NOTE : uncounted ? data.partialCallsNote : "";
}

/** @type {(now: Measure, id: number) => string} Why its self value is a lower bound, or "". */
function lowSelfNote(now, id) {
  if (data.functions[id].throttled || now.ofPairs) return lowCallsNote(id);
  return now.functions[id].lowTimeNote;
}

/** @type {(now: Measure, id: number) => string} Likewise for its total. */
const lowTotalNote = (now, id) =>
  lowSelfNote(now, id) || (now.functions[id].lowTotal ? LOW_TOTAL_NOTE : "");

/** @type {(now: Measure, id: number) => string[]} What the marks on a function's figures mean. */
export function notesOn(now, id) {
  const { instances, note, uncounted } = data.functions[id];
  return [
    note ?? "",
    instances ? `${instances} instances of a template; the full name is the heaviest one's.` : "",
    isDoubtful(now, id) ? `~ ${DOUBT_NOTE}` : "",
    now.functions[id].lowTotal ? `≥ ${lowTotalNote(now, id)}` : "",
    ...(data.comparison ? notesOnChange(now, id) : []),
    uncounted && !data.comparison && now.functions[id].calls > 0
      ? `≥ ${data.partialCallsNote}`
      : "",
  ].filter(Boolean);
}

/** @type {(text: string, mark?: string | false, note?: string) => HTMLElement} */
const marked = (text, mark, note = "") =>
  mark ? make("span", { class: "marked", title: note }, mark + text) : make("span", {}, text);

/** @type {(key: "min" | "mean" | "max", heading: string, help: string) => Figure} */
const duration = (key, heading, help) => ({
  key,
  heading,
  help,
  order: (now, id) => now.functions[id][key],
  cell: (now, id) =>
    marked(
      formatValue(now.functions[id][key], now.unit),
      now.functions[id].lowDurations && "≥",
      now.functions[id].lowTimeNote || JUMPS_NOTE,
    ),
});

/**
 * @param {"self" | "total"} key
 * @param {string} heading
 * @param {string} help
 * @param {(now: Measure, id: number) => [string | false | undefined, string]} markOf
 * @returns {Figure}
 */
const share = (key, heading, help, markOf) => ({
  key,
  heading,
  help,
  order: (now, id) => now.functions[id][key],
  cell(now, id) {
    const value = now.functions[id][key];
    const amount = marked(formatValue(value, now.unit), ...markOf(now, id));
    const part = make("span", { class: "share" }, formatShare(value, now.whole));
    return withBar(make("span", {}, amount, " ", part), value / now.whole);
  },
});

/** @type {Figure[]} */
const PROFILE_FIGURES = [
  share("self", "Self", "In the function itself", (now, id) =>
    isDoubtful(now, id) ? ["~", DOUBT_NOTE] : [lowSelfNote(now, id) && "≥", lowSelfNote(now, id)],
  ),
  share("total", "Total", "With its callees; recursion counts once", (now, id) => [
    now.functions[id].lowTotal && "≥",
    lowTotalNote(now, id),
  ]),
  {
    key: "calls",
    heading: "Calls",
    help: "How often it was called",
    order: (now, id) => now.functions[id].calls,
    cell: (now, id) =>
      knowsCalls(id, now.functions[id].calls)
        ? marked(formatCount(now.functions[id].calls), lowCallsNote(id) && "≥", lowCallsNote(id))
        : marked("", "–", "Known only from samples: its calls were not counted."),
  },
];

const DURATION_FIGURES = [
  duration("min", "Min", "The shortest call, in elapsed time, callees included"),
  duration("mean", "Mean", "The mean call, in elapsed time, callees included"),
  duration("max", "Max", "The longest call, in elapsed time, callees included"),
].filter(({ key }) => data.extremes || key === "mean");

const TIMED_FIGURES = [...PROFILE_FIGURES, ...DURATION_FIGURES];

/** @param {Measure} now */
export function figuresOf(now) {
  const all = data.comparison ? COMPARISON_FIGURES : now.timed ? TIMED_FIGURES : PROFILE_FIGURES;
  return all.filter(({ key }) => (key === "calls" ? data.hooks : !now.ofPairs || key !== "total"));
}
