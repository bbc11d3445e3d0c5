// The shape of the tree of call paths, which is the same for every thread and metric.
import { NONE, data } from "./data.js";

export const pathCount = data.paths.parent.length;

/** @type {number[]} */
export const rootPaths = [];

const firstChild = new Int32Array(pathCount).fill(NONE);
const nextSibling = new Int32Array(pathCount).fill(NONE);

data.paths.parent.forEach((parent, path) => {
  if (parent === NONE) {
    rootPaths.push(path);
  } else {
    nextSibling[path] = firstChild[parent];
    firstChild[parent] = path;
  }
});

/**
 * @param {number} path
 * @param {(child: number) => void} visit
 */
export function childrenOfPath(path, visit) {
  for (let child = firstChild[path]; child !== NONE; child = nextSibling[child]) visit(child);
}

function findOutermost() {
  const marks = new Uint8Array(pathCount);
  const activations = new Int32Array(data.functions.length);
  // The complement of a path stands for leaving it.
  const pending = [...rootPaths];
  while (pending.length > 0) {
    const path = /** @type {number} */ (pending.pop());
    if (path < 0) {
      activations[data.paths.function[~path]]--;
      continue;
    }
    marks[path] = Number(activations[data.paths.function[path]]++ === 0);
    pending.push(~path);
    childrenOfPath(path, (child) => pending.push(child));
  }
  return marks;
}

/** By path: whether its function is not also above it. Totals count only these. */
export const isOutermost = findOutermost();

/** @type {number[][]} By function. */
export const pathsOf = data.functions.map(() => []);
data.paths.function.forEach((id, path) => pathsOf[id].push(path));

/** @param {number} id A function. */
export const outermostPathsOf = (id) => pathsOf[id].filter((path) => isOutermost[path]);
