// How long an HTML report takes to open and to answer, in Chromium, up to the frame that shows it.
// Usage: node scripts/benchmarks/page.mjs report.html
import { statSync } from "node:fs";

import { urlOf, watchedPage, withChromium } from "../../tests/browser/launch.mjs";

const RUNS = 5;

/** Runs in the page. A task queued in an animation frame runs once that frame is painted. */
function defineClock() {
  window.painted = () =>
    new Promise((resolve) =>
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))),
    );
  window.addEventListener("DOMContentLoaded", () => (window.opened = window.painted()));
  const start = ({ timeStamp }) => {
    window.answered = window.painted().then((end) => end - timeStamp);
  };
  for (const type of ["dblclick", "keydown"]) window.addEventListener(type, start, true);
}

async function measureOnce(browser, file, record) {
  const page = await watchedPage(browser, file);
  const time = async (name, act) => {
    await act();
    record(name, await page.evaluate(() => window.answered));
  };
  const press = (name, key) => time(name, () => page.keyboard.press(key));
  const zoom = (y) => page.locator("#canvas").dblclick({ position: { x: 2, y } });

  await page.addInitScript(defineClock);
  await page.goto(urlOf(file));
  record("open", await page.evaluate(() => window.opened));
  for (const y of [50, 70, 70]) await time("zoom in", () => zoom(y));
  if (!page.url().includes("zoom=")) throw new Error("the flame graph is too shallow to zoom");
  await press("zoom out", "Escape");
  await press("invert", "2");
  await time("zoom in, inverted", () => zoom(30));
  await page.keyboard.press("f");
  await press("select", "ArrowDown");
  await page.keyboard.press("/");
  await press("search", "a");
  if (page.surprises.length > 0) throw new Error(page.surprises.join("\n"));
  await page.close();
}

const [file] = process.argv.slice(2);
if (!file) {
  console.error("Usage: node page.mjs REPORT.html");
  process.exit(2);
}

const timings = new Map();
const record = (name, time) => timings.set(name, [...(timings.get(name) ?? []), time]);
await withChromium(async (browser) => {
  for (let run = 0; run < RUNS; run++) await measureOnce(browser, file, record);
});

console.log(`${file}: ${(statSync(file).size / 1e6).toFixed(1)} MB, ${RUNS} runs`);
console.log(`${"".padEnd(18)}${"median".padStart(9)}${"worst".padStart(9)}`);
for (const [name, times] of timings) {
  times.sort((left, right) => left - right);
  const figures = [times[times.length >> 1], times.at(-1)];
  console.log(name.padEnd(18) + figures.map((ms) => `${ms.toFixed(0)} ms`.padStart(9)).join(""));
}
