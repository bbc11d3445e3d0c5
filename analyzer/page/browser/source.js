// The selected function's source, with the value and the calls of each line beside it.
import { linksOf } from "./calls.js";
import { NONE, data, pathOfFile } from "./data.js";
import { byId, make, span, withBar } from "./dom.js";
import { visitRows, visitScope } from "./measure.js";
import { formatCount, formatValue } from "./numbers.js";
import { remembered } from "./scene.js";

/** @typedef {import("./measure.js").Measure} Measure */
/** @typedef {import("./calls.js").Amounts & LineMarks & { site: number }} LineAmount */
/** @typedef {Map<number, LineAmount>} LineAmounts By line. */

/**
 * @typedef {object} LineMarks
 * @property {boolean} [lowValue] It is a lower bound.
 * @property {boolean} [lowCalls]
 * @property {number} [inner] The part of the value that a line of inlined code shows too.
 */

const KEYWORDS = `auto bool break case catch char class const constexpr continue default delete do
  double else enum explicit extern false float for goto if inline int long namespace new noexcept
  nullptr operator private public return short signed sizeof static struct switch template this
  throw true try typedef typename union unsigned using virtual void volatile while`.split(/\s+/);

const TOKEN_CLASSES = ["", "comment", "literal", "keyword"];
const TOKENS = new RegExp(
  String.raw`(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?: .*|\/|$))|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')|` +
    String.raw`(^\s*#\s*\w+|\b(?:${KEYWORDS.join("|")})\b)`,
  "g",
);

/** @param {string} text One line, coloured on its own. */
function colouredCode(text) {
  const code = span("code");
  let done = 0;
  for (const match of text.matchAll(TOKENS)) {
    const kind = match.findIndex((group, index) => index > 0 && group !== undefined);
    code.append(text.slice(done, match.index), span(TOKEN_CLASSES[kind], match[0]));
    done = match.index + match[0].length;
  }
  code.append(text.slice(done));
  return code;
}

/**
 * The calls that a function makes and what samples and probes found in it.
 * @param {number} id
 * @param {Measure} now
 * @returns {Map<number, LineAmounts>} By file, the function's own first.
 */
function amountsByFile(id, now) {
  /** @type {Map<number, LineAmounts>} */
  const files = new Map();
  /** @type {(site: number, value: number, calls: number, marks?: LineMarks) => void} */
  const add = (site, value, calls, marks = {}) => {
    if (site === NONE) return;
    const lines = files.get(data.sites.file[site]) ?? new Map();
    const sum = lines.get(data.sites.line[site]) ?? { value: 0, calls: 0 };
    lines.set(data.sites.line[site], {
      site,
      value: sum.value + value,
      calls: sum.calls + calls,
      lowValue: sum.lowValue || marks.lowValue,
      lowCalls: sum.lowCalls || marks.lowCalls,
      inner: (sum.inner ?? 0) + (marks.inner ?? 0),
    });
    files.set(data.sites.file[site], lines);
  };
  add(data.functions[id].site, 0, 0);
  for (const link of linksOf(now, id, "callees").values()) {
    const { throttled, uncounted } = data.functions[link.other];
    const lowCalls = throttled || (uncounted && data.light);
    const marks = { lowValue: Boolean(now.functions[link.other].lowTimeNote), lowCalls };
    for (const [site, { value, calls }] of link.sites) add(site, value, calls, marks);
  }
  const { function: owners, site, metric, value } = data.lines;
  const wanted = data.metrics[now.metric].linesId;
  visitRows(data.lines, now.thread, (row) => {
    if (owners[row] === id && metric[row] === wanted) add(site[row], value[row], 0);
  });
  const outer = data.outerLines;
  visitScope(outer, now.thread, (row) => {
    if (outer.function[row] !== id || outer.metric[row] !== now.metric) return;
    const marks = { inner: outer.value[row], lowValue: Boolean(outer.low[row]) };
    add(outer.site[row], outer.value[row], 0, marks);
  });
  return files;
}

/** @type {(file: number, line: number) => string | undefined} */
function textOfLine(file, line) {
  const { blocks } = data.files[file];
  const block = blocks.find(({ first, lines }) => first <= line && line < first + lines.length);
  return block?.lines[line - block.first];
}

/**
 * The whole function, and the lines near others with figures, whether the page has them or not.
 * @param {LineAmounts} amounts
 */
function linesToShow(amounts) {
  const lines = new Set(amounts.keys());
  for (const { site } of amounts.values()) {
    for (let line = data.sites.first[site]; line <= data.sites.last[site]; line++) lines.add(line);
  }
  return [...lines].sort((left, right) => left - right);
}

/**
 * Matches the spaces that all of `lines` start with, which would push the code out of sight.
 * @param {number} file
 * @param {number[]} lines
 */
function sharedIndent(file, lines) {
  const depths = lines.map((line) => textOfLine(file, line)?.search(/\S/) ?? -1);
  const least = depths.reduce((left, right) => (right < 0 ? left : Math.min(left, right)), 80);
  return new RegExp(`^ {0,${least}}`);
}

/** @type {(amount: LineAmount | undefined, total: number, now: Measure) => HTMLElement[]} */
function lineFigures(amount, total, now) {
  const { value = 0, calls = 0, lowValue, lowCalls } = amount ?? {};
  const shown = now.ofPairs ? value : Math.min(value, total);
  const text = value ? `${lowValue ? "≥" : ""}${formatValue(shown, now.unit)}` : "";
  return [
    withBar(span("amount", text), shown / total),
    span("count", calls ? `${lowCalls ? "≥" : ""}${formatCount(calls)}×` : ""),
  ];
}

/** @type {(inner: number, total: number, now: Measure) => string} */
const innerNote = (inner, total, now) =>
  `Code inlined here has ${formatValue(Math.min(inner, total), now.unit)}, ` +
  "which its own lines show too.";

/** @type {(first: number, last: number) => HTMLElement} */
function cutElement(first, last) {
  const lines = first === last ? `Line ${first} was` : `Lines ${first} to ${last} were`;
  return make("p", { class: "cut" }, `${lines} left out, to keep the page small.`);
}

/** @type {(id: number, now: Measure, file: number, amounts: LineAmounts) => HTMLElement} */
function fileElement(id, now, file, amounts) {
  const { remark } = data.files[file];
  const path = pathOfFile(file);
  const heading = make("div", { class: "file" }, make("p", { title: path }, make("bdi", {}, path)));
  const element = make("section", { "data-file": String(file) }, heading);
  const indent = sharedIndent(file, [...amounts.keys()]);
  if (remark) heading.append(make("p", { class: "remark" }, remark));

  let previous = 0;
  let cutFrom = 0;
  for (const line of linesToShow(amounts)) {
    const amount = amounts.get(line);
    const text = textOfLine(file, line);
    const hasFigures = Boolean(amount?.value || amount?.calls);
    const hasRow = hasFigures || text !== undefined;
    const followsGap = previous > 0 && previous !== line - 1;
    if (cutFrom && (followsGap || hasRow)) {
      element.append(cutElement(cutFrom, previous));
      cutFrom = 0;
    }
    previous = line;
    if (!hasRow) {
      // A line that the file lacks, or whose file was not found, has an empty range.
      if (!amount || data.sites.last[amount.site] >= line) cutFrom ||= line;
      continue;
    }
    const figures = lineFigures(amount, now.functions[id].total, now);
    const row = make(
      "div",
      { class: "line", "data-line": String(line) },
      span("gutter", ...figures, span("number", String(line))),
      colouredCode((text ?? "").replace(indent, "")),
    );
    if (amount) row.dataset.site = String(amount.site);
    if (amount?.inner) row.title = innerNote(amount.inner, now.functions[id].total, now);
    row.classList.toggle("outer", Boolean(amount?.inner));
    row.classList.toggle("after-gap", followsGap);
    row.classList.toggle("definition", amount?.site === data.functions[id].site);
    row.classList.toggle("measured", hasFigures);
    element.append(row);
  }
  if (cutFrom) element.append(cutElement(cutFrom, previous));
  return element;
}

/**
 * A line of inlined code, and not the lines that lead to it.
 * @param {Map<number, LineAmounts>} files
 */
function hottestSite(files) {
  let hottest = { site: NONE, value: 0, calls: 0 };
  for (const amounts of files.values()) {
    for (const { site, value: whole, inner = 0, calls } of amounts.values()) {
      const value = whole - inner;
      if ((value - hottest.value || calls - hottest.calls) > 0) hottest = { site, value, calls };
    }
  }
  return hottest.site;
}

/**
 * The figures stay in view and cover the code, so each column is only as wide as it must be.
 * @param {HTMLElement} holder
 */
function fitColumns(holder) {
  for (const name of ["amount", "count", "number"]) {
    let widest = 0;
    for (const { textContent } of holder.querySelectorAll(`.${name}`)) {
      widest = Math.max(widest, textContent?.length ?? 0);
    }
    holder.style.setProperty(`--${name}-width`, `${widest && widest + 0.7}ch`);
  }
}

/**
 * Starts at the function's definition if `row` is then in view, and else has `row` in the middle.
 * @param {HTMLElement} holder
 * @param {HTMLElement} row
 */
function scrollToRow(holder, row) {
  const section = /** @type {HTMLElement} */ (row.parentElement);
  const covered = section.querySelector(".file")?.clientHeight ?? 0;
  const room = holder.clientHeight - covered - row.offsetHeight;
  const definition = section.querySelector(".definition");
  const distance = definition instanceof HTMLElement ? row.offsetTop - definition.offsetTop : -1;
  const above = distance >= 0 && distance <= room - row.offsetHeight ? distance : room / 2;
  holder.scrollTo(0, Math.max(row.offsetTop - above - covered, section.offsetTop));
}

/** @type {(id: number, site: number, now: Measure) => void} NONE asks for the hottest line. */
export const renderSource = remembered((id, site, now) => {
  const holder = byId("source");
  const files = amountsByFile(id, now);
  const parts = [...files].map((each) => fileElement(id, now, ...each));
  const lack = "Its source is not known. Build with -g to see it here.";
  holder.replaceChildren(
    parts.length > 0 ? make("div", {}, ...parts) : make("p", { class: "quiet" }, lack),
  );
  fitColumns(holder);

  const [asked, hottest] = [site, hottestSite(files)].map((each) =>
    holder.querySelector(`[data-site="${each}"]`),
  );
  const target = asked ?? hottest ?? holder.querySelector(".definition");
  asked?.classList.add("asked");
  hottest?.classList.add("hottest");
  if (target instanceof HTMLElement) scrollToRow(holder, target);
});
