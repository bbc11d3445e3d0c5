// The source panel: the scenarios of reports/test_source_listing.py.
import assert from "node:assert/strict";

import { tableRow, textOf } from "./page_reading.mjs";

/** Each line with figures, by the comment that ends it: its file's name, value and calls. */
const linesWithFigures = (page) =>
  page.$$eval("#source .line:has(.amount:not(:empty))", (lines) =>
    Object.fromEntries(
      lines.map((line) => [
        line.querySelector(".code").textContent.split("// ")[1],
        [
          line.parentElement.querySelector(".file").textContent.split("/").pop(),
          line.querySelector(".amount").textContent,
          line.querySelector(".count").textContent,
        ],
      ]),
    ),
  );

/** Whether it is in the panel's view, with nothing over it. */
const isInSight = (page, selector) =>
  page.$eval(selector, (element) => {
    const { left, top, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + 8, top + height / 2));
  });

export async function inlined(page) {
  await page.setViewportSize({ width: 1280, height: 720 });
  await tableRow(page, "host").click();
  assert.deepEqual(await linesWithFigures(page), {
    "host inlines first": ["inlining.cc", "2", ""],
    "host allocates": ["inlining.cc", "1", ""],
    "host inlines again": ["inlining.cc", "4", ""],
    "middle inlines": ["helpers.h", "6", ""],
    "inner allocates": ["helpers.h", "3", ""],
    "inner calls": ["helpers.h", "3", "3×"],
  });
  assert.match(await textOf(page, "#source .hottest"), /inner calls/);
  assert.ok(await isInSight(page, "#source .hottest .number"));

  await tableRow(page, "callee").click();
  await page.locator("#callers .link", { hasText: "helpers.h" }).click();
  const { line } = await page.$eval("#source .asked", (row) => ({ ...row.dataset }));
  assert.equal(await page.locator(`#source [data-line="${line}"]`).count(), 2, "one in each file");
  assert.match(await textOf(page, "#source .asked"), /inner calls/);
  assert.ok(await isInSight(page, "#source .asked .number"));
  assert.ok(await isInSight(page, "#source section:has(.asked) .file"));

  await tableRow(page, /^std::vector::_M_realloc_(insert|append)$/).click();
  await page.locator("#details .lead").click();
  assert.match(await textOf(page, "#source .asked"), /main grows the vector/);
}

export async function long(page) {
  await page.setViewportSize({ width: 1280, height: 720 });
  await tableRow(page, "main").click();
  const numbers = (await page.locator("#source .number").allTextContents()).map(Number);
  assert.deepEqual([numbers[0], numbers.at(-1), numbers.length], [9002, 9310, 309]);
  assert.match(await textOf(page, "#source .hottest"), /i < 50.* \[244 more bytes left out\]$/);

  const parts = [".hottest .amount", ".hottest .count", ".hottest .number", ".file"];
  for (const left of [0, 3000]) {
    await page.$eval("#source", (panel, place) => (panel.scrollLeft = place), left);
    for (const part of parts) assert.ok(await isInSight(page, `#source ${part}`), part);
    assert.equal(await isInSight(page, "#source .hottest .code"), left === 0);
  }

  await tableRow(page, "huge").click();
  assert.equal(
    await textOf(page, "#source .cut"),
    "Lines 7 to 8999 were left out, to keep the page small.",
  );
  assert.match(await textOf(page, "#source .hottest"), /9004 *leaf\(\);/);
  assert.ok(await isInSight(page, "#source .hottest .code"));
}
