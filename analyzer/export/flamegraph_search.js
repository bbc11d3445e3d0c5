// Searches the flame graph's index, which flamegraph_index.h describes.
import { matcherOf } from "./search.js";

/** @param {string} id */
const linesOf = (id) => (document.getElementById(id)?.textContent ?? "").split("\n").slice(0, -1);

/** @type {string[] | undefined} Labels and signatures in turn. */
let indexedNames;
/** @type {number[][] | undefined} Each is a depth, a name and totals. The first is the root. */
let indexedStacks;

/**
 * @param {string} typed
 * @param {Map<number, string[]>} compactForms By name, of those that are drawn.
 * @returns {boolean[] | null} By name; null if nothing was typed.
 */
export function matchingNames(typed, compactForms) {
  const matches = matcherOf(typed);
  if (!matches) return null;
  const lines = (indexedNames ??= linesOf("names"));
  return Array.from({ length: lines.length / 2 }, (_, name) => {
    const [label, signature] = lines.slice(2 * name, 2 * name + 2);
    return label !== "" && matches([label, ...(compactForms.get(name) ?? [])], signature || label);
  });
}

/**
 * The share of the stacks that hold a match; in a comparison, on each side.
 * @param {boolean[]} matches By name.
 * @param {number} drawn The part of their total that is in the matching frames of the picture.
 */
export function describeShare(matches, drawn) {
  indexedStacks ??= linesOf("stacks").map((line) => line.split(" ").map(Number));
  const wholes = indexedStacks[0].slice(2);
  const sums = wholes.map(() => 0);
  let matchDepth = Infinity;
  for (const stack of indexedStacks) {
    const [depth, name] = stack;
    if (depth > matchDepth) continue;
    matchDepth = matches[name] ? depth : Infinity;
    if (matches[name]) sums.forEach((_, side) => (sums[side] += stack[2 + side]));
  }
  /** @type {(part: number, whole: number) => string} */
  const share = (part, whole) => `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
  const shares = sums.map((sum, side) => share(sum, wholes[side])).join(" → ");
  /** @param {number[]} sides */
  const together = (sides) => sides.reduce((sum, each) => sum + each);
  const isPartlyDrawn = together(sums) - drawn >= 0.001 * Math.max(together(wholes), 1);
  return `${shares} matched${isPartlyDrawn ? ", some in frames left out" : ""}`;
}
