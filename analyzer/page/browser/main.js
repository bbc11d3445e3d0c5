// Starts the page. Every change goes through the state, and every panel is redrawn from it.
import { renderFindings } from "./comparison.js";
import { data } from "./data.js";
import { renderDetails, startDetails } from "./details.js";
import { renderFlame, startFlame } from "./flame.js";
import { renderHeader, startHeader } from "./header.js";
import { startKeys } from "./keys.js";
import { sceneOf } from "./scene.js";
import { startSplitters } from "./splitters.js";
import { state, watchState } from "./state.js";
import { renderTable, startTable } from "./table.js";
import { renderTheme, startTheme } from "./theme.js";
import { renderWatches, startWatches } from "./watch_panel.js";

function render() {
  const scene = sceneOf(state);
  renderTheme();
  renderHeader(scene);
  if (data.comparison) renderFindings(state.metric);
  renderWatches();
  renderFlame(scene);
  renderTable(scene);
  renderDetails(scene);
}

startTheme();
startSplitters();
startHeader();
startFlame();
startTable();
startDetails();
startWatches();
startKeys();
watchState(render);
render();
document.body.classList.add("ready");
