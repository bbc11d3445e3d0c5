// The dividers between panels, which move by dragging and by the arrow keys.
import { byId } from "./dom.js";
import { clamp } from "./measure.js";

const KEY_STEP = 4;

/**
 * @param {string} id Also names the CSS variable that holds the position, in percent.
 * @param {boolean} isUpright
 */
function startSplitter(id, isUpright) {
  const splitter = byId(id);
  const panels = byId("panels");
  const [back, forth] = isUpright ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  /** @param {number} percent */
  const moveTo = (percent) => {
    const position = clamp(percent, 15, 85).toFixed(1);
    splitter.setAttribute("aria-valuenow", position);
    panels.style.setProperty(`--${id}`, `${position}%`);
  };

  splitter.onpointerdown = (event) => splitter.setPointerCapture(event.pointerId);
  splitter.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (!splitter.hasPointerCapture(pointerId)) return;
    const { left, top, width, height } = panels.getBoundingClientRect();
    moveTo(100 * (isUpright ? (clientX - left) / width : (clientY - top) / height));
  };
  splitter.onkeydown = ({ key }) => {
    const step = key === forth ? KEY_STEP : key === back ? -KEY_STEP : 0;
    moveTo(Number(splitter.getAttribute("aria-valuenow")) + step);
  };
  moveTo(Number(splitter.getAttribute("aria-valuenow")));
}

export function startSplitters() {
  startSplitter("split-columns", true);
  startSplitter("split-rows", false);
}
