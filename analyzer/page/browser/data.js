// The profile, as the analyzer wrote it into the page. Things refer to one another by index.
// A comparison has two threads, its old side and its new side, whose figures are means over runs.
import { byId } from "./dom.js";

/** In place of an index. */
export const NONE = -1;
export const OLD_SIDE = 0;
export const NEW_SIDE = 1;

/** In order of strength, as in `enum verdict`. */
export const Verdict = { same: 0, noise: 1, unknown: 2, significant: 3 };

/** @typedef {{ before: number, now: number, verdict: number }} Change */

/**
 * @typedef {Change & { known: boolean, partial: boolean }} CallsChange Whether either side counted
 *     any, and whether they are a lower bound on either.
 */

/**
 * @typedef {object} Comparison By one metric.
 * @property {number} verdict On the whole program.
 * @property {string[]} facts
 * @property {string[][]} notes Pairs of a label and a text.
 * @property {string | null} noLinesNote How to find the line of a change in a function's own code.
 */

/**
 * @typedef {object} ProfiledFunction
 * @property {string} short Its label, with only the template arguments that tell it apart.
 * @property {string} [template] Its label with none, if it is an instance of a template.
 * @property {string} [unmerged] What `short` was, before other instances were merged into it.
 * @property {string} signature
 * @property {string | null} module
 * @property {number} site Where it is defined, or NONE.
 * @property {boolean} [marker] No code, but a place for time.
 * @property {string} [note] What a marker stands for.
 * @property {boolean} [lowTotal] It was merged, and its paths may not hold all of its total.
 * @property {boolean} [jumpsOut] To code without hooks, so its times are lower bounds.
 * @property {boolean} [inlined] It stands for a function's inlined copies.
 * @property {boolean} [lacksOwnTime] Its own time is in the function that it was inlined into.
 * @property {boolean} [throttled] Its figures are lower bounds.
 * @property {boolean} [uncounted] Any calls that it has are a lower bound.
 * @property {number} [instances] How many functions were merged into it; 0 if it was into another.
 * @property {CallsChange} [calls] In a comparison.
 */

/**
 * @typedef {object} Metric
 * @property {number} linesId
 * @property {string} name For --metric.
 * @property {string} title For people.
 * @property {string} unit
 * @property {boolean} isLow Its sum is a lower bound.
 */

/**
 * @typedef {object} SourceFile
 * @property {string} path As the compiler recorded it.
 * @property {string} [foundAt] Where its text came from, if that is elsewhere.
 * @property {boolean} [isOld] It is of the old side of a comparison, so its lines may have moved.
 * @property {{ first: number, lines: string[] }[]} blocks The parts of it that the page holds.
 * @property {string | null} remark Why its text is missing, or may not fit the figures.
 */

/**
 * @template {string} Column
 * @typedef {Record<Column, Float64Array>} Columns
 */

/**
 * @typedef {object} PageData
 * @property {string} title
 * @property {string[]} facts
 * @property {string[]} warnings
 * @property {boolean} complete
 * @property {string} jumpsOutNote
 * @property {string} inlinedNote
 * @property {string} partialCallsNote
 * @property {string} pairsNote
 * @property {string | null} lightCommand What to type for truer times.
 * @property {boolean} hooks Whether any process counted calls.
 * @property {boolean} light Whether calls are known only for pairs, and not for stacks.
 * @property {number} pairs The marker above the paths that count pairs, or NONE.
 * @property {boolean} comparison
 * @property {boolean} inlines Whether inlined functions are frames.
 * @property {boolean} startsWithInlines The same, when the address does not say.
 * @property {boolean} canSwitch Whether the page holds the profile both ways.
 * @property {boolean} timed Whether calls have durations.
 * @property {boolean} extremes Whether the shortest and the longest are known.
 * @property {Comparison[]} comparisons By metric. Only a comparison has this and the next five.
 * @property {{ outcome: string, text: string }[]} gates
 * @property {string} [sort] The key of the column that --sort chose.
 * @property {Columns<string>} changes By metric, then by function: see changes.js.
 * @property {Columns<"self" | "total">} verdicts By metric, then by path.
 * @property {Columns<"metric" | "caller" | "callee" | "site">} changedSites
 * @property {Metric[]} metrics
 * @property {number} metric The one to show first.
 * @property {{ label: string }[]} threads
 * @property {string[][]} compactLabels Each is a long label, then ever shorter forms of it.
 * @property {ProfiledFunction[]} functions The heaviest first, or the likeliest cause of a change.
 * @property {SourceFile[]} files
 * @property {Columns<"file" | "line" | "first" | "last">} sites The last two bound the lines to
 *     show for it, which for a definition are its whole function. `blocks` may lack some.
 * @property {Columns<"parent" | "function" | "calls">} paths Each comes after its parent. Only a
 *     comparison has the last column, which is a verdict.
 * @property {Columns<string>} tallies Thread, path, and a column named after each metric.
 * @property {Columns<string>} figures For each thread, and with NONE for all: function, calls, min,
 *     mean, max, lowDurations; lowTotals and doubtful, with a bit for each metric; and "total_"
 *     before each metric's name. A profile of one thread has only the rows for all.
 * @property {Columns<string>} calls Likewise by thread: caller, callee, site, calls and the totals.
 * @property {Columns<string>} leads Likewise by thread, for a metric and a library's function: the
 *     user's `site`, in `owner`, that leads to the most `value`; `ofTotal` if it has no self value.
 * @property {Columns<string>} outerLines Likewise: metric, function, site, the value of the user's
 *     inlined code that this line leads to, and whether that is low, which is to say a lower bound.
 * @property {Columns<"caller" | "callee" | "site" | "inlining" | "innermost">} [chains] The calls
 *     that inlined code makes: from the line `innermost`, which reports show as `site`.
 * @property {Columns<"outer" | "name" | "site">} [inlinings] Each inlined call, with the one that
 *     holds it, or NONE, and where it is written.
 * @property {string[]} [inlinedNames]
 * @property {Columns<string>} lines Thread, function, site, a metric's `linesId` and its value.
 * @property {import("./watches.js").Watch[]} [watches]
 * @property {number} [watchesLeftOut] How many more functions were watched.
 */

/** @typedef {{ columns: string[], cells: number[] }} Table Its cells are row after row. */

/**
 * A column whose name starts with "+" holds each value's difference from the one above.
 * @param {Table} table
 */
export function splitIntoColumns({ columns, cells }) {
  return Object.fromEntries(
    columns.map((name, column) => {
      const values = new Float64Array(cells.length / columns.length);
      const hasSteps = name.startsWith("+");
      for (let row = 0, above = 0; row < values.length; row++) {
        above = values[row] = cells[row * columns.length + column] + (hasSteps ? above : 0);
      }
      return [hasSteps ? name.slice(1) : name, values];
    }),
  );
}

/** @param {string} text JSON, through gzip and then base64. */
function decompress(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/**
 * Whether inlined functions are to be frames.
 * @param {Pick<PageData, "canSwitch" | "startsWithInlines">} page
 * @param {string} fragment
 */
export function asksForInlines({ canSwitch, startsWithInlines }, fragment) {
  const given = new URLSearchParams(fragment).get("inlines");
  return canSwitch && given === String(!startsWithInlines) ? !startsWithInlines : startsWithInlines;
}

/**
 * Under `other`, the page may hold the profile again with the switch for inlined frames the other
 * way: its own tables, and the functions that only it has.
 * @returns {Promise<PageData>}
 */
async function readData() {
  const holder = byId("data");
  const { other, inlines = false, ...first } = JSON.parse(holder.textContent ?? "");
  const parsed = { ...first, inlines, canSwitch: Boolean(other), startsWithInlines: inlines };
  holder.remove();
  if (asksForInlines(parsed, location.hash.slice(1)) !== inlines) {
    const { functions, ...rest } = await decompress(other);
    Object.assign(parsed, rest, { functions: [...first.functions, ...functions] });
  }
  for (const [key, value] of Object.entries(parsed)) {
    if (value?.cells) parsed[key] = splitIntoColumns(value);
  }
  return parsed;
}

export const data = await readData();

/** @param {number} file */
export const pathOfFile = (file) => data.files[file].foundAt ?? data.files[file].path;

/** @param {number} site */
export const pathOfSite = (site) => pathOfFile(data.sites.file[site]);

/**
 * "parse.c:40", or "" if unknown.
 * @param {number} site
 */
export function labelOfSite(site) {
  if (site === NONE) return "";
  const { path, isOld } = data.files[data.sites.file[site]];
  return `${isOld ? "old " : ""}${path.split("/").pop()}:${data.sites.line[site]}`;
}

/** @param {number} id A function, or NONE for the root of everything. */
export const shortNameOf = (id) => (id === NONE ? "all" : data.functions[id].short);

const formsOfLabel = new Map(data.compactLabels.map((forms) => [forms[0], forms]));

/** @param {number} id As for shortNameOf, whose result comes first. */
export const labelFormsOf = (id) => formsOfLabel.get(shortNameOf(id)) ?? [shortNameOf(id)];
