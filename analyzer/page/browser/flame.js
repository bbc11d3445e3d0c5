// The flame graph's panel: scrolling, pointing, selecting and zooming, by mouse and by keyboard.
import { callRootFrame, whyNoGraph } from "./call_frames.js";
import { NONE, data, shortNameOf } from "./data.js";
import { byId, isBrowserShortcut } from "./dom.js";
import { ROW_HEIGHT, boxAt, boxOf, layOut, widestFrameOf } from "./flame_layout.js";
import { paintFlame } from "./flame_paint.js";
import { describeFrame, hideTooltip, showTooltip } from "./flame_tooltip.js";
import { heaviestStack, rootFrame } from "./frames.js";
import { remembered } from "./scene.js";
import { isAboutOne, update } from "./state.js";
import { isDark } from "./theme.js";
import { slowCalls } from "./watches.js";

/** @typedef {import("./frames.js").Frame} Frame */
/** @typedef {import("./flame_layout.js").Box} Box */

const ROWS_AHEAD = 12;
const ROWS_ABOVE_ZOOM = 2;

const scroller = byId("flame");
const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
const currentRoot = remembered(rootFrame);
const currentCallRoot = remembered(callRootFrame);

/** @type {import("./scene.js").Scene} */
let flameScene;
/** @type {Frame} */
let zoomed;
/** @type {Frame | null} Where the arrow keys start from: a frame of the selected function. */
let cursor = null;
/** @type {Box[][]} */
let boxRows = [];

/**
 * @param {string} id
 * @param {Box | undefined} box
 */
function placeOutline(id, box) {
  const outline = byId(id);
  outline.hidden = !box;
  if (!box) return;
  outline.style.left = `${box.left}px`;
  outline.style.top = `${box.frame.depth * ROW_HEIGHT}px`;
  outline.style.width = `${box.width}px`;
}

/** A slow call that has no graph shows no frame at all. */
const isBlank = () => flameScene.state.call !== NONE && zoomed.size === 0;

/** @param {number} top */
function drawFlame(top = scroller.scrollTop) {
  const size = { width: scroller.clientWidth, height: scroller.clientHeight };
  const mostRows = (top + size.height) / ROW_HEIGHT + ROWS_AHEAD;
  boxRows = isBlank() ? [] : layOut(zoomed, size.width, mostRows);
  const extent = Math.max((boxRows.length + 1) * ROW_HEIGHT, size.height);
  byId("flame-extent").style.height = `${extent}px`;
  if (scroller.scrollTop !== top) scroller.scrollTop = top;
  paintFlame(canvas, size, {
    rows: boxRows,
    top: scroller.scrollTop,
    zoomDepth: zoomed.depth,
    scene: flameScene,
    dark: isDark(),
  });
  placeOutline("cursor", boxOf(boxRows, cursor));
}

/** @param {Frame} frame One that is no function, such as "(no stack)", selects nothing. */
const functionOf = (frame) => Math.max(frame.id, NONE);

/** @type {(frame: Frame, scene: import("./scene.js").Scene) => string} */
function whyEmpty(frame, { state, now }) {
  if (state.call !== NONE) return whyNoGraph(slowCalls[state.call].call);
  return frame.id === NONE
    ? "Nothing was measured for this metric and thread."
    : `${shortNameOf(frame.id)} has no share of "${data.metrics[now.metric].title}" here.`;
}

/** @param {import("./scene.js").Scene} scene */
export function renderFlame(scene) {
  const { view, root, zoom, call } = scene.state;
  const shown = isAboutOne(view) && root === NONE ? "top-down" : view;
  const top =
    call === NONE
      ? currentRoot(shown, root, scene.now, scene.before)
      : currentCallRoot(slowCalls[call], scene.now);
  const frame = top.follow(zoom);
  const hasMoved = frame !== zoomed;

  flameScene = scene;
  zoomed = frame;
  byId("reset").hidden = frame.depth === 0;
  byId("flame-empty").hidden = frame.size > 0;
  byId("flame-empty").textContent = whyEmpty(frame, scene);
  if (hasMoved) pointAt(undefined);
  drawFlame(hasMoved ? Math.max(frame.depth - ROWS_ABOVE_ZOOM, 0) * ROW_HEIGHT : undefined);
  const isOnSelection = cursor && functionOf(cursor) === scene.state.selected;
  if (!isOnSelection || (hasMoved && !boxOf(boxRows, cursor))) {
    cursor = widestFrameOf(boxRows, scene.state.selected, frame.depth);
    placeOutline("cursor", boxOf(boxRows, cursor));
  }
}

/** @param {MouseEvent} event */
function boxUnder(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return boxAt(boxRows, event.clientX - left, event.clientY - top + scroller.scrollTop);
}

/** @param {MouseEvent | undefined} event */
function pointAt(event) {
  const box = event && boxUnder(event);
  placeOutline("pointed", box);
  canvas.style.cursor = box ? "pointer" : "";
  if (box) showTooltip(box.frame, event.clientX, event.clientY);
  else hideTooltip();
}

/**
 * @param {Frame} frame
 * @param {"step" | "adjust"} kind
 */
function moveCursor(frame, kind) {
  cursor = frame;
  byId("announcement").textContent = describeFrame(frame).join("; ");
  update({ selected: functionOf(frame), site: NONE }, kind);
}

/** @param {Frame} frame */
function scrollToFrame({ depth }) {
  const lowest = (depth + 2) * ROW_HEIGHT - scroller.clientHeight;
  drawFlame(Math.min(Math.max(scroller.scrollTop, lowest), depth * ROW_HEIGHT));
}

/** Looks for the selection below the rows that are laid out, too. */
function findCursor() {
  const allRows = () => layOut(zoomed, scroller.clientWidth, Infinity);
  cursor ??= widestFrameOf(allRows(), flameScene.state.selected, zoomed.depth);
  return cursor;
}

/** @type {(frame: Frame, step: number) => Frame | undefined} */
function neighbourOf(frame, step) {
  const row = boxRows[frame.depth] ?? [];
  return row[row.findIndex((box) => box.frame === frame) + step]?.frame;
}

/** @type {Record<string, (frame: Frame) => Frame | null | undefined>} */
const FLAME_MOVES = {
  ArrowUp: (frame) => frame.parent,
  ArrowDown: (frame) => boxRows[frame.depth + 1]?.find((box) => box.frame.parent === frame)?.frame,
  ArrowLeft: (frame) => neighbourOf(frame, -1),
  ArrowRight: (frame) => neighbourOf(frame, 1),
  Home: () => zoomed,
};

/** @param {KeyboardEvent} event */
function onFlameKey(event) {
  if (isBrowserShortcut(event) || isBlank()) return;
  if (event.key === "Enter") {
    const frame = findCursor();
    if (frame) update({ zoom: frame.trail });
    else revealSelection();
  } else if (event.key === "Backspace") {
    update({ zoom: zoomed.trail.slice(0, -1) });
  } else if (event.key in FLAME_MOVES) {
    const from = findCursor() ?? zoomed;
    scrollToFrame(from); // Only the rows near those in sight are laid out.
    const target = FLAME_MOVES[event.key](from) ?? from;
    moveCursor(target, "adjust");
    scrollToFrame(target);
  } else {
    return;
  }
  event.preventDefault();
}

/** Zooms to the selected function's heaviest stack, or inverted to its column, however narrow. */
export function revealSelection() {
  const { state, now, before } = flameScene;
  if (state.selected === NONE) return;
  cursor = null;
  const hasSelf = [now, before].some((side) => side?.functions[state.selected].self);
  if (state.view === "inverted" && hasSelf) {
    update({ call: NONE, zoom: [state.selected] });
  } else {
    const zoom = heaviestStack(state.selected, now, before);
    update({ view: "top-down", root: NONE, call: NONE, zoom });
  }
}

/** Moves the keyboard to the graph, with its cursor in sight. */
export function enterFlame() {
  scroller.focus();
  scrollToFrame(findCursor() ?? zoomed);
}

export function startFlame() {
  canvas.addEventListener("mousemove", pointAt);
  canvas.addEventListener("mouseleave", () => pointAt(undefined));
  canvas.addEventListener("click", (event) => {
    const box = boxUnder(event);
    if (box) moveCursor(box.frame, "step");
  });
  canvas.addEventListener("dblclick", (event) => {
    const box = boxUnder(event);
    if (box) update({ zoom: box.frame.trail });
  });
  scroller.addEventListener("keydown", onFlameKey);
  scroller.addEventListener("scroll", () => {
    pointAt(undefined);
    drawFlame();
  });
  byId("reset").addEventListener("click", () => update({ zoom: [] }));
  new ResizeObserver(() => drawFlame()).observe(scroller);
}
