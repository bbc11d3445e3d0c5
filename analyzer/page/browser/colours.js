// A hue for each outermost namespace, or else module, so that a program's own code stands apart
// from its libraries. Bright blue is waiting. In a comparison, red is more and blue is less.
import { changeOf, verdictOfPaths } from "./changes.js";
import { NONE, Verdict, data } from "./data.js";
import { measure } from "./measure.js";

const OWN_HUE = 24;
const LIBRARY_HUES = [172, 258, 88, 325, 48, 135];
const STANDARD_HUE = 212;
const WAITING_HUE = 200;
const MORE_HUE = 4;
const LESS_HUE = 214;

const standardScope = /^(std|__gnu_cxx|__cxxabiv1)$/;

/** @param {import("./data.js").ProfiledFunction} each */
function groupNameOf({ short, module, marker }) {
  const scope = /^(\w+)::(?!\{)/.exec(short)?.[1]; // but not "main::{lambda}"
  if (marker) return "";
  return scope ? (standardScope.test(scope) ? "std" : scope) : (module ?? "");
}

const groupNames = data.functions.map(groupNameOf);

/** The heaviest groups get a hue each; the group at the root of the stacks gets the warm one. */
function chooseHues() {
  /** @type {Map<string, number>} */
  const weights = new Map();
  const { functions } = measure(data.metric, NONE);
  let own = NONE;
  functions.forEach(({ self, total }, id) => {
    if (!groupNames[id]) return;
    weights.set(groupNames[id], (weights.get(groupNames[id]) ?? 0) + self);
    if (groupNames[id] !== "std" && (own === NONE || total > functions[own].total)) own = id;
  });
  const hues = new Map(own === NONE ? [] : [[groupNames[own], OWN_HUE]]);
  [...weights]
    .filter(([name]) => name !== "std" && !hues.has(name))
    .sort((left, right) => right[1] - left[1])
    .slice(0, LIBRARY_HUES.length)
    .forEach(([name], rank) => hues.set(name, LIBRARY_HUES[rank]));
  if (weights.has("std")) hues.set("std", STANDARD_HUE);
  return hues;
}

const groupHues = chooseHues();

/** @type {(hue: number, saturation: number, lightness: number) => string} */
const hsl = (hue, saturation, lightness) => `hsl(${hue},${saturation}%,${lightness}%)`;

/** @param {boolean} dark */
export const neutralColour = (dark) => (dark ? "#3a414b" : "#dadee4");

/** @param {boolean} dark */
export const waitingColour = (dark) => hsl(WAITING_HUE, 100, dark ? 32 : 72);

/**
 * @param {number} hue
 * @param {number} shade From 0 to 1.
 * @param {boolean} dark
 */
function groupColour(hue, shade, dark) {
  const saturation = hue === OWN_HUE ? 92 : hue === STANDARD_HUE ? 36 : 52;
  return dark
    ? hsl(hue - 8 + 16 * shade, saturation * 0.72, 27 + 8 * shade)
    : hsl(hue - 8 + 16 * shade, saturation, (hue === OWN_HUE ? 68 : 73) + 9 * shade);
}

const shades = data.functions.map(({ short }) => {
  let hash = 0;
  for (let index = 0; index < short.length; index++) {
    hash = Math.imul(hash + short.charCodeAt(index), 2654435761);
  }
  return (hash >>> 29) / 7;
});

/** @type {(id: number, dark: boolean) => string} */
export function functionColour(id, dark) {
  const hue = groupHues.get(groupNames[id]);
  return hue === undefined ? neutralColour(dark) : groupColour(hue, shades[id], dark);
}

/**
 * @param {number} balance From -1, for what is gone, to 1, for what is new.
 * @param {boolean} dark
 */
function balanceColour(balance, dark) {
  const strength = Math.sqrt(Math.abs(balance));
  const hue = balance > 0 ? MORE_HUE : LESS_HUE;
  return dark
    ? hsl(hue, 12 + 58 * strength, 26 + 16 * strength)
    : hsl(hue, 30 + 58 * strength, 90 - 24 * strength);
}

/** @param {import("./frames.js").Frame} frame Of a comparison. */
export function verdictOfFrame({ tree, origins, depth, id }) {
  const isWholeFunction = id !== NONE && depth === (tree.weight === "self" ? 1 : 0);
  const { metric } = tree.now;
  if (isWholeFunction) return changeOf(metric, id)[tree.weight].verdict;
  if (id === NONE) return data.comparisons[metric].verdict;
  return verdictOfPaths(metric, tree.weight, origins);
}

/**
 * Calls that really came or went explain a change of their own sign, however noisy it is.
 * @param {import("./frames.js").Frame} frame
 */
function followsItsCalls(frame) {
  const { now, before } = frame.tree;
  const isReal = frame.origins.some((path) => data.paths.calls[path] === Verdict.significant);
  if (!before || !isReal || frame.id === NONE) return false;
  const added = frame.sum(now.paths.calls) - frame.sum(before.paths.calls);
  return added * (frame.value - frame.valueBefore) > 0;
}

/** @type {(frame: import("./frames.js").Frame, dark: boolean) => string} */
export function frameColour(frame, dark) {
  if (!data.comparison) return functionColour(frame.id, dark);
  if (verdictOfFrame(frame) <= Verdict.noise && !followsItsCalls(frame)) return neutralColour(dark);
  return balanceColour((frame.value - frame.valueBefore) / (frame.size || 1), dark);
}

/** @type {(dark: boolean) => string[][]} Pairs of a label and a colour. */
export const legendOf = (dark) =>
  data.comparison
    ? [
        ["more", balanceColour(0.8, dark)],
        ["less", balanceColour(-0.8, dark)],
        ["same, or noise", neutralColour(dark)],
      ]
    : [...groupHues].map(([name, hue]) => [name, groupColour(hue, 0.5, dark)]);
