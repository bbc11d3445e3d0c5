// Paints the rows of the flame graph that are in sight.
import { chooseForm } from "../../export/shortening.js";
import { VERDICT_MARKS } from "./changes.js";
import { frameColour, neutralColour, verdictOfFrame, waitingColour } from "./colours.js";
import { NONE } from "./data.js";
import { ROW_HEIGHT } from "./flame_layout.js";
import { formatCount, formatGrowth } from "./numbers.js";

/**
 * @typedef {object} Painting
 * @property {import("./flame_layout.js").Box[][]} rows
 * @property {number} top How far the rows are scrolled.
 * @property {number} zoomDepth
 * @property {import("./scene.js").Scene} scene
 * @property {boolean} dark
 */

const LABEL_PADDING = 5;
const BASELINE = 14;
const NARROWEST_LABELLED = 26;
const WAITING_STRIP = 5;
const FADED = 0.35;

/**
 * If no form of the label fits, it loses its end.
 * @param {CanvasRenderingContext2D} context
 * @param {string[]} forms
 * @param {number} room
 */
function fitLabel(context, forms, room) {
  const text = chooseForm(forms, (form) => context.measureText(form).width <= room);
  const { width } = context.measureText(text);
  if (width <= room) return { text, width };
  const characters = Array.from(text);
  const kept = Math.floor((characters.length * room) / width) - 2;
  return { text: kept < 2 ? "" : `${characters.slice(0, kept).join("")}…`, width: room };
}

/**
 * The name, and the value if there is room to spare.
 * @param {CanvasRenderingContext2D} context
 * @param {import("./flame_layout.js").Box} box
 * @param {number} top
 */
function paintLabel(context, { frame, left, width }, top) {
  const room = width - 2 * LABEL_PADDING;
  const baseline = top + BASELINE;
  const label = fitLabel(context, frame.labelForms, room);
  context.fillText(label.text, left + LABEL_PADDING, baseline, room);
  if (room - label.width < 50) return;

  const figure = frame.tree.before
    ? VERDICT_MARKS[verdictOfFrame(frame)] + formatGrowth(frame.valueBefore, frame.value)
    : frame.figure;
  if (label.width + context.measureText(figure).width + 8 > room) return;
  context.globalAlpha *= 0.7;
  context.fillText(figure, left + LABEL_PADDING + label.width + 8, baseline);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {{ left: number, width: number, count: number }} crowd
 * @param {number} top
 * @param {string} fill
 * @param {string} ink
 */
function paintCrowd(context, { left, width, count }, top, fill, ink) {
  context.globalAlpha = 0.6;
  context.fillStyle = fill;
  context.fillRect(left, top, width, ROW_HEIGHT - 1);
  if (width < 3 * NARROWEST_LABELLED) return;
  context.fillStyle = ink;
  context.fillText(`${formatCount(count)} more`, left + LABEL_PADDING, top + BASELINE);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Painting} painting
 * @param {Record<"text" | "accent" | "onAccent" | "match", string>} inks
 * @param {import("./flame_layout.js").Box} box
 */
function paintBox(context, { scene, dark, zoomDepth, top: scrolled }, inks, box) {
  const { frame } = box;
  const top = frame.depth * ROW_HEIGHT - scrolled;
  const left = Math.round(box.left);
  const width = Math.max(Math.round(box.left + box.width) - left - (box.width >= 3 ? 1 : 0), 1);
  const isSelected = frame.id !== NONE && frame.id === scene.state.selected;
  const isFaded = scene.matches ? !scene.matches[frame.id] : frame.depth < zoomDepth;
  // A comparison's colours are its message, so neither selection nor search replaces them.
  const isFilled = isSelected && !scene.before;
  const isTinted = scene.matches?.[frame.id] && !scene.before;

  context.globalAlpha = isFaded && !isSelected ? FADED : 1;
  context.fillStyle = isFilled ? inks.accent : isTinted ? inks.match : frameColour(frame, dark);
  context.fillRect(left, top, width, ROW_HEIGHT - 1);
  if (frame.waiting > 0 && frame.depth >= zoomDepth) {
    // At the right end, where no callee is below it. A highlight stays in sight above it.
    const part = (width * frame.waiting) / frame.value;
    const inset = isFilled || isTinted ? ROW_HEIGHT - WAITING_STRIP : 0;
    context.fillStyle = waitingColour(dark);
    context.fillRect(left + width - part, top + inset, part, ROW_HEIGHT - 1 - inset);
  }
  if (isSelected && !isFilled) context.strokeRect(left + 1, top + 1, width - 2, ROW_HEIGHT - 3);
  if (box.crowd) paintCrowd(context, box.crowd, top + ROW_HEIGHT, neutralColour(dark), inks.text);
  if (width < NARROWEST_LABELLED) return;
  context.globalAlpha = isFaded && !isSelected ? 0.65 : 1;
  context.fillStyle = isFilled ? inks.onAccent : inks.text;
  paintLabel(context, box, top);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {{ width: number, height: number }} size
 * @param {Painting} painting
 */
export function paintFlame(canvas, { width, height }, painting) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(canvas);
  const [text, accent, onAccent, match] = ["text", "accent", "on-accent", "match"].map((name) =>
    style.getPropertyValue(`--${name}`),
  );
  const inks = { text, accent, onAccent, match };

  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${style.fontFamily}`;
  context.strokeStyle = text;
  context.lineWidth = 2;

  // The row above the first in sight paints its crowds there.
  const first = Math.max(Math.floor(painting.top / ROW_HEIGHT) - 1, 0);
  for (const row of painting.rows.slice(first, Math.ceil((painting.top + height) / ROW_HEIGHT))) {
    for (const box of row) paintBox(context, painting, inks, box);
  }
}
