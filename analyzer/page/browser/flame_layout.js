// Where the flame graph's frames go. The work follows what is in sight, not the profile's size.

/** @typedef {import("./frames.js").Frame} Frame */

export const ROW_HEIGHT = 20;
const NARROWEST = 1.5;

/**
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {number} left
 * @property {number} width
 * @property {{ left: number, width: number, count: number }} [crowd] The children that are too
 *     narrow to draw, together.
 */

/**
 * @param {Box} box
 * @param {Box[]} row Gets the box's children.
 */
function placeChildren(box, row) {
  const scale = box.width / box.frame.size;
  let left = box.left;
  for (const frame of box.frame.children) {
    const width = frame.size * scale;
    if (width >= NARROWEST) {
      row.push({ frame, left, width });
      left += width;
    } else {
      box.crowd ??= { left, width: 0, count: 0 };
      box.crowd.width += width;
      box.crowd.count++;
    }
  }
}

/**
 * @param {Frame} zoomed It fills the width, as do the frames above it.
 * @param {number} width
 * @param {number} mostRows
 * @returns {Box[][]} By depth, and from left to right.
 */
export function layOut(zoomed, width, mostRows) {
  /** @type {Box[][]} */
  const rows = [];
  for (let frame = /** @type {Frame | null} */ (zoomed); frame; frame = frame.parent) {
    rows[frame.depth] = [{ frame, left: 0, width }];
  }
  while (rows.length < mostRows) {
    /** @type {Box[]} */
    const row = [];
    for (const box of rows[rows.length - 1]) placeChildren(box, row);
    if (row.length === 0) break;
    rows.push(row);
  }
  return rows;
}

/** @type {(rows: Box[][], x: number, y: number) => Box | undefined} */
export const boxAt = (rows, x, y) =>
  rows[Math.floor(y / ROW_HEIGHT)]?.find(({ left, width }) => left <= x && x < left + width);

/** @type {(rows: Box[][], frame: Frame | null) => Box | undefined} */
export const boxOf = (rows, frame) =>
  frame ? rows[frame.depth]?.find((box) => box.frame === frame) : undefined;

/**
 * A function's widest frame within the zoom, or else its nearest above that.
 * @param {Box[][]} rows
 * @param {number} id
 * @param {number} zoomDepth
 */
export function widestFrameOf(rows, id, zoomDepth) {
  /** @param {Box[][]} some */
  const boxesIn = (some) => some.flat().filter(({ frame }) => frame.id === id);
  const within = boxesIn(rows.slice(zoomDepth)).sort((left, right) => right.width - left.width);
  return (within[0] ?? boxesIn(rows.slice(0, zoomDepth)).at(-1))?.frame ?? null;
}
