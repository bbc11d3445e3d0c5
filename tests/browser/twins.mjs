// The functions of tests/programs/names/twins.cc, which are easily taken for one another.
import assert from "node:assert/strict";
import { cellsOf, tableColumn } from "./page_reading.mjs";

export async function inThePage(page, { functions }) {
  await page.setViewportSize({ width: 1280, height: 2400 });
  const rows = page.locator("#table-body > *");
  await rows.nth(functions - 1).waitFor();
  const names = await tableColumn(page, "name");
  assert.equal(new Set(names).size, functions);
  assert.ok(names.includes("File::~File (deleting)") && names.includes("add(int)"));
  const parts = await cellsOf(page, "#table-body .name");
  const [, scope, proper] = parts.find((cells) => cells.join("").includes("(warehouse::List"));
  assert.deepEqual([scope, proper.slice(0, 4)], ["", "add("]);

  // Only a template's four instances merge.
  await page.evaluate(() => (location.hash = "merged=true"));
  await page.locator("#table-body .badge").waitFor();
  await rows.nth(functions - 4).waitFor();
  assert.equal(await rows.count(), functions - 3);
  const merged = await tableColumn(page, "name");
  assert.ok(merged.some((name) => name.endsWith("find_matching_entries4")));
}

export async function inThePicture(page) {
  const shown = await page.$$eval(".frame[data-compact] > text", (texts) =>
    texts.map((text) => text.textContent),
  );
  assert.equal(new Set(shown).size, 6);
  for (const word of ["Incoming", "Outgoing", "Column", "long"]) {
    assert.ok(shown.some((text) => text.includes(word)), `no ${word} in ${shown}`);
  }
}
