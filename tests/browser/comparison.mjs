// The page of a comparison, held against the text report.
import assert from "node:assert/strict";

import { cellsOf, chooseMetric, tableColumn, tableRow, textOf } from "./page_reading.mjs";

/** The text report has no mark for a change between single runs, and is plain ASCII. */
const asInText = (figure) =>
  figure.replace("? ", "").replace("~ ", "~").replace("−", "-").replace("–", "-").replace("µ", "u");

/** The rows in sight: Cause, Self, Total and Calls, the function, and the line of its origin. */
async function visibleRows(page) {
  const rows = await page.$$eval("#table-body > *", (elements) =>
    elements.map((row) => [
      ...["own", "self", "total", "calls"].map((key) => {
        const cell = row.querySelector(`.column-${key} > *`);
        return (cell.firstElementChild ?? cell).textContent;
      }),
      row.querySelector(".scope").textContent + row.querySelector(".proper").textContent,
      row.querySelector(".lead")?.textContent ?? "",
    ]),
  );
  return rows.map((row) => [...row.slice(0, 4).map(asInText), ...row.slice(4)]);
}

/** `reports` has the rows and the labelled paragraphs of the text report by each metric. */
export async function agreesWithText(page, { reports, sortedBy }) {
  for (const [metric, { rows, notes, gates }] of Object.entries(reports)) {
    await chooseMetric(page, metric);
    const shown = await visibleRows(page);
    assert.ok(shown.length >= Math.min(rows.length, 8), metric);
    assert.deepEqual(shown, rows.slice(0, shown.length), metric);
    assert.equal(await page.getAttribute("#table", "aria-rowcount"), String(rows.length + 1));
    assert.equal(await textOf(page, "#selected-name"), rows[0][4], metric);
    const listed = await page.locator("#findings-list p").allTextContents();
    assert.deepEqual(listed.sort(), notes.sort(), metric);
    assert.deepEqual(await page.locator("#gates p").allTextContents(), gates);
    assert.equal(await page.locator("#gates").isVisible(), gates.length > 0);
  }
  assert.equal(await page.locator("[aria-sort] button").getAttribute("id"), `sort-${sortedBy}`);
}

async function assertAsked(page, name, line, code) {
  assert.equal(await textOf(page, "#selected-name"), name);
  assert.equal(await page.getAttribute("#source .asked", "data-line"), String(line));
  assert.ok((await textOf(page, "#source .asked")).includes(code));
}

/** scan has a heavy call site that is as it was, and a light one that is new. */
export async function changedLines(page, { added, removed, vanished }) {
  await chooseMetric(page, "calls");
  for (const way of ["#own-line .lead", "#callers .link", "#table-body .lead"]) {
    await tableRow(page, "scan").locator(".proper").click();
    assert.match(await page.locator(way).first().textContent(), new RegExp(`\\.c:${added}\\b`));
    await page.locator(way).first().click();
    await assertAsked(page, "main", added, "added");
  }
  const callees = await cellsOf(page, "#callees .link");
  const [, , , site] = callees.find(([, , name]) => name === "scan");
  assert.equal(site, `call_sites.c:${added} +1`);

  await tableRow(page, "retired").locator(".proper").click();
  assert.match(await textOf(page, "#selected-place"), new RegExp(`call_sites.c:${vanished} `));
  assert.equal(await textOf(page, "#callers .site"), `old call_sites.c:${removed}`);
  assert.match(await textOf(page, "#source"), /only the new side's source/);
  assert.ok((await tableColumn(page, "name")).includes("retiredvanished"));
}
