// What the page has only if functions were watched: their menu, the selected one's durations and
// slowest calls, and the caption of the call whose graph is open.
import { notesOnCall } from "./call_frames.js";
import { NONE, data } from "./data.js";
import { onLinkKey } from "./details.js";
import { byId, make, numberAt, span, withBar } from "./dom.js";
import { renderHistogram, startHistogram } from "./histogram.js";
import { counted, formatCount } from "./numbers.js";
import { remembered } from "./scene.js";
import { select, state, update } from "./state.js";
import { shownId } from "./templates.js";
import { caveatsOf, formatMarked, isMergedInstance, remarksOn, slowCalls } from "./watches.js";
import { splitOf, valuesOf, watches, whenAndWhere, whyNoValues } from "./watches.js";

/** @typedef {import("./watches.js").Watch} Watch */

const watchPicker = /** @type {HTMLSelectElement} */ (byId("watched"));
const callList = byId("slow-calls");

/** @param {Watch} watch It is of one instance, even while templates are merged. */
const watchedName = ({ id }) => data.functions[id].unmerged ?? data.functions[id].short;

/** @param {number} index In `slowCalls`. */
function callRow(index) {
  const { watch, call, number } = slowCalls[index];
  const [values, remarks] = [valuesOf(call), remarksOn(call)];
  const took = span("amount", formatMarked(call.took));
  return make(
    "button",
    { class: "slow-call", "data-call": String(index), tabindex: number === 1 ? "0" : "-1" },
    withBar(took, call.took.ns / watch.slowest[0].took.ns),
    values && make("code", { title: values }, values),
    span("", whenAndWhere(call), remarks && span("marked", ` (${remarks})`)),
    splitOf(call) && span("quiet", splitOf(call)),
  );
}

/** @type {(heading: string, figure: string) => HTMLElement} */
const watchTile = (heading, figure) =>
  make("div", {}, make("dt", {}, heading), make("dd", {}, figure));

const renderWatch = remembered((/** @type {Watch} */ watch) => {
  const percentiles = Object.entries(watch.percentiles);
  byId("watch-figures").replaceChildren(
    watchTile("Calls timed", formatCount(watch.calls)),
    ...percentiles.map(([heading, duration]) => watchTile(heading, formatMarked(duration))),
  );
  renderHistogram(watch);
  byId("watch-notes").replaceChildren(...caveatsOf(watch).map((note) => make("p", {}, note)));
  byId("slowest").hidden = watch.slowest.length === 0;
  byId("no-values").textContent = whyNoValues(watch);
  callList.replaceChildren(
    ...slowCalls.flatMap((each, index) => (each.watch === watch ? [callRow(index)] : [])),
  );
  callList.scrollTop = 0;
});

const renderCaption = remembered((/** @type {number} */ index) => {
  byId("call").hidden = index === NONE;
  if (index === NONE) return;
  const { watch, call, number } = slowCalls[index];
  const facts = [whenAndWhere(call), remarksOn(call), splitOf(call)].filter(Boolean);
  const name = watchedName(watch);
  byId("call-name").textContent = `Slow call ${number} of ${name}: ${formatMarked(call.took)}`;
  byId("call-values").textContent = valuesOf(call);
  byId("call-facts").textContent = facts.join(" · ");
  byId("call-notes").textContent = notesOnCall(call);
});

export function renderWatches() {
  const index = watches.findIndex(({ id }) => shownId(id) === state.selected);
  const isHidden = index !== NONE && isMergedInstance(watches[index].id);
  watchPicker.value = String(isHidden ? NONE : index);
  byId("watch").hidden = index === NONE || isHidden;
  byId("watch-merged").hidden = !isHidden;
  if (!byId("watch").hidden) renderWatch(watches[index]);
  for (const row of callList.querySelectorAll("button")) {
    row.setAttribute("aria-current", String(Number(row.dataset.call) === state.call));
  }
  renderCaption(state.call);
}

/** @param {Watch} watch */
function selectWatch({ id }) {
  if (isMergedInstance(id)) update({ merged: false, selected: id, site: NONE, zoom: [] });
  else if (id !== state.selected) select(id);
}

/** Moves the keyboard to the slowest calls of the selected function, or else of another. */
export function enterSlowCalls() {
  if (watches.length === 0) return;
  if (byId("watch").hidden) selectWatch(slowCalls[state.call]?.watch ?? watches[0]);
  document.body.classList.remove("without-details");
  const row = callList.querySelector("[aria-current=true]") ?? callList.firstElementChild;
  if (row instanceof HTMLElement) row.focus();
}

/** Goes back to the whole profile, and to the call's place in its list. */
export function closeCall() {
  const index = state.call;
  update({ call: NONE, zoom: [], selected: shownId(slowCalls[index].watch.id), site: NONE });
  const row = callList.querySelector(`[data-call="${index}"]`);
  if (row instanceof HTMLElement) row.focus();
}

/** @param {MouseEvent} event */
function openCall(event) {
  const call = numberAt(event, "call");
  if (call === undefined) return;
  update({ call, zoom: [], selected: state.selected });
  byId("announcement").textContent = byId("call-name").textContent;
  byId("flame-panel").scrollIntoView({ block: "nearest" });
}

function listWatches() {
  const options = watches.map((watch, index) => {
    const { Max } = watch.percentiles;
    const label = watchedName(watch) + (Max ? `: max ${formatMarked(Max)}` : "");
    return new Option(label, String(index));
  });
  const leftOut = data.watchesLeftOut ?? 0;
  const heading = new Option(counted(watches.length + leftOut, "function"), String(NONE));
  const rest = new Option(`${formatCount(leftOut)} with less time are only in --view slowest`);
  heading.disabled = rest.disabled = true;
  watchPicker.replaceChildren(heading, ...options, ...(leftOut > 0 ? [rest] : []));
}

export function startWatches() {
  for (const element of document.querySelectorAll(".of-watches")) {
    element.toggleAttribute("hidden", watches.length === 0);
  }
  listWatches();
  watchPicker.onchange = () => {
    selectWatch(watches[Number(watchPicker.value)]);
    document.body.classList.remove("without-details");
    byId("watch").scrollIntoView({ block: "nearest" });
  };
  callList.addEventListener("click", openCall);
  callList.addEventListener("keydown", onLinkKey);
  byId("close-call").onclick = closeCall;
  startHistogram();
}
