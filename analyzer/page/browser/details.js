// The selected function: its figures, its callers and its callees.
import { splitScope } from "../../export/shortening.js";
import { offerSites, unfold } from "./call_sites.js";
import { linksOf } from "./calls.js";
import { changeOf, changedSiteOf } from "./changes.js";
import { changedLineOf, deltaCell } from "./comparison.js";
import { NONE, data, labelOfSite, pathOfSite } from "./data.js";
import { byId, isBrowserShortcut, make, numberAt, span, withBar } from "./dom.js";
import { figuresOf, knowsCalls, lowCallsNote, notesOn } from "./figures.js";
import { revealSelection } from "./flame.js";
import { leadElement } from "./leads.js";
import { nameElement } from "./names.js";
import { counted, formatChange, formatCount, formatDelta, formatValue } from "./numbers.js";
import { remembered } from "./scene.js";
import { renderSource } from "./source.js";
import { select } from "./state.js";
import { isDark } from "./theme.js";

/** @typedef {import("./measure.js").Measure} Measure */
/** @typedef {import("./calls.js").Link} Link */

const MOST_LINKS = 200;
const MOST_SITES_NAMED = 20;

/** @type {(other: number) => Link} */
const emptyLink = (other) => ({ other, value: 0, calls: 0, sites: new Map() });

/**
 * @param {Link} link
 * @param {number} callee
 * @param {string} unit
 * @param {number} changed In a comparison, the site whose calls changed; else NONE.
 * @returns {{ site: number, element: HTMLElement }} Of that site, or else of the heaviest. Its
 *     tooltip has the rest.
 */
function summarizeSites(link, callee, unit, changed) {
  const sites = [...link.sites].filter(([site]) => site !== NONE);
  sites.sort(([, left], [, right]) => right.value - left.value);
  const lines = sites.slice(0, MOST_SITES_NAMED).map(([site, { value, calls }]) => {
    const count = `, ${lowCallsNote(callee) && "≥"}${counted(calls, "call")}`;
    const figures = formatValue(value, unit) + (knowsCalls(callee, calls) ? count : "");
    return `${labelOfSite(site)}: ${figures}`;
  });
  const site = changed === NONE ? (sites[0]?.[0] ?? NONE) : changed;
  const others = sites.filter(([each]) => each !== site).length;
  const text = labelOfSite(site) + (others > 0 ? ` +${others}` : "");
  return {
    site,
    element: make("span", { class: "site", title: lines.join("\n") }, make("bdi", {}, text)),
  };
}

/**
 * @param {Measure} now
 * @param {number} callee
 * @param {import("./calls.js").Amounts} link
 * @param {Link | undefined} earlier
 * @param {number} total The selected function's.
 */
function linkFigures(now, callee, link, earlier, total) {
  if (!earlier) {
    const mark = lowCallsNote(callee) && "≥";
    const calls = knowsCalls(callee, link.calls) ? `${mark}${formatCount(link.calls)}×` : "–";
    const value = (now.functions[callee].lowTimeNote && "≥") + formatValue(link.value, now.unit);
    return [withBar(span("amount", value), link.value / total), span("count", calls)];
  }
  const calls = link.calls - earlier.calls;
  const verdict = changeOf(now.metric, callee).total.verdict;
  const amount = span("amount", deltaCell(link.value - earlier.value, now.unit, verdict));
  const count = span("count", calls ? `${formatDelta(calls, "count")}×` : "");
  amount.title = formatChange(earlier.value, link.value, now.unit);
  count.title = `calls ${formatChange(earlier.calls, link.calls, "count")}`;
  return [amount, count];
}

/**
 * @param {"callers" | "callees"} direction
 * @param {number} id
 * @param {Measure} now
 * @param {Measure | null} before
 */
function renderLinks(direction, id, now, before) {
  const { total } = now.functions[id];
  const links = linksOf(now, id, direction);
  const earlierLinks = before && linksOf(before, id, direction);
  const pairs = [...new Set([...links.keys(), ...(earlierLinks?.keys() ?? [])])].map((other) => {
    const link = links.get(other) ?? emptyLink(other);
    const earlier = earlierLinks ? (earlierLinks.get(other) ?? emptyLink(other)) : undefined;
    return { link, earlier, weight: Math.abs(link.value - (earlier?.value ?? 0)) };
  });
  pairs.sort((left, right) => right.weight - left.weight || right.link.calls - left.link.calls);

  const rows = pairs.slice(0, MOST_LINKS).map(({ link, earlier }, index) => {
    const [caller, callee] = direction === "callers" ? [link.other, id] : [id, link.other];
    const changed = earlier ? changedSiteOf(now.metric, caller, callee) : NONE;
    const sites = summarizeSites(link, callee, now.unit, changed);
    const name =
      link.other === NONE ? span("name quiet", "thread's root") : nameElement(link.other);
    /** @param {import("./calls.js").Amounts} amounts */
    const cellsOf = (amounts) => linkFigures(now, callee, amounts, earlier, total);
    const row = make("button", { class: "link" }, ...cellsOf(link), name, sites.element);
    if (!earlier) offerSites(row, { caller, callee, sites: link.sites, cellsOf });
    row.tabIndex = index === 0 ? 0 : -1;
    if (link.other === id) name.append(span("badge", "recursive"));
    if (link.other !== NONE) row.dataset.function = String(link.other);
    row.dataset.site = String(direction === "callers" ? sites.site : NONE);
    return row;
  });
  const rest = pairs.length - rows.length;
  const remark = rest > 0 ? `and ${formatCount(rest)} more` : rows.length > 0 ? "" : "None";
  byId(direction).replaceChildren(...rows, remark && make("p", { class: "quiet" }, remark));
  byId(direction).scrollTop = 0;
  byId(`${direction}-count`).textContent = formatCount(pairs.length);
}

/** @type {(id: number, now: Measure) => HTMLElement[]} */
function figureTiles(id, now) {
  return figuresOf(now).map(({ heading, help, cell, detail }) => {
    const tile = make("div", { title: help }, make("dt", {}, heading));
    tile.append(make("dd", {}, cell(now, id)));
    if (detail) tile.append(make("dd", { class: "quiet" }, detail(now, id)));
    return tile;
  });
}

/** @type {(id: number, now: Measure, before: Measure | null, dark: boolean) => void} */
const renderFunction = remembered((id, now, before) => {
  const { short, signature, module, site, inlined } = data.functions[id];
  const place = site === NONE ? "" : `${pathOfSite(site)}:${data.sites.line[site]}`;
  const [scope, proper] = splitScope(short);
  const focused = document.activeElement?.closest(".links, #own-line");

  byId("selected-name").replaceChildren(scope && span("quiet", scope), proper);
  byId("selected-place").textContent =
    [place, module].filter(Boolean).join(" in ") + (inlined ? " (inlined)" : "");
  byId("signature").textContent = signature;
  byId("signature-holder").hidden = signature === short;
  byId("figures").replaceChildren(...figureTiles(id, now));
  byId("own-line").replaceChildren(leadElement("button", now, id) ?? "");
  byId("notes").replaceChildren(...notesOn(now, id).map((note) => make("p", {}, note)));
  renderLinks("callers", id, now, before);
  renderLinks("callees", id, now, before);
  if (focused) (focused.querySelector("button") ?? byId("reveal")).focus();
});

/** @param {import("./scene.js").Scene} scene */
export function renderDetails({ state, now, before }) {
  byId("selection").hidden = state.selected === NONE;
  byId("no-selection").hidden = state.selected !== NONE;
  if (state.selected === NONE) return;
  renderFunction(state.selected, now, before, isDark());
  const site = state.site === NONE ? changedLineOf(now, state.selected) : state.site;
  renderSource(state.selected, site, now);
}

/** @param {KeyboardEvent} event */
export function onLinkKey(event) {
  if (isBrowserShortcut(event) || !event.key.startsWith("Arrow")) return;
  const row = /** @type {HTMLButtonElement} */ (event.target);
  const rows = [...(row.closest(".links")?.querySelectorAll("button") ?? [])];
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (step) rows[rows.indexOf(row) + step]?.focus();
  else unfold(row, event.key === "ArrowRight");
  event.preventDefault();
}

/** @param {MouseEvent} event */
function onLinkClick(event) {
  const target = /** @type {Element} */ (event.target);
  const id = numberAt(event, "function");
  if (target.matches(".unfold")) unfold(/** @type {Element} */ (target.parentElement));
  else if (id !== undefined) select(id, "step", numberAt(event, "site"));
}

export function startDetails() {
  for (const list of [byId("callers"), byId("callees")]) {
    list.addEventListener("keydown", onLinkKey);
    list.addEventListener("click", onLinkClick);
  }
  byId("own-line").addEventListener("click", onLinkClick);
  byId("reveal").addEventListener("click", revealSelection);
}
