// A watched function's histogram. Both axes are logarithmic, so that one slow call shows beside a
// million quick ones.
import { splitIntoColumns } from "./data.js";
import { byId, isBrowserShortcut, make, span } from "./dom.js";
import { clamp } from "./measure.js";
import { counted, formatCount } from "./numbers.js";
import { formatTime } from "./watches.js";

const MOST_TICKS = 6;
const AXES_NOTE = "Calls by duration. Both axes are logarithmic.";

const plot = byId("histogram-bars");
const readout = byId("histogram-readout");

/** @param {number} ns A call of no length stands at half a nanosecond. */
const decadeOf = (ns) => Math.log10(Math.max(ns, 0.5));

/** @param {number} share */
const percent = (share) => `${100 * share}%`;

/** @param {import("./watches.js").Watch} watch */
export function renderHistogram(watch) {
  const { from, width, calls } = splitIntoColumns(watch.bars);
  const last = from.length - 1;
  byId("histogram").hidden = last < 0;
  if (last < 0) return;

  const lowest = Math.floor(decadeOf(from[0]));
  const decades = Math.ceil(decadeOf(from[last] + width[last])) - lowest;
  const most = Math.max(...calls);
  /** @param {number} ns */
  const placeOf = (ns) => (decadeOf(ns) - lowest) / decades;

  const bars = Array.from(calls, (count, row) => {
    const [start, end] = [from[row], from[row] + width[row]];
    const label = `${formatTime(start)} to ${formatTime(end)}: ${counted(count, "call")}`;
    const bar = make("div", { role: "img", "aria-label": label, tabindex: row ? "-1" : "0" });
    bar.style.left = percent(placeOf(start));
    bar.style.width = percent(placeOf(end) - placeOf(start));
    bar.style.height = percent((1 + Math.log10(count || 1)) / (1 + Math.log10(most || 1)));
    return bar;
  });
  const ticks = [];
  for (let decade = 0; decade <= decades; decade += Math.ceil((decades + 1) / MOST_TICKS)) {
    const tick = span("", formatTime(10 ** (lowest + decade)).replace(/\.0+ /, " "));
    tick.style.left = percent(decade / decades);
    ticks.push(tick);
  }
  plot.replaceChildren(...bars);
  plot.dataset.most = formatCount(most);
  byId("histogram-axis").replaceChildren(...ticks);
  readBar(undefined);
}

/** @param {Element | undefined} bar */
function readBar(bar) {
  for (const each of plot.children) each.classList.toggle("pointed", each === bar);
  readout.textContent = bar?.getAttribute("aria-label") ?? AXES_NOTE;
  readout.classList.toggle("quiet", !bar);
}

/**
 * A bar may be two pixels wide, so the nearest one counts as pointed at.
 * @param {MouseEvent} event
 */
function readNearestBar({ clientX }) {
  const bars = [...plot.children];
  const distances = bars.map((bar) => {
    const { left, right } = bar.getBoundingClientRect();
    return Math.max(left - clientX, clientX - right);
  });
  readBar(bars[distances.indexOf(Math.min(...distances))]);
}

/** @param {KeyboardEvent} event */
function onBarKey(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  if (!step || isBrowserShortcut(event)) return;
  const bars = [...plot.querySelectorAll("div")];
  const index = bars.findIndex((bar) => bar === event.target);
  bars[clamp(index + step, 0, bars.length - 1)].focus();
  event.preventDefault();
}

export function startHistogram() {
  plot.addEventListener("pointermove", readNearestBar);
  plot.addEventListener("pointerdown", readNearestBar);
  plot.addEventListener("mouseleave", () => readBar(undefined));
  plot.addEventListener("focusin", (event) => readBar(/** @type {Element} */ (event.target)));
  plot.addEventListener("focusout", () => readBar(undefined));
  plot.addEventListener("keydown", onBarKey);
}
