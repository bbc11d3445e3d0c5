// The scenarios of reports/test_navigation.py.
import assert from "node:assert/strict";

import { assertFrame, chooseMetric, framePlace, named, press } from "./page_reading.mjs";
import { tableColumn, tableRow, textOf } from "./page_reading.mjs";

const [MAIN, PARSE, LEX, EMIT, OTHER] = ["a", "b", "c", "d", "e"].map(named);

const assertSelected = async (page, name) =>
  assert.equal(await textOf(page, "#selected-name"), name);

async function goBack(page) {
  await page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("popstate", () => resolve(), { once: true });
        history.back();
      }),
  );
}

/** Under emit, lex has 200 us from each of three call sites. Under parse it has 400 from one. */
async function zoomingToTheHeaviestStack(page) {
  await page.locator("#reveal").click();
  await assertFrame(page, 0.99, 2, EMIT);
  await assertFrame(page, 0.99, 3, LEX, "600 µs");
}

async function changingTheMetric(page) {
  const titles = () => page.locator("#metric option").allTextContents();
  for (const title of ["Calls: 10", "Allocations: 6", "Bytes allocated: 4.00 KiB"]) {
    assert.ok((await titles()).includes(title), title);
  }
  await chooseMetric(page, "alloc_bytes");
  await assertSelected(page, PARSE);
  await chooseMetric(page, "alloc_count");
  await assertSelected(page, EMIT);

  await tableRow(page, MAIN).click();
  await chooseMetric(page, "calls");
  await assertSelected(page, MAIN);
  await tableRow(page, LEX).click();
  await press(page, "3");
  await chooseMetric(page, "alloc_bytes");
  await assertSelected(page, PARSE);
  await assertFrame(page, 0.5, 0, PARSE, "3.00 KiB");
  await tableRow(page, LEX).click();
  assert.match(await textOf(page, "#flame-empty"), /0xc has no share of "Bytes allocated"/);

  await chooseMetric(page, "calls");
  await page.locator("#thread").selectOption("1");
  await assertSelected(page, OTHER);
  await assertFrame(page, 0.5, 0, OTHER, "1 (100.0%)");
  assert.ok((await titles()).includes("Calls: 1"));
  await page.locator("#search").fill("0x");
  assert.equal(await textOf(page, "#matched"), "1 function, 100.0%");
}

async function goingBack(page) {
  const search = () => page.locator("#search").inputValue();
  await page.keyboard.type("/0xd");
  await press(page, "Escape");
  await page.keyboard.type("/0xb");
  await press(page, "Enter");
  await page.keyboard.type("/0x");
  await press(page, "Enter", "ArrowDown", "ArrowDown");
  const steps = [
    ["0x", LEX],
    ["0x", PARSE],
    ["0xb", PARSE],
    ["0xb", LEX],
    ["", LEX],
    ["0xd", LEX],
    ["", LEX],
  ];
  for (const step of steps) {
    await goBack(page);
    assert.deepEqual([await search(), await textOf(page, "#selected-name")], step);
  }
  assert.equal((await tableColumn(page, "name")).length, 5);
}

async function theCursorFollowsTheSelection(page) {
  await press(page, "g", "ArrowUp");
  await assertSelected(page, EMIT);
  await tableRow(page, PARSE).click();
  await press(page, "g");
  assert.equal(await page.$eval("#cursor", ({ hidden, offsetTop }) => !hidden && offsetTop), 40);
  await press(page, "ArrowDown");
  await assertSelected(page, LEX);
  await press(page, "ArrowUp");
  await assertSelected(page, PARSE);
  await goBack(page);
  await page.locator("#canvas").click(await framePlace(page, 0.5, 1));
  await press(page, "2", "ArrowUp");
  await assertSelected(page, EMIT);
}

export async function profile(page) {
  const url = page.url();
  const checks = [zoomingToTheHeaviestStack, changingTheMetric, theCursorFollowsTheSelection];
  for (const check of [goingBack, ...checks]) {
    await check(page);
    await page.goto(url);
  }
}

export async function deep(page, { last, caller }) {
  await assertSelected(page, last);
  await press(page, "g", "ArrowUp");
  await assertSelected(page, caller);
  const [panel, cursor] = await Promise.all(
    ["#flame", "#cursor"].map((id) => page.locator(id).boundingBox()),
  );
  assert.ok(cursor.y > panel.y && cursor.y < panel.y + panel.height);
}

/** In the page, and then in flame.svg beside it. */
export async function searches(page, { searches, partly, comparison }) {
  const summaries = () =>
    page.evaluate((texts) => {
      const field = document.getElementById("search");
      return texts.map((text) => {
        field.value = text;
        field.dispatchEvent(new Event("input"));
        return [text, document.getElementById("matched").textContent];
      });
    }, Object.keys(searches));

  for (const [text, summary] of await summaries()) {
    assert.equal(summary.split(", ").at(-1), searches[text], `"${text}" in the page`);
  }
  const picture = new URL("flame.svg", page.url()).href;
  page.allowed.push(picture);
  await page.goto(picture);
  const remark = partly ? ", some in frames left out" : "";
  for (const [text, summary] of await summaries()) {
    assert.equal(summary, `${searches[text]} matched${remark}`, `"${text}" in the SVG`);
  }
  const isRecoloured = await page.$$eval(".match rect", (boxes) =>
    boxes.some((box) => getComputedStyle(box).fill === "rgb(213, 139, 255)"),
  );
  assert.equal(isRecoloured, !comparison);
}
