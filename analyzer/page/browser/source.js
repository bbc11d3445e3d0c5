// The selected function's source, with the value and the calls of each line beside it.
import { linksOf } from "./calls.js";
import { NONE, data } from "./data.js";
import { byId, make, span, withBar } from "./dom.js";
import { visitRows } from "./measure.js";
import { formatCount, formatValue } from "./numbers.js";
import { remembered } from "./scene.js";

/** @typedef {import("./measure.js").Measure} Measure */
/** @typedef {Map<number, import("./calls.js").Amounts & LineMarks>} LineAmounts By line. */
/** @typedef {{ lowValue?: boolean, lowCalls?: boolean }} LineMarks Which are lower bounds. */

// sources.c keeps as many lines around each that has figures.
const LINES_BEFORE = 4;
const LINES_AFTER = 30;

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
      value: sum.value + value,
      calls: sum.calls + calls,
      lowValue: sum.lowValue || marks.lowValue,
      lowCalls: sum.lowCalls || marks.lowCalls,
    });
    files.set(data.sites.file[site], lines);
  };
  add(data.functions[id].site, 0, 0);
  for (const link of linksOf(now, id, "callees").values()) {
    const { throttled, uncounted } = data.functions[link.other];
    const lowCalls = throttled || (uncounted && data.light);
    const marks = { lowValue: now.functions[link.other].jumpsOut, lowCalls };
    for (const [site, { value, calls }] of link.sites) add(site, value, calls, marks);
  }
  const { function: owners, site, metric, value } = data.lines;
  const wanted = data.metrics[now.metric].linesId;
  visitRows(data.lines, now.thread, (row) => {
    if (owners[row] === id && metric[row] === wanted) add(site[row], value[row], 0);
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
 * The lines near those with figures. Without the file's text, only the latter.
 * @param {number} file
 * @param {LineAmounts} amounts
 */
function linesToShow(file, amounts) {
  /** @type {Set<number>} */
  const lines = new Set();
  for (const [line, { value, calls }] of amounts) {
    if (value > 0 || calls > 0) lines.add(line);
    for (let near = line - LINES_BEFORE; near <= line + LINES_AFTER; near++) {
      if (textOfLine(file, near) !== undefined) lines.add(near);
    }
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

/** @type {(id: number, now: Measure, file: number, amounts: LineAmounts) => HTMLElement[]} */
function fileElements(id, now, file, amounts) {
  const { site } = data.functions[id];
  const { total } = now.functions[id];
  const isOwn = site !== NONE && data.sites.file[site] === file;
  const { path, remark } = data.files[file];
  const lines = linesToShow(file, amounts);
  const indent = sharedIndent(file, [...amounts.keys()]);
  const rows = lines.map((line, index) => {
    const { value, calls, lowValue, lowCalls } = amounts.get(line) ?? { value: 0, calls: 0 };
    const shown = now.ofPairs ? value : Math.min(value, total);
    const amount = value ? `${lowValue ? "≥" : ""}${formatValue(shown, now.unit)}` : "";
    const row = make(
      "div",
      { class: "line", "data-line": String(line) },
      withBar(span("amount", amount), shown / total),
      span("count", calls ? `${lowCalls ? "≥" : ""}${formatCount(calls)}×` : ""),
      span("number", String(line)),
      colouredCode((textOfLine(file, line) ?? "").replace(indent, "")),
    );
    row.classList.toggle("after-gap", index > 0 && lines[index - 1] !== line - 1);
    row.classList.toggle("definition", isOwn && line === data.sites.line[site]);
    row.classList.toggle("measured", value > 0 || calls > 0);
    return row;
  });
  const headings = [isOwn ? null : path, remark].filter((text) => text !== null);
  return [...headings.map((text) => make("p", { class: "quiet" }, text)), ...rows];
}

/** @type {(id: number, line: number, now: Measure) => void} `line` is 0 for the definition. */
export const renderSource = remembered((id, line, now) => {
  const holder = byId("source");
  const parts = [...amountsByFile(id, now)].flatMap((each) => fileElements(id, now, ...each));
  const lack = "Its source is not known. Build with -g to see it here.";
  holder.replaceChildren(
    parts.length > 0 ? make("div", {}, ...parts) : make("p", { class: "quiet" }, lack),
  );

  const target = holder.querySelector(line ? `[data-line="${line}"]` : ".definition");
  if (line) target?.classList.add("asked");
  const margin = line ? holder.clientHeight / 2 : 18;
  const hasRemark = !line && holder.querySelector("p:first-child");
  holder.scrollTo(0, target instanceof HTMLElement && !hasRemark ? target.offsetTop - margin : 0);
});
