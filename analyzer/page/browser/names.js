// A function's name in a list. The scopes give way first, so that the name proper stays in sight.
import { changeOf } from "./changes.js";
import { functionColour } from "./colours.js";
import { data } from "./data.js";
import { make, span } from "./dom.js";
import { state } from "./state.js";
import { isDark } from "./theme.js";

/** @param {string} colour */
export function swatch(colour) {
  const element = span("swatch");
  element.style.background = colour;
  return element;
}

/**
 * "db::Table::" and "scan".
 * @param {string} name
 */
export function splitScope(name) {
  const start = name.includes("::") ? name.lastIndexOf("::") + 2 : 0;
  return [name.slice(0, start), name.slice(start)];
}

/** @param {number} id */
export function nameElement(id) {
  const { signature, short, instances } = data.functions[id];
  const presence = data.comparison ? changeOf(state.metric, id).presence : "both";
  const [scope, proper] = splitScope(short);
  return make(
    "span",
    { class: "name", title: signature },
    data.comparison ? "" : swatch(functionColour(id, isDark())),
    span("scope", make("bdi", {}, scope)),
    span("proper", proper),
    instances ? make("span", { class: "badge", title: "Instances merged" }, `${instances}`) : "",
    presence === "both" ? "" : span(`badge ${presence}`, presence),
  );
}
