// The top of the page: what was profiled, its warnings, the pickers, the search and the views.
import { legendOf, waitingColour } from "./colours.js";
import { NEW_SIDE, NONE, OLD_SIDE, data } from "./data.js";
import { byId, make, span } from "./dom.js";
import { visitRows } from "./measure.js";
import { swatch } from "./names.js";
import { counted, formatShare, formatValue } from "./numbers.js";
import { isListed, matchedValue, remembered } from "./scene.js";
import { VIEWS, endAdjustment, isAboutOne, remeasure, state, update } from "./state.js";
import { toggleInlines } from "./state.js";
import { enterTable } from "./table.js";
import { hasTemplates, isMerged, representatives } from "./templates.js";
import { isDark, toggleTheme } from "./theme.js";

/** @typedef {import("./measure.js").Measure} Measure */

const metricPicker = /** @type {HTMLSelectElement} */ (byId("metric"));
const threadPicker = /** @type {HTMLSelectElement} */ (byId("thread"));
export const searchField = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {import("./state.js").View} view */
export function chooseView(view) {
  if (isAboutOne(view) && state.selected === NONE) return;
  update({ view, call: NONE, root: isAboutOne(view) ? state.selected : NONE, zoom: [] });
}

export function toggleMerging() {
  if (!hasTemplates) return;
  const [selected, root] = [state.selected, state.root].map((id) => representatives[id] ?? NONE);
  update({ merged: !isMerged, selected, root, zoom: state.zoom.map((id) => representatives[id]) });
}

/** The heaviest threads come first, each with its value. */
const listThreads = remembered((/** @type {number} */ metric) => {
  const { name, unit } = data.metrics[metric];
  const values = data.threads.map(() => 0);
  data.tallies.thread.forEach((thread, row) => (values[thread] += data.tallies[name][row]));
  /** @param {number} id */
  const labelOf = (id) => `${data.threads[id].label}: ${formatValue(values[id], unit)}`;
  const options = [...values.keys()]
    .filter((id) => data.threads[id].label !== "")
    .sort((left, right) => values[right] - values[left])
    .map((id) => new Option(labelOf(id), String(id)));
  const all = values.length === 1 ? "1 thread" : `All ${counted(values.length, "thread")}`;
  threadPicker.replaceChildren(new Option(all, String(NONE)), ...options);
});

/** Each metric has its sum in the chosen thread, or on both sides of a comparison. */
const listMetrics = remembered((/** @type {number} */ thread) => {
  const options = data.metrics.map(({ name, title, unit, isLow }) => {
    const sums = (data.comparison ? [OLD_SIDE, NEW_SIDE] : [thread]).map((each) => {
      let sum = 0;
      visitRows(data.tallies, each, (row) => (sum += data.tallies[name][row]));
      return (isLow ? "≥" : "") + formatValue(sum, unit);
    });
    const option = new Option(`${title}: ${sums.join(" → ")}`, name);
    option.title = `--metric ${name}`;
    return option;
  });
  metricPicker.replaceChildren(...options);
});

/** @type {(now: Measure, before: Measure | null, matches: boolean[] | null) => string} */
const describeMatches = remembered((now, before, matches) => {
  if (!matches) return "";
  const count = matches.filter((match, id) => match && isListed(now, id)).length;
  const shares = (before ? [before, now] : [now]).map((side) =>
    formatShare(matchedValue(side, matches), side.whole),
  );
  return `${counted(count, "function")}, ${shares.join(" → ")}`;
});

/** @param {import("./scene.js").Scene} scene */
export function renderHeader({ now, before, matches }) {
  const showsCall = state.call !== NONE;
  listThreads(state.metric);
  listMetrics(state.thread);
  metricPicker.selectedIndex = state.metric;
  threadPicker.value = String(state.thread);
  if (searchField.value !== state.search) searchField.value = state.search;
  byId("matched").textContent = describeMatches(now, before, matches);
  for (const view of VIEWS) {
    const button = byId(`view-${view}`);
    button.setAttribute("aria-pressed", String(view === state.view && !showsCall));
    button.toggleAttribute("disabled", isAboutOne(view) && state.selected === NONE);
  }
  const colours = legendOf(isDark());
  if (now.waiting || showsCall) colours.unshift(["waiting", waitingColour(isDark())]);
  const legend = colours.map(([label, colour]) => span("", swatch(colour), label));
  if (now.ofPairs && !showsCall) legend.unshift(span("", "Pairs of caller and callee, not stacks"));
  byId("legend").replaceChildren(...legend);
}

function describeProfile() {
  const { title, facts, warnings, complete } = data;
  byId("title").textContent = byId("title").title = title;
  byId("facts").replaceChildren(...facts.map((fact) => span("", fact)));
  byId("warnings").hidden = warnings.length === 0;
  byId("warnings-count").textContent =
    (complete ? "" : "Incomplete: ") + counted(warnings.length, "warning");
  byId("warnings-first").textContent = warnings[0] ?? "";
  byId("warnings-list").replaceChildren(...warnings.map((each) => make("li", {}, each)));
}

export function startHeader() {
  describeProfile();
  metricPicker.disabled = data.metrics.length === 1;
  threadPicker.disabled = data.threads.length === 1;
  byId("thread-label").hidden = data.comparison;
  metricPicker.onchange = () => remeasure({ metric: metricPicker.selectedIndex });
  threadPicker.onchange = () => remeasure({ thread: Number(threadPicker.value) });
  searchField.oninput = () =>
    update({ search: searchField.value }, searchField.value === "" ? "step" : "adjust");
  searchField.onblur = endAdjustment;
  searchField.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    enterTable();
  };
  for (const view of VIEWS) byId(`view-${view}`).onclick = () => chooseView(view);
  byId("merge").hidden = !hasTemplates;
  byId("merge").setAttribute("aria-pressed", String(isMerged));
  byId("merge").onclick = toggleMerging;
  byId("inlines").hidden = !data.canSwitch;
  byId("inlines").setAttribute("aria-pressed", String(data.inlines));
  byId("inlines").onclick = toggleInlines;
  byId("theme").onclick = toggleTheme;
}
