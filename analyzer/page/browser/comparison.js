// How a comparison is shown: its gates and notes, and each function's figures and origin.
import { VERDICT_MARKS, VERDICT_NOTES, changeOf } from "./changes.js";
import { NONE, Verdict, data, labelOfSite, pathOfSite, shortNameOf } from "./data.js";
import { byId, make, span } from "./dom.js";
import { formatDelta, formatGrowth, formatValue } from "./numbers.js";
import { remembered } from "./scene.js";

/** @typedef {import("./measure.js").Measure} Measure */
/** @typedef {import("./figures.js").Figure} Figure */

const PARTIAL_CHANGE_NOTE = "Its calls are lower bounds, so their change is not certain.";

/**
 * A difference: coloured unless it is noise, which "~" marks, as "?" does what may be.
 * @param {number} delta
 * @param {string} unit
 * @param {number} verdict
 * @param {boolean} isColoured
 */
export function deltaCell(delta, unit, verdict, isColoured = verdict > Verdict.noise) {
  const tone = !isColoured || delta === 0 ? "quiet" : delta > 0 ? "more" : "less";
  const mark = delta === 0 ? "" : VERDICT_MARKS[verdict];
  const attributes = { class: tone, title: `The change ${VERDICT_NOTES[verdict]}.` };
  return make("span", attributes, mark + formatDelta(delta, unit));
}

/** @type {(key: "self" | "total" | "calls", heading: string) => Figure} */
const difference = (key, heading) => ({
  key,
  heading,
  help: `New minus old, in ${key}; sorts by size`,
  order(now, id) {
    const change = changeOf(now.metric, id)[key];
    return Math.abs(change.now - change.before);
  },
  cell(side, id) {
    const change = changeOf(side.metric, id);
    const { before, now, verdict } = change[key];
    if (key === "calls" && !change.calls.known) {
      return make("span", { title: "Its calls were not counted." }, "–");
    }
    const amount = deltaCell(now - before, key === "calls" ? "count" : side.unit, verdict);
    if (key === "calls" && change.calls.partial) amount.title = PARTIAL_CHANGE_NOTE;
    const growth = change.presence === "both" ? formatGrowth(before, now) : change.presence;
    return make("span", {}, amount, " ", span("share", before === now ? "" : growth));
  },
  detail(side, id) {
    const change = changeOf(side.metric, id);
    if (key === "calls" && !change.calls.known) return "";
    const unit = key === "calls" ? "count" : side.unit;
    return [change[key].before, change[key].now].map((each) => formatValue(each, unit)).join(" → ");
  },
});

/** @type {Figure[]} */
export const COMPARISON_FIGURES = [
  {
    key: "own",
    heading: "Starts here",
    help:
      "The part of the change that starts in its own code, or in calls to it that came or went. " +
      "A library's function has all that the library does below it",
    order: (now, id) => -changeOf(now.metric, id).rank,
    cell(now, id) {
      const { own, ownVerdict, isCause } = changeOf(now.metric, id);
      return deltaCell(own, now.unit, ownVerdict, isCause);
    },
  },
  difference("self", "Δ Self"),
  difference("total", "Δ Total"),
  difference("calls", "Δ Calls"),
];

/** @type {(now: Measure, id: number) => string[]} */
export function notesOnChange(now, id) {
  const { total, calls, isCause, origin } = changeOf(now.metric, id);
  const callsNote = `The change in its calls ${VERDICT_NOTES[calls.verdict]}.`;
  return [
    total.verdict ? `The change in its total ${VERDICT_NOTES[total.verdict]}.` : "",
    calls.verdict ? (calls.partial ? PARTIAL_CHANGE_NOTE : callsNote) : "",
    (isCause && !origin && data.comparisons[now.metric].noLinesNote) || "",
  ];
}

/**
 * "from app.c:52", as in the text report; null if the function has no origin. Its
 * attributes name the function and the site that a click on it goes to. A button has room for both.
 * @type {(tag: "a" | "button", now: Measure, id: number) => HTMLElement | null}
 */
export function originElement(tag, now, id) {
  const { origin } = changeOf(now.metric, id);
  if (!origin || (tag === "a" && origin.site === NONE)) return null;
  const { owner, site, isCall } = origin;
  const place = site === NONE ? "" : `: ${pathOfSite(site)}:${data.sites.line[site]}`;
  const attributes = {
    class: "lead",
    "data-function": String(owner),
    "data-site": String(site),
    title: `The line that has most of the change that starts here${place}`,
  };
  const [file, line = ""] = labelOfSite(site).split(/(?=:\d+$)/);
  const label = [tag === "button" && shortNameOf(owner), file].filter(Boolean).join(", ");
  return make(tag, attributes, isCall ? "from " : "in ", span("file", label), line);
}

/** @type {(now: Measure, id: number) => number} The site of its own code that changed, or NONE. */
export function changedLineOf(now, id) {
  const origin = data.comparison ? changeOf(now.metric, id).origin : null;
  return origin?.owner === id ? origin.site : NONE;
}

/** @type {(tag: "p" | "span", note: string[]) => HTMLElement} */
const labelled = (tag, [label, text]) => make(tag, {}, make("strong", {}, label), " ", text);

/** Gates that did not pass stay in sight. The rest takes one line until it is opened. */
export const renderFindings = remembered((/** @type {number} */ metric) => {
  const { facts, notes } = data.comparisons[metric];
  const passed = data.gates.filter(({ outcome }) => outcome === "passed");
  const others = data.gates.filter((gate) => !passed.includes(gate));
  const all = [...notes, ...passed.map(({ text }) => ["Gate", text])];

  byId("facts").replaceChildren(...facts.map((fact) => span("", fact)));
  byId("gates").hidden = others.length === 0;
  byId("gates").replaceChildren(...others.map(({ text }) => labelled("p", ["Gate", text])));
  byId("findings").hidden = all.length === 0;
  byId("findings-line").replaceChildren(...all.map((note) => labelled("span", note)));
  byId("findings-list").replaceChildren(...all.map((note) => labelled("p", note)));
});
