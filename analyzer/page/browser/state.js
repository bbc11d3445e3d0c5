// What the reader has chosen. It lives in the URL's fragment, so that Back undoes a step and a link
// shows what its sender saw. Anything in the fragment that does not fit the profile is ignored.
import { firstChanged } from "./changes.js";
import { NONE, asksForInlines, data } from "./data.js";
import { measure } from "./measure.js";
import { asksToMerge, isMerged } from "./templates.js";
import { isMergedInstance, slowCalls, watches } from "./watches.js";

/** @typedef {"top-down" | "inverted" | "callers" | "callees"} View */

/**
 * @typedef {object} State
 * @property {number} metric
 * @property {number} thread NONE for all.
 * @property {View} view
 * @property {number} root The function at the root of the callers and callees views, or NONE.
 * @property {number} call The slow call whose graph is shown in place of the view, or NONE.
 * @property {number[]} zoom The trail to the frame that fills the flame graph.
 * @property {number} selected A function, or NONE.
 * @property {number} site The line to show in the source, or NONE for the hottest.
 * @property {boolean} merged Whether a template's instances are one function.
 * @property {boolean} inlines Whether inlined functions are frames.
 * @property {string} search
 * @property {string} sort A column's key, after "-" for the reverse of its usual order; or "".
 * @property {string} theme "light", "dark", or "" to follow the system.
 */

/** @type {View[]} */
export const VIEWS = ["top-down", "inverted", "callers", "callees"];

/** @param {View} view */
export const isAboutOne = (view) => view === "callers" || view === "callees";

/**
 * @typedef {Omit<State, "selected"> & { selected: number | null }} Choices While the reader has
 *     selected nothing, the selection follows the metric and the thread.
 */

/**
 * The first watched function, the one with the most self value, or the likeliest cause of a change.
 * @param {Choices} each
 */
function firstSelected({ metric, thread }) {
  if (data.comparison) return firstChanged(metric);
  const { functions } = measure(metric, thread);
  const watch = watches.find(
    ({ id }) => !isMergedInstance(id) && functions[id].total + functions[id].calls > 0,
  );
  if (watch) return watch.id;
  let [first, most] = [NONE, 0];
  functions.forEach(({ self }, id) => {
    if (self > most) [first, most] = [id, self];
  });
  return first;
}

/** @type {(each: Choices) => State} */
const stateOf = (each) => ({ ...each, selected: each.selected ?? firstSelected(each) });

/** @param {string} fragment */
function parseChoices(fragment) {
  const given = new URLSearchParams(fragment);
  /** @type {(text: string | null, count: number) => number} */
  const index = (text, count) =>
    /^\d+$/.test(text ?? "") && Number(text) < count ? Number(text) : NONE;
  const metric = data.metrics.findIndex(({ name }) => name === given.get("metric"));

  return /** @type {Choices} */ ({
    metric: metric === NONE ? data.metric : metric,
    thread: index(given.get("thread"), data.comparison ? 0 : data.threads.length),
    view: VIEWS.find((view) => view === given.get("view")) ?? VIEWS[0],
    root: index(given.get("root"), data.functions.length),
    call: index(given.get("call"), slowCalls.length),
    zoom: given.get("zoom")?.split(".").map((id) => index(id, data.functions.length)) ?? [],
    selected: given.has("selected") ? index(given.get("selected"), data.functions.length) : null,
    site: index(given.get("site"), data.sites.line.length),
    merged: asksToMerge(fragment),
    inlines: asksForInlines(data, fragment),
    search: given.get("search") ?? "",
    sort: given.get("sort") ?? data.sort ?? "",
    theme: ["light", "dark"].find((theme) => theme === given.get("theme")) ?? "",
  });
}

/** @param {Choices} each */
const spelled = (each) =>
  Object.entries({ ...each, metric: data.metrics[each.metric].name, zoom: each.zoom.join(".") });

const usualSpelling = Object.fromEntries(spelled(parseChoices("")));

let choices = parseChoices(location.hash.slice(1));
export let state = stateOf(choices);

/** The keys that the latest entry of the history adjusts, or "" if the next change is a new one. */
let adjusting = "";

export function endAdjustment() {
  adjusting = "";
}

/** @type {() => void} */
let onStateChange = () => {};

/** @param {() => void} listener */
export function watchState(listener) {
  const fitsData = () => state.merged === isMerged && state.inlines === data.inlines;
  onStateChange = () => (fitsData() ? listener() : location.reload());
  window.addEventListener("popstate", () => {
    choices = parseChoices(location.hash.slice(1));
    state = stateOf(choices);
    endAdjustment();
    onStateChange();
  });
}

/**
 * @param {Partial<Choices>} changes
 * @param {"step" | "adjust"} kind Back undoes one step, or a whole run of adjustments to the same
 *     keys, such as the letters of a search.
 */
export function update(changes, kind = "step") {
  choices = { ...choices, ...changes };
  state = stateOf(choices);
  const keys = kind === "adjust" ? Object.keys(changes).join() : "";
  const unusual = spelled(choices).filter(([key, value]) => value !== usualSpelling[key]);
  const fragment = new URLSearchParams(unusual.map(([key, value]) => [key, String(value)]));
  try {
    if (String(fragment) !== location.hash.slice(1)) {
      history[keys && keys === adjusting ? "replaceState" : "pushState"](null, "", `#${fragment}`);
      adjusting = keys;
    }
  } catch {
    // Mail viewers may forbid history, and Safari limits its rate. The page works without it.
  }
  onStateChange();
}

/**
 * Changes the metric or the thread, which closes a slow call. A selection that has no value there
 * gives way to the heaviest function, and so does the root of the callers and callees views.
 * @param {Partial<Pick<State, "metric" | "thread">>} changes
 */
export function remeasure(changes) {
  const next = { ...choices, ...changes, ...(state.call === NONE ? {} : { call: NONE, zoom: [] }) };
  const { functions } = measure(next.metric, next.thread);
  /** @param {number} id */
  const lacksValue = (id) => !data.comparison && functions[id]?.total === 0;
  if (lacksValue(next.selected ?? NONE)) Object.assign(next, { selected: null, site: NONE });
  if (lacksValue(next.root)) Object.assign(next, { root: stateOf(next).selected, zoom: [] });
  update(next);
}

/** Switches inlined frames. Stacks differ, so the zoom ends; a function that both have stays. */
export function toggleInlines() {
  if (!data.canSwitch) return;
  const next = { ...choices, inlines: !data.inlines, call: NONE, zoom: [], site: NONE };
  if (data.functions[state.selected]?.inlined) next.selected = null;
  if (data.functions[state.root]?.inlined) Object.assign(next, { view: VIEWS[0], root: NONE });
  update(next);
}

/**
 * Selects a function from outside the flame graph, whose callers and callees views follow.
 * @param {number} id
 * @param {"step" | "adjust"} kind
 * @param {number} site
 */
export function select(id, kind = "step", site = NONE) {
  update({ selected: id, site, ...(isAboutOne(state.view) ? { root: id, zoom: [] } : {}) }, kind);
}
