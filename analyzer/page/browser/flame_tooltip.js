// What a frame of the flame graph says when it is pointed at, or reached by keyboard.
import { CallFrame, describeInCall } from "./call_frames.js";
import { VERDICT_NOTES } from "./changes.js";
import { verdictOfFrame } from "./colours.js";
import { NONE, Verdict, data, labelOfSite, shortNameOf } from "./data.js";
import { byId, make } from "./dom.js";
import { isDoubtful } from "./figures.js";
import { counted, formatChange, formatShare, formatValue } from "./numbers.js";

/** @typedef {import("./frames.js").Frame} Frame */

const tooltip = byId("tooltip");
const POINTER_GAP = 14;

/** @type {(frame: Frame, before: import("./measure.js").Measure) => string[]} */
function describeChange(frame, before) {
  const { now, weight } = frame.tree;
  const verdict = verdictOfFrame(frame);
  const lines = [formatChange(frame.valueBefore, frame.value, now.unit)];
  if (verdict !== Verdict.same) lines.push(`That change ${VERDICT_NOTES[verdict]}.`);
  if (frame.id !== NONE && weight === "total" && !data.light) {
    const [callsBefore, calls] = [before, now].map(({ paths }) => frame.sum(paths.calls));
    lines.push(`calls ${formatChange(callsBefore, calls, "count")}`);
  }
  return lines;
}

/** @param {Frame} frame */
function describeValue(frame) {
  const { now, upward } = frame.tree;
  const figures = now.functions[frame.id];
  const amount = `${formatValue(frame.value, now.unit)} (${formatShare(frame.value, now.whole)})`;
  if (frame.id === NONE) return [amount];

  const { uncounted, throttled, note } = data.functions[frame.id];
  if (now.ofPairs) return [`${uncounted ? "≥ " : ""}${amount}`];

  const lines = [`${figures.lowTotal ? "≥ " : ""}${amount}`];
  const mark = figures.lowTimeNote ? "≥ " : "";
  if (!upward) {
    const calls = `, ${throttled ? "≥ " : ""}${counted(frame.sum(now.paths.calls), "call")}`;
    const self = formatValue(frame.sum(now.paths.self), now.unit);
    lines.push(`self ${mark}${self}${uncounted || data.light ? "" : calls}`);
  }
  if (frame.waiting > 0) lines.push(`${mark}${formatValue(frame.waiting, now.unit)} of it waiting`);
  if (figures.lowTimeNote) lines.push(`≥ ${figures.lowTimeNote}`);
  if (note) lines.push(note);
  if (isDoubtful(now, frame.id)) lines.push("~ Its self time is within the doubt.");
  return lines;
}

/**
 * The name, then the figures.
 * @param {Frame} frame
 */
export function describeFrame(frame) {
  if (frame instanceof CallFrame) return [frame.labelForms[0], ...describeInCall(frame)];
  const { before, now } = frame.tree;
  const figures = before ? describeChange(frame, before) : describeValue(frame);
  return [shortNameOf(frame.id), ...figures, ...(now.ofPairs ? [data.pairsNote] : [])];
}

/**
 * @param {Frame} frame
 * @param {number} x
 * @param {number} y
 */
export function showTooltip(frame, x, y) {
  const [name, ...figures] = describeFrame(frame);
  const place = frame.id <= NONE ? "" : labelOfSite(data.functions[frame.id].site);
  tooltip.replaceChildren(
    make("strong", {}, name),
    ...figures.map((line) => make("div", {}, line)),
    make("div", { class: "quiet" }, place),
    make("div", { class: "quiet" }, "Double-click to zoom"),
  );
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.max(Math.min(x + POINTER_GAP, innerWidth - width - 4), 0);
  const top = y + POINTER_GAP + height > innerHeight ? y - POINTER_GAP - height : y + POINTER_GAP;
  tooltip.style.transform = `translate(${left}px, ${top}px)`;
}

export function hideTooltip() {
  tooltip.hidden = true;
}
