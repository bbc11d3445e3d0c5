// Watched functions, in the pages of tests/reports/test_page_watches.py.
import assert from "node:assert/strict";

import { assertFrame, cellsOf, doubleClick, frameAt, framePlace } from "./page_reading.mjs";
import { press, tableRow, textOf } from "./page_reading.mjs";

const slowCall = (page, rank) => page.locator(".slow-call").nth(rank);
const watchFigures = (page) => page.locator("#watch-figures dd").allTextContents();
const isShown = (page, selector) => page.locator(selector).isVisible();

async function histogram(page, { percentiles }) {
  assert.equal(await textOf(page, "#selected-name"), "handle");
  assert.deepEqual(await watchFigures(page), ["1,000,005", ...percentiles.handle]);
  assert.match(await textOf(page, "#watch-notes"), /9 dropped calls: 7 for lack of room, 2 with/);

  const bars = page.locator("#histogram-bars > *");
  const { width, height } = await bars.last().boundingBox();
  assert.ok(width >= 3 && height >= 8, "one call in a million is in sight");
  await bars.last().hover();
  assert.equal(await textOf(page, "#histogram-readout"), "83.9 ms to 101 ms: 1 call");
  await bars.first().focus();
  assert.equal(await textOf(page, "#histogram-readout"), "896 ns to 1.02 µs: 900,000 calls");
  await press(page, "ArrowRight");
  assert.equal(await textOf(page, "#histogram-readout"), "1.02 µs to 1.28 µs: 100,000 calls");
}

async function aCallsGraph(page, { values }) {
  assert.deepEqual((await cellsOf(page, ".slow-call"))[0], [
    "100 ms",
    values,
    "at 1.500000 s in worker (tid 9)",
    "running 89.0 ms, blocked 10.0 ms, preempted 1.00 ms",
  ]);
  await slowCall(page, 0).click();
  assert.equal(await textOf(page, "#call-values"), values);
  await assertFrame(page, 0.79, 1, "rehash", "80.0 ms (80.0% of the call)");
  assert.deepEqual((await frameAt(page, 0.81, 1)).slice(0, 4), [
    "parse",
    "20.0 ms (20.0% of the call)",
    "typically ~1.00 µs, so ~+20.0 ms",
    "1 call, typically ~1",
  ]);
  await doubleClick(page.locator("#canvas"), await framePlace(page, 0.9, 1));
  await page.reload();
  await assertFrame(page, 0.01, 1, "parse", "20.0 ms");
  await page.locator("#close-call").click();
  await assertFrame(page, 0.5, 1, "main");
  assert.equal(await textOf(page, "#selected-name"), "handle");
}

async function callsThatAreLessKnown(page) {
  await press(page, "w", "ArrowDown", "Enter");
  assert.match(await textOf(page, "#call-notes"), /from 3 samples/);
  await assertFrame(page, 0.5, 0, "handle", "40.0 ms");
  for (const reason of [/No sample fell/, /events are missing/, /was not kept/]) {
    await press(page, "ArrowDown", "Enter");
    assert.match(await textOf(page, "#flame-empty"), reason);
    assert.ok(await isShown(page, "#flame-empty"));
    assert.equal(await frameAt(page, 0.5, 0), null);
  }
  assert.match(await slowCall(page, 3).textContent(), /still open/);
  await press(page, "g", "ArrowDown", "Enter", "Escape");
  assert.ok(!(await isShown(page, "#call")));
  await assertFrame(page, 0.5, 1, "main");
}

async function theMenu(page, { percentiles }) {
  assert.deepEqual(await cellsOf(page, "#watched"), [
    ["3 functions", "handle: max 100 ms", "jump: max ≥9.00 µs", "dropped"],
  ]);
  await page.locator("#watched").selectOption("1");
  assert.deepEqual(await watchFigures(page), ["100", ...percentiles.jump]);
  await slowCall(page, 0).click();
  await assertFrame(page, 0.5, 0, "jump", "≥9.00 µs");
  await page.locator("#watched").selectOption("2");
  assert.match(await textOf(page, "#watch-notes"), /4 dropped calls/);
  assert.ok(!(await isShown(page, "#histogram")));
  await tableRow(page, "unwatched").click();
  assert.ok(!(await isShown(page, "#watch")));
}

export async function ofAServer(page, expected) {
  for (const check of [histogram, aCallsGraph, callsThatAreLessKnown, theMenu]) {
    await check(page, expected);
  }
}

export async function withLimits(page) {
  const [options] = await cellsOf(page, "#watched");
  assert.equal(options[0], "2,000 functions");
  assert.match(options[101], /^1,900 with less time/);
  assert.match(await textOf(page, "#no-values"), /--keep-arguments/);
  await slowCall(page, 0).click();
  await assertFrame(page, 0.2, 1, "(left out)", "490 ms");
  await page.locator("#canvas").click(await framePlace(page, 0.2, 1));
  await press(page, "Enter");
  await assertFrame(page, 0.9, 1, "(left out)");
  await press(page, "w", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "Enter");
  assert.match(await textOf(page, "#flame-empty"), /no room/);
}

export async function ofARealRun(page, { light }) {
  assert.equal((await watchFigures(page))[0], "5");
  await page.locator(".slow-call", { hasText: "id=3" }).click();
  assert.equal(await textOf(page, "#call-values"), 'id=3, name="</script>" → 63');
  if (light) {
    // What a sampler sees of a sleep depends on the machine.
    const said = (await textOf(page, "#call-notes")) + (await textOf(page, "#flame-empty"));
    assert.match(said, /from [\d,]+ sample|No sample|No time of this call has a stack/);
  } else {
    await press(page, "g", "Home", "ArrowDown");
    assert.match(await textOf(page, "#announcement"), /^flush_log; .* 1 call, typically 0/);
  }
}
