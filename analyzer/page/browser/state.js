// What the reader has chosen. It lives in the URL's fragment, so that Back undoes a step and a link
// shows what its sender saw. Anything in the fragment that does not fit the profile is ignored.
import { NONE, data } from "./data.js";
import { asksToMerge, isMerged } from "./templates.js";

/** @typedef {"top-down" | "inverted" | "callers" | "callees"} View */

/**
 * @typedef {object} State
 * @property {number} metric
 * @property {number} thread NONE for all.
 * @property {View} view
 * @property {number} root The function at the root of the callers and callees views, or NONE.
 * @property {number[]} zoom The trail to the frame that fills the flame graph.
 * @property {number} selected A function, or NONE.
 * @property {number} site The line to show in the source, or NONE for the hottest.
 * @property {boolean} merged Whether a template's instances are one function.
 * @property {string} search
 * @property {string} sort A column's key, after "-" for the reverse of its usual order; or "".
 * @property {string} theme "light", "dark", or "" to follow the system.
 */

/** @type {View[]} */
export const VIEWS = ["top-down", "inverted", "callers", "callees"];

/** @param {View} view */
export const isAboutOne = (view) => view === "callers" || view === "callees";

// The analyzer writes the heaviest function first, or the likeliest cause of a change.
const FIRST_SELECTED = data.functions.length > 0 ? 0 : NONE;

/** @param {string} fragment */
function parseState(fragment) {
  const given = new URLSearchParams(fragment);
  /** @type {(text: string | null, count: number) => number} */
  const index = (text, count) =>
    /^\d+$/.test(text ?? "") && Number(text) < count ? Number(text) : NONE;
  const metric = data.metrics.findIndex(({ name }) => name === given.get("metric"));

  return /** @type {State} */ ({
    metric: metric === NONE ? data.metric : metric,
    thread: index(given.get("thread"), data.comparison ? 0 : data.threads.length),
    view: VIEWS.find((view) => view === given.get("view")) ?? VIEWS[0],
    root: index(given.get("root"), data.functions.length),
    zoom: given.get("zoom")?.split(".").map((id) => index(id, data.functions.length)) ?? [],
    selected: given.has("selected")
      ? index(given.get("selected"), data.functions.length)
      : FIRST_SELECTED,
    site: index(given.get("site"), data.sites.line.length),
    merged: asksToMerge(fragment),
    search: given.get("search") ?? "",
    sort: given.get("sort") ?? "",
    theme: ["light", "dark"].find((theme) => theme === given.get("theme")) ?? "",
  });
}

/** @param {State} each */
const spelled = (each) =>
  Object.entries({ ...each, metric: data.metrics[each.metric].name, zoom: each.zoom.join(".") });

const usualSpelling = Object.fromEntries(spelled(parseState("")));

export let state = parseState(location.hash.slice(1));

/** @type {() => void} */
let onStateChange = () => {};

/** @param {() => void} listener */
export function watchState(listener) {
  onStateChange = () => (state.merged === isMerged ? listener() : location.reload());
  window.addEventListener("popstate", () => {
    state = parseState(location.hash.slice(1));
    onStateChange();
  });
}

/**
 * @param {Partial<State>} changes
 * @param {"step" | "adjust"} kind Back returns to before a step, and skips adjustments.
 */
export function update(changes, kind = "step") {
  state = { ...state, ...changes };
  const unusual = spelled(state).filter(([key, value]) => value !== usualSpelling[key]);
  const fragment = new URLSearchParams(unusual.map(([key, value]) => [key, String(value)]));
  try {
    if (String(fragment) !== location.hash.slice(1)) {
      history[kind === "step" ? "pushState" : "replaceState"](null, "", `#${fragment}`);
    }
  } catch {
    // Mail viewers may forbid history, and Safari limits its rate. The page works without it.
  }
  onStateChange();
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
