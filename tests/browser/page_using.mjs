// Uses the page of trace_writer.compiler_trace, to which a second thread adds 250 us of lex.
import assert from "node:assert/strict";

import { assertFrame, cellsOf, colourAt, frameAt, framePlace, named } from "./page_reading.mjs";
import { chooseMetric, doubleClick, isFirefox, press } from "./page_reading.mjs";
import { tableColumn, tableRow, textOf } from "./page_reading.mjs";

const [MAIN, PARSE, LEX, EMIT] = ["a", "b", "c", "d"].map(named);

async function assertSelected(page, name) {
  assert.equal(await textOf(page, "#selected-name"), name);
  assert.equal(await textOf(page, "[aria-selected=true] .column-name"), name);
}

async function selectionIsShared(page) {
  await assertSelected(page, LEX);
  assert.deepEqual(await cellsOf(page, "#callers .link"), [
    ["400 µs", "40×", PARSE, ""],
    ["250 µs", "6×", "thread's root", ""],
    ["50.0 µs", "10×", EMIT, ""],
  ]);
  const highlight = await colourAt(page, 0.1, 3);
  assert.deepEqual(await colourAt(page, 0.9, 1), highlight);

  await page.locator("#canvas").click(await framePlace(page, 0.6, 2));
  await assertSelected(page, EMIT);
  assert.notDeepEqual(await colourAt(page, 0.1, 3), highlight);
  await page.locator("#callers .link").click();
  await assertSelected(page, MAIN);
  assert.deepEqual(await colourAt(page, 0.5, 1), highlight);
  await tableRow(page, PARSE).click();
  assert.deepEqual(await cellsOf(page, "#callees .link"), [["400 µs", "40×", LEX, ""]]);
}

async function zooming(page) {
  await assertFrame(page, 0.47, 2, PARSE, "600 µs (48.0%)");
  await assertFrame(page, 0.49, 2, EMIT);
  await doubleClick(page.locator("#canvas"), await framePlace(page, 0.1, 2));
  await assertFrame(page, 0.99, 2, PARSE);
  await assertFrame(page, 0.66, 3, LEX, "400 µs");
  assert.equal(await frameAt(page, 0.68, 3), null);
  await page.locator("#reset").click();
  await assertFrame(page, 0.49, 2, EMIT);
  await doubleClick(tableRow(page, EMIT));
  await assertFrame(page, 0.01, 2, EMIT);
}

async function views(page) {
  await page.getByRole("button", { name: "Inverted" }).click();
  await assertFrame(page, 0.55, 1, LEX, "700 µs (56.0%)");
  await assertFrame(page, 0.31, 2, PARSE, "400 µs");
  await assertFrame(page, 0.33, 3, MAIN, "50.0 µs");
  await page.getByRole("button", { name: "Callers" }).click();
  await assertFrame(page, 0.99, 0, LEX, "700 µs");
  await assertFrame(page, 0.6, 1, EMIT, "50.0 µs");
  await page.getByRole("button", { name: "Callees" }).click();
  await tableRow(page, MAIN).click();
  await assertFrame(page, 0.59, 1, PARSE, "600 µs");
}

async function sorting(page) {
  assert.deepEqual(await tableColumn(page, "name"), [LEX, EMIT, PARSE, MAIN]);
  await page.locator("#sort-total").click();
  assert.deepEqual(await tableColumn(page, "name"), [MAIN, LEX, PARSE, EMIT]);
  await press(page, "Enter");
  assert.deepEqual(await tableColumn(page, "name"), [EMIT, PARSE, LEX, MAIN]);
  await page.locator("#sort-name").click();
  assert.deepEqual(await tableColumn(page, "name"), [MAIN, PARSE, LEX, EMIT]);
}

async function searching(page) {
  const cases = [
    ["0x[bc]$", [LEX, PARSE], "2 functions, 72.0%"],
    ["]+0XD", [EMIT], "1 function, 24.0%"],
    ["(", [], "0 functions, 0.0%"],
  ];
  for (const [query, names, summary] of cases) {
    await press(page, "/");
    await page.keyboard.type(query);
    assert.deepEqual(await tableColumn(page, "name"), names);
    assert.equal(await textOf(page, "#matched"), summary);
    assert.equal((await colourAt(page, 0.1, 2)).alpha === 255, names.includes(PARSE));
    await press(page, "Escape");
  }
  await press(page, "/", "x", "d", "Enter");
  await assertSelected(page, EMIT);
}

async function pickers(page) {
  await page.locator("#thread").selectOption({ label: "other (pid 100, tid 101): 250 µs" });
  assert.deepEqual(await tableColumn(page, "self"), ["250 µs 100.0%"]);
  await assertFrame(page, 0.01, 1, LEX, "250 µs (100.0%)");
  await page.locator("#thread").selectOption("0");
  await chooseMetric(page, "calls");
  assert.equal((await tableColumn(page, "self"))[0], "50 92.6%");
  await assertFrame(page, 0.5, 2, PARSE, "42 (77.8%)");
}

async function keyboard(page) {
  await press(page, "g", "Home", "ArrowDown", "ArrowDown", "ArrowRight");
  await assertSelected(page, EMIT);
  assert.match(await textOf(page, "#announcement"), /0xd; 300 µs/);
  await press(page, "Enter");
  await assertFrame(page, 0.01, 2, EMIT);
  await press(page, "Backspace");
  await assertFrame(page, 0.99, 1, MAIN);
  await press(page, "Escape", "f", "End", "ArrowUp");
  await assertSelected(page, PARSE);
  await page.locator("#callees .link").focus();
  await press(page, "Enter");
  await assertSelected(page, LEX);
  await press(page, "?");
  assert.ok(await page.getByRole("dialog").isVisible());
  await press(page, "Escape", "2");
  await assertFrame(page, 0.01, 1, LEX);
}

async function theAddressHoldsTheState(page) {
  await chooseMetric(page, "calls");
  await page.locator("#thread").selectOption("0");
  await page.locator("#sort-name").click();
  await doubleClick(page.locator("#canvas"), await framePlace(page, 0.9, 2));
  await press(page, "t", "/", "0", "x");
  await page.reload();
  await assertSelected(page, EMIT);
  await assertFrame(page, 0.01, 2, EMIT, "11 (20.4%)");
  assert.equal(await page.locator("#search").inputValue(), "0x");
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  assert.deepEqual(await tableColumn(page, "name"), [MAIN, PARSE, LEX, EMIT]);
  for (let step = 0; step < 3; step++) await page.goBack();
  await assertFrame(page, 0.01, 2, PARSE);

  const nonsense = "metric=x&thread=9&view=callers&root=-3&zoom=.x.99&selected=1e9&sort=%&site=x";
  await page.goto(`${page.url().split("#")[0]}#${nonsense}`);
  await assertFrame(page, 0.01, 1, MAIN, "1.00 ms");
  assert.ok(await page.locator("#no-selection").isVisible());
}

async function theThemeFollowsTheSystem(page) {
  assert.ok((await colourAt(page, 0.5, 0)).red > 128);
  if (isFirefox(page)) return; // Its driver cannot change the system's preference.
  await page.emulateMedia({ colorScheme: "dark" });
  await page.locator("html[data-theme=dark]").waitFor();
  assert.ok((await colourAt(page, 0.5, 0)).red < 128);
}

const checks = [selectionIsShared, zooming, views, sorting, searching, pickers, keyboard];

export async function using(page) {
  const url = page.url();
  for (const check of [...checks, theAddressHoldsTheState, theThemeFollowsTheSystem]) {
    await page.goto(url);
    await check(page);
  }
}
