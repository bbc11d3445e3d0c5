// The keys that work anywhere in the page. Each panel handles its own arrows.
import { NONE } from "./data.js";
import { byId, isBrowserShortcut } from "./dom.js";
import { enterFlame, revealSelection } from "./flame.js";
import { chooseView, searchField, toggleMerging } from "./header.js";
import { VIEWS, state, toggleInlines, update } from "./state.js";
import { toggleTheme } from "./theme.js";
import { closeCall, enterSlowCalls } from "./watch_panel.js";

const helpDialog = /** @type {HTMLDialogElement} */ (byId("help"));

function stepBack() {
  if (document.activeElement === searchField) byId("flame").focus();
  if (state.search) update({ search: "" });
  else if (state.call !== NONE && state.zoom.length === 0) closeCall();
  else update({ zoom: [] });
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  ...Object.fromEntries(VIEWS.map((view, index) => [index + 1, () => chooseView(view)])),
  "/": () => searchField.select(),
  "?": () => helpDialog.showModal(),
  Escape: stepBack,
  g: enterFlame,
  f: () => byId("table").focus(),
  w: enterSlowCalls,
  z: revealSelection,
  d: () => document.body.classList.toggle("without-details"),
  m: toggleMerging,
  i: toggleInlines,
  t: toggleTheme,
};

export function startKeys() {
  byId("show-help").onclick = SHORTCUTS["?"];
  window.addEventListener("keydown", (event) => {
    const isTyping = event.target === searchField || event.target instanceof HTMLSelectElement;
    if (helpDialog.open || isBrowserShortcut(event) || !(event.key in SHORTCUTS)) return;
    if (isTyping && event.key !== "Escape") return;
    event.preventDefault();
    SHORTCUTS[event.key]();
  });
}
