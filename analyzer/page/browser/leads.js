// The line of the user's own code that leads to most of a library function's self value, or
// if it has none, of its total.
import { originElement } from "./comparison.js";
import { data, labelOfSite, pathOfSite, shortNameOf } from "./data.js";
import { make, span } from "./dom.js";
import { visitScope } from "./measure.js";
import { remembered } from "./scene.js";

/** @typedef {import("./measure.js").Measure} Measure */
/** @typedef {{ owner: number, site: number, value: number }} Lead The owner has the line. */

/** By function. A merged one's instances add up where they agree, so its share is a lower bound. */
const leadsOf = remembered((/** @type {Measure} */ now) => {
  /** @type {Map<number, Lead>} */
  const leads = new Map();
  /** @type {Map<string, number>} */
  const sums = new Map();
  const { metric, function: ids, owner, site, value, ofTotal } = data.leads;
  visitScope(data.leads, now.thread, (row) => {
    if (metric[row] !== now.metric || (ofTotal[row] && now.functions[ids[row]].self > 0)) return;
    const key = `${ids[row]} ${owner[row]} ${site[row]}`;
    const sum = (sums.get(key) ?? 0) + value[row];
    sums.set(key, sum);
    if (sum > (leads.get(ids[row])?.value ?? 0)) {
      leads.set(ids[row], { owner: owner[row], site: site[row], value: sum });
    }
  });
  return leads;
});

/**
 * "87% from shop.cc:52", as in the text report; null if the function has no lead. Its attributes
 * name the function and the site that a click on it goes to.
 * @param {"a" | "button"} tag
 * @param {Measure} now
 * @param {number} id
 */
export function leadElement(tag, now, id) {
  if (data.comparison) return originElement(tag, now, id);
  const lead = leadsOf(now).get(id);
  if (!lead) return null;
  const { owner, site, value } = lead;
  const { self, total } = now.functions[id];
  const percent = Math.round((100 * value) / Math.max(self || total, value));
  const share = percent === 100 ? "" : `${data.functions[id].instances ? "≥" : ""}${percent}% `;
  const attributes = {
    class: "lead",
    "data-function": String(owner),
    "data-site": String(site),
    title:
      `Your line that leads to most of its ${self ? "self value" : "total"}: ` +
      `${pathOfSite(site)}:${data.sites.line[site]}, in ${shortNameOf(owner)}`,
  };
  const [file, line] = labelOfSite(site).split(/(?=:\d+$)/);
  return make(tag, attributes, span("", share), span("word", "from "), span("file", file), line);
}
