// The table of functions. Only the rows in sight exist, so that any number scrolls smoothly.
import { data, labelOfSite } from "./data.js";
import { byId, isBrowserShortcut, make, numberAt } from "./dom.js";
import { figuresOf } from "./figures.js";
import { revealSelection } from "./flame.js";
import { leadElement } from "./leads.js";
import { clamp } from "./measure.js";
import { nameElement } from "./names.js";
import { isListed, remembered } from "./scene.js";
import { select, update } from "./state.js";

/** @typedef {import("./measure.js").Measure} Measure */

const LINE_HEIGHT = 24;

const grid = byId("table");
const gridHead = byId("table-head");
const gridBody = byId("table-body");

/** @type {import("./scene.js").Scene} */
let tableScene;
/** @type {number[]} */
let listed = [];

/** @param {number} id */
const placeOf = (id) => labelOfSite(data.functions[id].site) || (data.functions[id].module ?? "");

/** @type {{ key: string, heading: string, help: string, text: (id: number) => string }[]} */
const TEXT_COLUMNS = [
  { key: "name", heading: "Function", help: "", text: (id) => data.functions[id].short },
  { key: "place", heading: "Source", help: "", text: placeOf },
];

/** @param {Measure} now */
const figureColumns = (now) => figuresOf(now).filter(({ key }) => key !== "min");

/** @type {(now: Measure, sort: string) => { key: string, reversed: boolean }} */
function sortingOf(now, sort) {
  const columns = [...figureColumns(now), ...TEXT_COLUMNS];
  const column = columns.find(({ key }) => sort === key || sort === `-${key}`);
  return { key: (column ?? columns[0]).key, reversed: Boolean(column) && sort.startsWith("-") };
}

/** @type {(now: Measure, sort: string, matches: boolean[] | null) => number[]} */
function listFunctions(now, sort, matches) {
  const { key, reversed } = sortingOf(now, sort);
  const figure = figuresOf(now).find((each) => each.key === key);
  const column = TEXT_COLUMNS.find((each) => each.key === key) ?? TEXT_COLUMNS[0];
  const values = data.functions.map((_, id) => (figure ? -figure.order(now, id) : column.text(id)));
  const ids = [...data.functions.keys()].filter(
    (id) => isListed(now, id) && (!matches || matches[id]),
  );
  ids.sort((left, right) => (values[left] < values[right] ? -1 : +(values[left] > values[right])));
  return reversed ? ids.reverse() : ids;
}

const currentList = remembered(listFunctions);

const renderHead = remembered((/** @type {Measure} */ now, /** @type {string} */ sort) => {
  const sorting = sortingOf(now, sort);
  const hadFocus = gridHead.contains(document.activeElement);
  const cells = [...figureColumns(now), ...TEXT_COLUMNS].map((column) => {
    const { key, heading, help } = column;
    const button = make("button", { title: help, id: `sort-${key}` }, heading);
    const cell = make("div", { role: "columnheader", class: `column-${key}` }, button);
    const isSorted = key === sorting.key;
    const ascends = "text" in column !== sorting.reversed;
    if (isSorted) cell.setAttribute("aria-sort", ascends ? "ascending" : "descending");
    button.onclick = () => update({ sort: isSorted && !sorting.reversed ? `-${key}` : key });
    return cell;
  });
  gridHead.replaceChildren(...cells);
  if (hadFocus) byId(`sort-${sorting.key}`).focus();
});

/** @param {number} index */
function rowElement(index) {
  const id = listed[index];
  const { now, state } = tableScene;
  /** @type {(key: string, content: Node | string) => HTMLElement} */
  const cell = (key, content) => make("div", { role: "gridcell", class: `column-${key}` }, content);
  const attributes = {
    role: "row",
    id: `function-${id}`,
    "data-function": String(id),
    "aria-rowindex": String(index + 2),
    "aria-selected": String(id === state.selected),
  };
  return make(
    "div",
    attributes,
    ...figureColumns(now).map((figure) => cell(figure.key, figure.cell(now, id))),
    cell("name", nameElement(id, 42)),
    cell("place", leadElement("a", now, id) ?? placeOf(id)),
  );
}

function drawRows() {
  const first = Math.floor(grid.scrollTop / LINE_HEIGHT);
  const count = clamp(listed.length - first, 0, Math.ceil(grid.clientHeight / LINE_HEIGHT) + 1);
  gridBody.style.paddingTop = `${first * LINE_HEIGHT}px`;
  gridBody.replaceChildren(...Array.from({ length: count }, (_, row) => rowElement(first + row)));
}

/** @param {import("./scene.js").Scene} scene */
export function renderTable(scene) {
  const { state, now, matches } = scene;
  const list = currentList(now, state.sort, matches);
  const index = list.indexOf(state.selected);
  const hasNewSelection = state.selected !== tableScene?.state.selected;

  renderHead(now, state.sort);
  gridBody.style.height = `${list.length * LINE_HEIGHT}px`;
  if (list !== listed) {
    gridBody.style.paddingTop = "0";
    grid.scrollTop = 0;
  }
  if (hasNewSelection && index >= 0) {
    const lowest = (index + 1) * LINE_HEIGHT + gridHead.offsetHeight - grid.clientHeight;
    grid.scrollTop = clamp(grid.scrollTop, lowest, index * LINE_HEIGHT);
  }
  tableScene = scene;
  listed = list;
  grid.setAttribute("aria-rowcount", String(list.length + 1));
  grid.setAttribute("aria-activedescendant", index < 0 ? "" : `function-${state.selected}`);
  byId("table-empty").hidden = list.length > 0;
  drawRows();
}

/** Moves the keyboard to the table, and the selection to its first row. */
export function enterTable() {
  grid.focus();
  if (listed.length > 0) select(listed[0]);
}

/** @param {KeyboardEvent} event */
function onTableKey(event) {
  if (isBrowserShortcut(event) || event.target !== grid || listed.length === 0) return;
  const page = Math.floor(grid.clientHeight / LINE_HEIGHT) - 2;
  /** @type {Record<string, number>} */
  const steps = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -page,
    PageDown: page,
    Home: -Infinity,
    End: Infinity,
  };
  if (event.key === "Enter") {
    revealSelection();
  } else if (event.key in steps) {
    const index = listed.indexOf(tableScene.state.selected) + steps[event.key];
    select(listed[clamp(index, 0, listed.length - 1)], "adjust");
    event.preventDefault();
  }
}

export function startTable() {
  // A click redraws the rows, so the browser would see no double click on any one of them.
  gridBody.addEventListener("click", (event) => {
    const id = numberAt(event, "function");
    if (id !== undefined) select(id, "step", numberAt(event, "site"));
    if (event.detail === 2) revealSelection();
  });
  grid.addEventListener("keydown", onTableKey);
  grid.addEventListener("scroll", drawRows);
  new ResizeObserver(drawRows).observe(grid);
}
