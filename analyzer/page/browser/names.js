// A function's name in a list. The scopes give way first, so that the name proper stays in sight.
import { chooseForm, splitScope } from "../../export/shortening.js";
import { changeOf } from "./changes.js";
import { functionColour } from "./colours.js";
import { data, labelFormsOf } from "./data.js";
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
 * @param {number} id
 * @param {number} longest About how many characters the list has room for.
 */
export function nameElement(id, longest = 30) {
  const { signature, instances } = data.functions[id];
  const presence = data.comparison ? changeOf(state.metric, id).presence : "both";
  const label = chooseForm(labelFormsOf(id), (form) => form.length <= longest);
  const [scope, proper] = splitScope(label);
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
