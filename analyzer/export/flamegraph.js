// Zooming and searching for the flame graph. It is embedded in a CDATA section after the frames,
// which are in depth-first order. Names reach the page only through textContent.
import { describeShare, matchingNames } from "./flamegraph_search.js";
import { chooseForm } from "./shortening.js";

/**
 * @typedef {object} Frame
 * @property {Element} group
 * @property {Element} box
 * @property {Element | null} waiting The part of the box that is waiting.
 * @property {Element} text
 * @property {string} label
 * @property {string[]} compact Shorter forms of it.
 * @property {number} name Its number in the search's index.
 * @property {string[]} tooltip The name, the figures and the source.
 * @property {number} depth
 * @property {number} start
 * @property {number} total
 */

const page = document.documentElement;

/** @type {(element: Element, name: string) => number} */
const number = (element, name) => Number(element.getAttribute(`data-${name}`));

const margin = number(page, "margin");
const labelPadding = number(page, "label-padding");
const characterWidth = number(page, "character-width");
const shortestLabel = number(page, "shortest-label");
const narrowestVisible = 0.1;

/** @type {Frame[]} */
const frames = Array.from(document.querySelectorAll(".frame"), (group) => ({
  group,
  box: group.children[1],
  waiting: group.querySelector(".waiting"),
  text: group.children[group.children.length - 1],
  label: group.getAttribute("data-label") ?? "",
  compact: group.getAttribute("data-compact")?.split("\n") ?? [],
  tooltip: (group.children[0].textContent ?? "").split("\n"),
  name: number(group, "name"),
  depth: number(group, "depth"),
  start: number(group, "start"),
  total: number(group, "total"),
}));
const frameOfGroup = new Map(frames.map((frame) => [frame.group, frame]));
const compactForms = new Map(frames.map(({ name, compact }) => [name, compact]));
const root = frames[0];
let zoomed = root;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
function html(tag, properties) {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (Object.assign(element, properties));
}

const header = /** @type {Element} */ (document.getElementById("header"));
const details = /** @type {Element} */ (document.getElementById("details"));
const advice = `${details.textContent} Click to zoom, / to search, Escape to go back.`;
const matched = html("span", { id: "matched" });
const reset = html("button", { id: "reset", textContent: "Reset zoom", hidden: true });
const query = html("input", { id: "search", type: "search", placeholder: "Search (regex)" });
const panel = document.createElementNS("http://www.w3.org/2000/svg", "foreignObject");

/**
 * If no form of the label fits, it loses its end.
 * @param {Frame} frame
 * @param {number} width
 */
function fit({ label, compact }, width) {
  const room = Math.floor((width - 2 * labelPadding) / characterWidth);
  if (room < shortestLabel) return "";
  const characters = Array.from(chooseForm([label, ...compact], (form) => form.length <= room));
  return characters.length <= room
    ? characters.join("")
    : `${characters.slice(0, room - 2).join("")}..`;
}

/** @type {(outer: Frame, inner: Frame) => boolean} */
const contains = (outer, inner) =>
  outer.depth <= inner.depth &&
  outer.start <= inner.start &&
  inner.start + inner.total <= outer.start + outer.total;

function draw() {
  const fullWidth = Math.max(page.getBoundingClientRect().width - 2 * margin, 1);
  const scale = fullWidth / Math.max(zoomed.total, 1);
  for (const frame of frames) {
    const spans = contains(frame, zoomed);
    const width = spans ? fullWidth : frame.total * scale;
    const shown = spans || (contains(zoomed, frame) && width >= narrowestVisible);
    frame.group.classList.toggle("hidden", !shown);
    if (!shown) continue;
    const left = margin + (spans ? 0 : (frame.start - zoomed.start) * scale);
    frame.group.classList.toggle("wide", width >= labelPadding);
    frame.group.classList.toggle("ancestor", spans && frame !== zoomed);
    frame.box.setAttribute("x", left.toFixed(2));
    frame.box.setAttribute("width", width.toFixed(2));
    if (frame.waiting) {
      // An ancestor's own time lies outside the zoom.
      const part = frame.total > zoomed.total ? 0 : number(frame.waiting, "total") * scale;
      frame.waiting.setAttribute("x", (left + width - part).toFixed(2));
      frame.waiting.setAttribute("width", part.toFixed(2));
    }
    frame.text.setAttribute("x", (left + labelPadding).toFixed(2));
    frame.text.textContent = fit(frame, width);
  }
  panel.setAttribute("width", String(margin + fullWidth));
  reset.hidden = zoomed === root;
}

/** @param {Frame} frame */
function zoom(frame) {
  zoomed = frame;
  draw();
}

function search() {
  const matches = matchingNames(query.value, compactForms);
  let drawn = 0;
  let countedUntil = 0;
  for (const frame of frames) {
    const match = matches?.[frame.name] ?? false;
    frame.group.classList.toggle("match", match);
    // A match below another is already counted.
    if (match && frame.start >= countedUntil) {
      drawn += frame.total;
      countedUntil = frame.start + frame.total;
    }
  }
  page.classList.toggle("searching", matches !== null);
  matched.textContent = matches ? describeShare(matches, drawn) : "";
}

/** SVG has no fixed positioning. */
function keepHeaderInView() {
  header.setAttribute("transform", `translate(0 ${Math.max(scrollY, 0)})`);
}

/** @param {Event} event */
function frameAt(event) {
  const group = event.target instanceof Element ? event.target.closest(".frame") : null;
  return group ? frameOfGroup.get(group) : undefined;
}

/** @param {Frame | undefined} frame */
function describe(frame) {
  details.textContent = frame ? [frame.label, ...frame.tooltip.slice(1)].join(" | ") : advice;
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const finds = event.key === "f" && (event.ctrlKey || event.metaKey);
  if (finds || (event.key === "/" && event.target !== query)) {
    event.preventDefault();
    query.focus({ preventScroll: true });
    query.select();
  } else if (event.key === "Escape" && query.value !== "") {
    query.value = "";
    search();
  } else if (event.key === "Escape") {
    zoom(root);
  }
}

const controls = html("div", { id: "controls" });
query.setAttribute("aria-label", "Search function names");
controls.append(matched, reset, query);
panel.setAttribute("y", "5");
panel.setAttribute("height", "30");
panel.append(controls);
header.append(panel);
page.append(header); // Last, so that it covers the frames that scroll under it.
page.setAttribute("width", "100%");
page.classList.add("interactive");

page.addEventListener("mouseover", (event) => describe(frameAt(event)));
page.addEventListener("click", (event) => {
  const frame = frameAt(event);
  if (frame) zoom(frame);
});
reset.addEventListener("click", () => zoom(root));
query.addEventListener("input", search);
window.addEventListener("keydown", onKey);
window.addEventListener("resize", draw);
window.addEventListener("scroll", keepHeaderInView);
keepHeaderInView();
describe(undefined);
draw();
