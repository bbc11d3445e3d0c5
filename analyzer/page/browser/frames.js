// The trees that the flame graph shows. A frame merges the paths that name the same functions, and
// finds its children when they are first asked for: an inverted tree is far too large to build.
import { isLargeEnough } from "./changes.js";
import { NONE, data, labelFormsOf } from "./data.js";
import { formatValue } from "./numbers.js";
import { childrenOfPath, outermostPathsOf, pathsOf, rootPaths } from "./paths.js";
import { isAboutOne } from "./state.js";

/** @typedef {import("./measure.js").Measure} Measure */

/**
 * @typedef {object} Tree
 * @property {Measure} now
 * @property {Measure | null} before The old side of a comparison.
 * @property {boolean} upward Whether a frame's children are its callers.
 * @property {"self" | "total"} weight What a frame adds up, over its origins.
 */

export class Frame {
  /**
   * @param {Tree} tree
   * @param {Frame | null} parent
   * @param {number} id The function; NONE for the root of everything.
   */
  constructor(tree, parent, id) {
    this.tree = tree;
    this.parent = parent;
    this.id = id;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {number[]} The paths that end in this frame's function. */
    this.paths = [];
    /** @type {number[]} For each of them, the path whose value it stands for. */
    this.origins = tree.upward ? [] : this.paths;
    this.value = 0;
    this.valueBefore = 0;
    /** @type {Frame[] | null} */
    this.knownChildren = null;
    /** @type {number | null} */
    this.knownWaiting = null;
  }

  /** A comparison adds its sides, so that what is new and what is gone both show. */
  get size() {
    return this.value + this.valueBefore;
  }

  /** Its name, then ever shorter forms of it. */
  get labelForms() {
    return labelFormsOf(this.id);
  }

  /** Its value, as it is drawn after the name. */
  get figure() {
    const { functions, unit } = this.tree.now;
    return (functions[this.id]?.lowTotal ? "≥" : "") + formatValue(this.value, unit);
  }

  /**
   * @param {number} path
   * @param {number} origin
   */
  add(path, origin) {
    const { now, before, upward, weight } = this.tree;
    this.paths.push(path);
    if (upward) this.origins.push(origin);
    this.value += now.paths[weight][origin];
    if (before) this.valueBefore += before.paths[weight][origin];
  }

  /** @param {Float64Array} values By path. */
  sum(values) {
    return this.origins.reduce((sum, origin) => sum + values[origin], 0);
  }

  /** The part of its value that is drawn as waiting: top down, only the function's own. */
  get waiting() {
    const { now, upward, weight } = this.tree;
    if (!now.waiting || this.id === NONE) return 0;
    return (this.knownWaiting ??= this.sum(now.waiting[upward ? weight : "self"]));
  }

  /** @param {(path: number, origin: number) => void} visit */
  visitNextPaths(visit) {
    if (this.id === NONE) {
      for (const path of this.paths) visit(path, path);
    } else if (this.tree.upward) {
      this.paths.forEach((path, index) => {
        const caller = data.paths.parent[path];
        if (caller !== NONE) visit(caller, this.origins[index]);
      });
    } else {
      for (const path of this.paths) childrenOfPath(path, (child) => visit(child, child));
    }
  }

  /** @returns {Frame[]} The widest first. */
  get children() {
    if (this.knownChildren) return this.knownChildren;
    /** @type {Map<number, Frame>} */
    const found = new Map();
    this.visitNextPaths((path, origin) => {
      const id = data.paths.function[path];
      let child = found.get(id);
      if (!child) found.set(id, (child = new Frame(this.tree, this, id)));
      child.add(path, origin);
    });
    this.knownChildren = [...found.values()]
      .filter((child) => child.size > 0 && isLargeEnough(this.tree.now.metric, child.id))
      .sort((left, right) => right.size - left.size || left.id - right.id);
    return this.knownChildren;
  }

  /** The functions that lead here from the root, which is left out. */
  get trail() {
    const ids = [];
    for (let frame = /** @type {Frame} */ (this); frame.parent; frame = frame.parent) {
      ids.push(frame.id);
    }
    return ids.reverse();
  }

  /**
   * Goes as far along a trail as this tree allows.
   * @param {number[]} trail
   */
  follow(trail) {
    let frame = /** @type {Frame} */ (this);
    for (const id of trail) {
      const child = frame.children.find((each) => each.id === id);
      if (!child) break;
      frame = child;
    }
    return frame;
  }
}

/**
 * @param {import("./state.js").View} view
 * @param {number} id The function whose callers or callees are wanted.
 * @param {Measure} now
 * @param {Measure | null} before
 */
export function rootFrame(view, id, now, before) {
  const upward = view === "inverted" || view === "callers";
  const isWhole = !isAboutOne(view);
  const weight = view === "inverted" || (upward && now.ofPairs) ? "self" : "total";
  const root = new Frame({ now, before, upward, weight }, null, isWhole ? NONE : id);

  if (view === "inverted") {
    now.paths.self.forEach((self, path) => {
      if (self > 0 || before?.paths.self[path]) root.add(path, path);
    });
  } else if (now.ofPairs && !isWhole) {
    // Its callers' pairs end in it, and its callees' start with it.
    for (const path of pathsOf[id]) {
      if (upward || data.paths.function[data.paths.parent[path]] === data.pairs) {
        root.add(path, path);
      }
    }
  } else {
    for (const path of isWhole ? rootPaths : outermostPathsOf(id)) root.add(path, path);
  }
  return root;
}

/**
 * Numbers the stacks of paths, as they are asked for. Paths that differ only in their call sites
 * are one stack, and one frame.
 * @returns {(path: number) => number}
 */
function stackNumbering() {
  const ofPath = new Map([[NONE, 0]]);
  /** @type {Map<number, number>} */
  const ofCall = new Map();
  return (path) => {
    const unnumbered = [];
    for (; !ofPath.has(path); path = data.paths.parent[path]) unnumbered.push(path);
    let stack = ofPath.get(path) ?? 0;
    for (const each of unnumbered.reverse()) {
      const call = stack * data.functions.length + data.paths.function[each];
      stack = ofCall.get(call) ?? ofCall.size + 1;
      ofCall.set(call, stack);
      ofPath.set(each, stack);
    }
    return stack;
  };
}

/**
 * The trail, top down, to the stack on which a function weighs most, or in a comparison changed
 * most. It is empty if the function has no value.
 * @param {number} id
 * @param {Measure} now
 * @param {Measure | null} before
 */
export function heaviestStack(id, now, before) {
  const stackOf = stackNumbering();
  const [paths, weight] = now.ofPairs
    ? [pathsOf[id], /** @type {const} */ ("self")]
    : [outermostPathsOf(id), /** @type {const} */ ("total")];
  /** @type {Map<number, { path: number, change: number, size: number }>} */
  const stacks = new Map();
  for (const path of paths) {
    const [value, valueBefore] = [now.paths[weight][path], before?.paths[weight][path] ?? 0];
    const stack = stacks.get(stackOf(path)) ?? { path, change: 0, size: 0 };
    stack.change += value - valueBefore;
    stack.size += value + valueBefore;
    stacks.set(stackOf(path), stack);
  }
  let best = { path: NONE, change: 0, size: 0 };
  for (const each of stacks.values()) {
    if ((Math.abs(each.change) - Math.abs(best.change) || each.size - best.size) > 0) best = each;
  }
  const trail = [];
  for (let { path } = best; path !== NONE; path = data.paths.parent[path]) {
    trail.push(data.paths.function[path]);
  }
  return trail.reverse();
}
