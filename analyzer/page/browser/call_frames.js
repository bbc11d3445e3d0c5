// The flame graph of one slow call: its frames, what they say, and what the reader must know of it.
import { NONE, data, labelFormsOf, splitIntoColumns } from "./data.js";
import { Frame } from "./frames.js";
import { counted, formatCount, formatDelta, formatShare } from "./numbers.js";
import { shownId } from "./templates.js";
import { formatTime } from "./watches.js";

/** @typedef {import("./watches.js").SlowCall} SlowCall */

/**
 * @typedef {object} CallTree
 * @property {number} typicalCount How many calls the typical one is the mean of; or 0.
 * @property {boolean} hasCalls
 * @property {boolean} recursive
 * @property {boolean} thinned Calls that the timeline did not keep are in their callers' self time.
 * @property {boolean} rough Typical figures below the first row are.
 * @property {import("./data.js").Table} rows Parent, id, ns, calls, blocked, preempted, typical and
 *     typicalCalls. The first is the call itself. Figures include the rows below.
 */

/** The ids of rows that are no function, as in call_tree.c. Self time is not drawn. */
const Part = { self: -2, stackless: -3, missing: -4, leftOut: -5 };

/** Each has a label and what it stands for. */
const PART_TEXTS = {
  [Part.stackless]: ["(no stack)", "Nothing shows in which function this time was spent."],
  [Part.missing]: ["(events are missing)", "Any function may have run in this time."],
  [Part.leftOut]: ["(left out)", "Frames that the page had no room for."],
};

const fewCalls = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/**
 * @typedef {object} OpenedCall
 * @property {SlowCall} call
 * @property {CallTree} facts
 * @property {import("./data.js").Columns<string>} rows
 * @property {number[][]} below By row: its children.
 */

/** Its `paths` are rows of the call's tree: several, if they are instances of a merged template. */
export class CallFrame extends Frame {
  /**
   * @param {import("./frames.js").Tree} tree
   * @param {CallFrame | null} parent
   * @param {number} id A function, or one of `Part`.
   * @param {OpenedCall} opened
   */
  constructor(tree, parent, id, opened) {
    super(tree, parent, id);
    this.opened = opened;
  }

  /** @param {number} row */
  add(row) {
    this.paths.push(row);
    this.value += this.opened.rows.ns[row];
  }

  /** Noise can leave it less time than its children have. */
  get size() {
    return Math.max(this.value, this.children.reduce((sum, child) => sum + child.value, 0));
  }

  get labelForms() {
    return this.id < NONE ? [PART_TEXTS[this.id][0]] : labelFormsOf(this.id);
  }

  get figure() {
    const mark = this.parent ? "" : this.opened.call.took.mark;
    return (mark || (data.functions[this.id]?.jumpsOut ? "≥" : "")) + formatTime(this.value);
  }

  /** @returns {number} */
  get waiting() {
    const { blocked, preempted } = this.opened.rows;
    /** @param {Frame} frame */
    const waitsOf = (frame) => frame.sum(blocked) + frame.sum(preempted);
    const own = this.children.reduce((rest, child) => rest - waitsOf(child), waitsOf(this));
    return Math.min(own, this.value);
  }

  get rowsBelow() {
    return this.paths.flatMap((row) => this.opened.below[row]);
  }

  /** @returns {Frame[]} */
  get children() {
    if (this.knownChildren) return this.knownChildren;
    /** @type {Map<number, CallFrame>} */
    const found = new Map();
    for (const row of this.rowsBelow) {
      const id = shownId(this.opened.rows.id[row]);
      const child = found.get(id) ?? new CallFrame(this.tree, this, id, this.opened);
      child.add(row);
      if (id !== Part.self) found.set(id, child);
    }
    return (this.knownChildren = [...found.values()].sort((a, b) => b.value - a.value));
  }
}

/**
 * Why a call has no graph, or "" if it has one.
 * @param {SlowCall} call
 */
export function whyNoGraph({ tree, hasParts, samples }) {
  if (!hasParts) return "What ran inside this call was not kept.";
  if (!tree) return "The page had no room for this call's graph. --view slowest shows its tree.";
  const { id, ns } = splitIntoColumns(tree.rows);
  const isKnown = id.slice(1).some((each) => each !== Part.missing && each !== Part.stackless);
  const isLeaf = id.length === 1 && ns[0] > 0 && samples !== 0;
  if (isKnown || isLeaf) return "";
  if (id.includes(Part.missing)) return "This call's events are missing, so what ran is unknown.";
  if (samples === 0) return "No sample fell in this call, so what ran inside it is unknown.";
  return id.length > 1 ? "No time of this call has a stack." : "This call was too short to time.";
}

/**
 * A call that has no graph gets a root with no size.
 * @param {(typeof import("./watches.js").slowCalls)[number]} slow
 * @param {import("./measure.js").Measure} now
 * @returns {Frame}
 */
export function callRootFrame({ watch, call }, now) {
  const tree = { now, before: null, upward: false, weight: /** @type {const} */ ("total") };
  if (!call.tree || whyNoGraph(call)) return new Frame(tree, null, NONE);
  const rows = splitIntoColumns(call.tree.rows);
  /** @type {number[][]} */
  const below = Array.from(rows.parent, () => []);
  rows.parent.forEach((parent, row) => below[parent]?.push(row));
  const opened = { call, facts: call.tree, rows, below };
  const root = new CallFrame(tree, null, shownId(watch.id), opened);
  root.add(0);
  return root;
}

/** @param {CallFrame} frame Of a function. */
function compareWithTypical(frame) {
  const { facts, rows } = frame.opened;
  const [typical, typicalCalls] = [rows.typical, rows.typicalCalls].map((each) => frame.sum(each));
  const rough = facts.rough && frame.parent ? "~" : "";
  /** @param {string} figure */
  const usually = (figure) => (facts.typicalCount > 0 ? `, typically ${rough}${figure}` : "");
  const lines = [];
  if (facts.typicalCount > 0) {
    const extra = formatDelta(frame.value - typical, "nanoseconds");
    lines.push(`typically ${rough}${formatTime(typical)}, so ${rough}${extra}`);
  }
  const self = frame.rowsBelow.find((row) => rows.id[row] === Part.self);
  if (self !== undefined && frame.paths.length === 1) {
    lines.push(`self ${formatTime(rows.ns[self])}${usually(formatTime(rows.typical[self]))}`);
  }
  if (facts.hasCalls && !data.functions[frame.id].inlined) {
    const mean = typicalCalls < 100 ? fewCalls.format(typicalCalls) : formatCount(typicalCalls);
    lines.push(counted(frame.sum(rows.calls), "call") + usually(mean));
  }
  return lines;
}

/**
 * The figures of its tooltip.
 * @param {CallFrame} frame
 */
export function describeInCall(frame) {
  const { rows } = frame.opened;
  const waits = ["blocked", "preempted"]
    .filter((name) => frame.sum(rows[name]) > 0)
    .map((name) => `${name} ${formatTime(frame.sum(rows[name]))}`);
  return [
    `${frame.figure} (${formatShare(frame.value, rows.ns[0])} of the call)`,
    ...(frame.id < NONE ? [PART_TEXTS[frame.id][1]] : compareWithTypical(frame)),
    waits.join(", "),
    data.functions[frame.id]?.jumpsOut ? `≥ ${data.jumpsOutNote}` : "",
  ].filter(Boolean);
}

/**
 * What the reader of a call's graph must know.
 * @param {SlowCall} call
 */
export function notesOnCall(call) {
  const { tree, samples, ignored, took } = call;
  const cut = took.mark === "≥" ? "≥ It was timed only up to a tail call." : "";
  if (!tree || whyNoGraph(call)) return cut;
  const { id } = splitIntoColumns(tree.rows);
  const notes = [
    cut,
    `Elapsed time${samples === undefined ? "" : `, from ${counted(samples, "sample")}`}.`,
    tree.typicalCount > 0
      ? `A typical call is the mean of ${counted(tree.typicalCount, "other")}.`
      : "There is no typical call to set it against.",
    tree.rough && "~ marks a rough figure.",
    id.includes(Part.missing) && "Where events are missing, any function may have run.",
    id.includes(Part.leftOut) && "The smallest frames are left out; --view slowest has them.",
    tree.thinned && "Calls that the timeline did not keep are in their callers' self time.",
    tree.recursive && "Recursion is folded: the first frame has the nested calls too.",
    ignored && `--ignore leaves ${formatTime(ignored)} out.`,
  ];
  return notes.filter(Boolean).join(" ");
}
