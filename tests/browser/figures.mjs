// The scenarios of reports/test_page_figures.py: every figure that the page shows is the JSON's.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { formatCount, formatShare, formatValue } from "../../analyzer/page/browser/numbers.js";

/** Runs in the page. Goes down the table by keyboard, and reads the panels at each function. */
function readEveryFunction() {
  const table = document.getElementById("table");
  // Laying the panels out and keeping the history would take most of the time.
  history.pushState = history.replaceState = () => {};
  for (const id of ["flame-panel", "details"]) document.getElementById(id).hidden = true;
  table.style.cssText = "flex: none; height: 50px";
  const press = (key) => table.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const text = (holder, selector) => holder.querySelector(selector)?.textContent;
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  const amounts = (row) => ({ value: text(row, ".amount"), calls: text(row, ".count") });
  const link = (row) => ({
    other: row.dataset.function,
    ...amounts(row),
    sites: row.querySelector(".site").title.split("\n").filter(Boolean),
  });
  const count = Number(table.getAttribute("aria-rowcount")) - 1;

  return Array.from({ length: count }, (_, index) => {
    press(index === 0 ? "Home" : "ArrowDown");
    const row = table.querySelector("[aria-selected=true]");
    const cells = ["self", "total", "calls", "mean", "max"].map((key) => [
      key,
      text(row, `.column-${key}`),
    ]);
    return {
      id: row.dataset.function,
      identity: `${text(document, "#signature")} at ${text(document, "#selected-place")}`,
      leads: [row, document.getElementById("own-line")].map((each) => text(each, ".lead")),
      row: Object.fromEntries(cells.filter(([, cell]) => cell !== undefined)),
      tiles: Object.fromEntries(
        all("#figures > *", (tile) => [text(tile, "dt").toLowerCase(), text(tile, "dd")]),
      ),
      callers: all("#callers .link", link),
      callees: all("#callees .link", link),
      lines: all("#source .measured", (line) => ({
        line: +line.dataset.line,
        isOuter: line.classList.contains("outer"),
        ...amounts(line),
      })),
    };
  });
}

const MOST_LINKS = 200;
const MOST_SITES = 20;
const TIMES = { time: "ns", cpu: "cpu_ns", wait: "wait_ns" };

const withoutMark = (text) => text.replace(/^[~≥]/, "");
const sum = (values) => values.reduce((left, right) => left + right, 0);
const sorted = (items) => items.map((item) => JSON.stringify(item)).sort();

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

/** A JSON report, read in one metric. For `calls`, it has no totals. */
class Report {
  constructor(file, metric) {
    this.data = JSON.parse(readFileSync(file, "utf8"));
    this.metric = metric;
    this.selfKey = metric in TIMES ? `self_${TIMES[metric]}` : metric;
    this.totalKey = `total_${TIMES[metric] ?? metric}`;
    this.hasTotals = metric !== "calls";
    this.whole = this.data[metric in TIMES ? this.totalKey : metric];
    this.unit = metric in TIMES ? "nanoseconds" : metric.endsWith("_bytes") ? "bytes" : "count";
    this.callers = groupBy(this.data.edges, (edge) => edge.callee);
    this.callees = groupBy(this.data.edges, (edge) => edge.caller);
    this.lines = groupBy(this.data.lines, (line) => line.function);
  }

  format = (value) => formatValue(value, this.unit);
  total = (item) => item[this.totalKey] ?? 0;
  isShown = (item) => item.calls > 0 || this.total(item) > 0;

  /** What tells a function from the others, as the details panel has it. */
  identity(id) {
    const { signature, file, line, module, inlined } = this.data.functions[id];
    const place = [file && `${file}:${line}`, module].filter(Boolean).join(" in ");
    return `${signature} at ${place}${inlined ? " (inlined)" : ""}`;
  }

  /** The table lacks a caller that has neither a value nor calls, so it is not read by name. */
  nameIfListed(id) {
    return id !== null && this.listed.has(this.identity(id)) ? this.identity(id) : "unlisted";
  }
}

function checkFigures(report, function_, figures) {
  const { format, metric, whole } = report;
  const withShare = (value) => `${format(value)} ${formatShare(value, whole)}`;
  const expected = {
    self: withShare(function_[report.selfKey]),
    total: report.hasTotals ? withShare(report.total(function_)) : undefined,
    calls: formatCount(function_.calls),
    min: format(function_.min_ns),
    mean: format(function_.mean_ns),
    max: format(function_.max_ns),
  };
  assert.ok("self" in figures && "calls" in figures);
  assert.equal("mean" in figures, report.data.timing === "cycles" && metric in TIMES);
  for (const [key, text] of Object.entries(figures)) {
    if (expected[key]) assert.equal(withoutMark(text).replace("–", "0"), expected[key], key);
  }
  if (metric !== "time") return;
  const { doubt_ns: doubt, self_ns: self } = function_;
  const isDoubtful = doubt > 0 && Math.trunc(self / 2) <= doubt && !figures.self.startsWith("≥");
  assert.equal(figures.self.startsWith("~"), isDoubtful);
  assert.equal(figures.total.startsWith("≥"), function_.total_is_lower_bound);
  if (!figures.mean) return;
  assert.equal(figures.mean.startsWith("≥"), function_.durations_are_lower_bounds);
}

const countIn = (text) => Number(text.replace(/\D/g, ""));
const unlessCut = (sites) => (sites.length < MOST_SITES ? sorted(sites) : []);

function checkLinks(report, edges, end, links, identities) {
  const valued = (value) => (report.hasTotals ? value : "");
  const expected = edges.filter(report.isShown).map((edge) => {
    const sites = edge.call_sites.filter((site) => site.file && report.isShown(site));
    const lines = sites.map((site) => [
      `${site.file.split("/").pop()}:${site.line}`,
      valued(report.format(report.total(site))),
      site.calls,
    ]);
    const figures = [valued(report.format(report.total(edge))), edge.calls];
    return [report.nameIfListed(edge[end]), ...figures, unlessCut(lines)];
  });
  const shown = links.map(({ other, value, calls, sites }) => {
    const lines = sites.map((site) => {
      const [, place, amount, count = ""] = /^(.*): (.*?)(?:, (\S+) calls?)?$/.exec(site);
      return [place, valued(amount), countIn(count)];
    });
    const figures = [valued(withoutMark(value)), countIn(calls)];
    return [identities.get(other) ?? "unlisted", ...figures, unlessCut(lines)];
  });
  // With no totals in the JSON, it cannot say which of the uncounted links have a value.
  const kept = shown.filter(([, , calls]) => report.hasTotals || calls > 0);
  assert.equal(kept.length, Math.min(expected.length, MOST_LINKS));
  if (kept.length < MOST_LINKS) assert.deepEqual(sorted(kept), sorted(expected));
}

/**
 * A line has the calls that it makes, and what samples and probes found on it. The JSON does not
 * say what else one has that leads to inlined code, so only such a line's calls are compared.
 */
function checkLines(report, function_, lines) {
  const key = report.metric === "cpu" ? "self_ns" : report.selfKey;
  const sites = (report.callees.get(function_.id) ?? []).flatMap((edge) => edge.call_sites);
  const hits = report.lines.get(function_.id) ?? [];
  const parts = [
    ...sites.map((site) => ({ ...site, value: report.total(site) })),
    ...hits.map((hit) => ({ ...hit, value: hit[key] ?? 0, calls: 0 })),
  ].filter(({ file, value, calls }) => file && (value > 0 || calls > 0));
  const valued = (value) => (report.hasTotals ? value : "");
  const byLine = groupBy(parts, ({ file, line }) => `${file}:${line}`);
  const expected = [...byLine.values()].map((same) => {
    const value = sum(same.map((part) => part.value));
    const text = value ? report.format(Math.min(value, report.total(function_))) : "";
    return [same[0].line, valued(text), sum(same.map((part) => part.calls))];
  });
  const shown = lines
    .map(({ line, value, calls }) => [line, valued(withoutMark(value)), countIn(calls)])
    .filter(([, , calls]) => report.hasTotals || calls > 0);
  const outer = new Set(lines.filter(({ isOuter }) => isOuter).map(({ line }) => line));
  const known = (rows) =>
    rows
      .filter(([line, , calls]) => !outer.has(line) || calls > 0)
      .map(([line, value, calls]) => [line, outer.has(line) ? "" : value, calls]);
  assert.deepEqual(sorted(known(shown)), sorted(known(expected)));
}

/** The JSON also has the own lines of the user's functions, for which the page has the source. */
function checkLeads(report, function_, leads) {
  const { own_line: own } = function_;
  assert.equal(leads[0], leads[1]);
  if (function_[report.selfKey] === 0) return; // The JSON has no lead for a total.
  if (!own || (!leads[0] && own.function === function_.id)) return assert.ok(!leads[0]);
  const percent = Math.round((100 * own.value) / Math.max(function_[report.selfKey], own.value));
  const share = percent === 100 ? "" : `${percent}% `;
  assert.equal(leads[0], `${share}from ${own.file.split("/").pop()}:${own.line}`);
}

function checkFunction(report, function_, seen, identities) {
  checkFigures(report, function_, seen.row);
  checkFigures(report, function_, seen.tiles);
  checkLinks(report, report.callers.get(function_.id) ?? [], "caller", seen.callers, identities);
  checkLinks(report, report.callees.get(function_.id) ?? [], "callee", seen.callees, identities);
  checkLines(report, function_, seen.lines);
  checkLeads(report, function_, seen.leads);
}

function checkReport(report, shown) {
  const identities = new Map(shown.map(({ id, identity }) => [id, identity]));
  const functions = groupBy(report.data.functions, ({ id }) => report.identity(id));
  report.listed = new Set(identities.values());
  for (const { id } of report.data.functions.filter(report.isShown)) {
    assert.ok(report.listed.has(report.identity(id)), `the table lacks ${report.identity(id)}`);
  }
  for (const seen of shown) {
    // A compiler's clones of one function look alike here, and it may be any of them.
    const faults = functions.get(identities.get(seen.id)).map((function_) => {
      try {
        return checkFunction(report, function_, seen, identities);
      } catch (fault) {
        return fault;
      }
    });
    if (faults.every(Boolean)) throw new Error(identities.get(seen.id), { cause: faults[0] });
  }
}

/** Each of `views` has the address of a view, its metric, and the JSON of the same. */
export async function everyFigure(page, { views }) {
  const address = page.url();
  assert.ok(views.length > 0);
  // The figures do not depend on the browser, so one reads them all.
  const readsAll = page.context().browser().browserType().name() === "chromium";
  for (const { fragment, metric, file } of readsAll ? views : views.slice(0, 1)) {
    await page.goto("about:blank");
    await page.goto(`${address}#metric=${metric}&${fragment}`);
    await page.waitForSelector("body.ready");
    const shown = await page.evaluate(readEveryFunction);
    try {
      checkReport(new Report(file, metric), shown);
    } catch (cause) {
      throw new Error(`with ${metric} and ${fragment}`, { cause });
    }
  }
}
