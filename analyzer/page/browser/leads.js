// The line of the user's own code that leads to most of a library function's self value.
import { originElement } from "./comparison.js";
import { data, labelOfSite, pathOfSite, shortNameOf } from "./data.js";
import { make } from "./dom.js";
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
  const { metric, function: ids, owner, site, value } = data.leads;
  visitScope(data.leads, now.thread, (row) => {
    if (metric[row] !== now.metric) return;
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
  const percent = Math.round((100 * value) / Math.max(now.functions[id].self, value));
  const share = percent === 100 ? "" : `${data.functions[id].instances ? "≥" : ""}${percent}% `;
  const attributes = {
    class: "lead",
    "data-function": String(owner),
    "data-site": String(site),
    title:
      "Your line that leads to most of its self value: " +
      `${pathOfSite(site)}:${data.sites.line[site]}, in ${shortNameOf(owner)}`,
  };
  return make(tag, attributes, `${share}from ${labelOfSite(site)}`);
}
