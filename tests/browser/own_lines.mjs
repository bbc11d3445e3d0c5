// Scenarios of reports/test_page_figures.py: the way to the user's own line, and inlined frames.
import assert from "node:assert/strict";

import { cellsOf, chooseMetric, tableColumn, tableRow, textOf } from "./page_reading.mjs";

const askedLine = (page) => textOf(page, "#source .asked .code");
const isOn = async (page) => (await page.locator("#inlines[aria-pressed=true]").count()) > 0;

/** The switch loads the page again, which may then have to decompress its data. */
async function reloadingBy(page, action) {
  await Promise.all([page.waitForEvent("load"), action()]);
  await page.waitForSelector("body.ready");
}

/** One click, on the row of the library's function. */
export async function plantedCopy(page, { copyLine }) {
  const lead = page.locator("#table-body > *", { hasText: "_M_copy" }).locator(".lead");
  assert.equal(await lead.textContent(), `from planted.cc:${copyLine}`);
  await lead.click();
  assert.equal(await textOf(page, "#selected-name"), "Shop::price_of");
  assert.match(await askedLine(page), /the planted copy/);
  assert.ok(await page.locator("#source .asked").isVisible());
  assert.equal(await textOf(page, "#own-line"), "");
}

/** Two clicks: on the metric, and in the details of the function that then leads. */
export async function plantedAllocation(page, { allocationLine, wrappingCall }) {
  await chooseMetric(page, "alloc_bytes");
  assert.match(await textOf(page, "#selected-name"), /_M_realloc_insert/);
  await page.locator("#own-line .lead").click();
  assert.equal(await textOf(page, "#selected-name"), "Shop::bill");
  assert.match(await askedLine(page), /the planted allocation/);

  const link = page.locator("#callees .link", { hasText: "_M_realloc_insert" });
  assert.equal(await link.locator(".site").textContent(), `planted.cc:${allocationLine}`);
  await link.locator(".unfold").click();
  const chain = await cellsOf(page, "#callees .chain li");
  assert.deepEqual(chain.slice(0, 2), [
    ["Shop::bill", `planted.cc:${wrappingCall}`],
    ["Shop::wrapping", `planted.cc:${allocationLine}`],
  ]);
  assert.match(chain.at(-1).join(" "), /^std::vector::emplace_back vector\.tcc:\d+$/);
  assert.equal(await textOf(page, "#selected-name"), "Shop::bill");
  await page.keyboard.press("ArrowLeft");
  assert.equal(await page.locator(".chain").count(), 0);
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowDown");
  assert.match(await textOf(page, ".call-site:focus"), /MiB22,000×planted\.cc/);
}

/** The selection outlives the switch, unless it is an inlined function. */
export async function switching(page, { startsOn }) {
  const hasWrapping = async () => (await tableColumn(page, "name")).includes("Shop::wrapping");
  await page.setViewportSize({ width: 1440, height: 1800 });
  await tableRow(page, "price_of").click();
  for (const on of [startsOn, !startsOn, startsOn]) {
    assert.deepEqual([await isOn(page), await hasWrapping()], [on, on]);
    assert.equal(page.url().includes(`inlines=${on}`), on !== startsOn);
    assert.equal(await textOf(page, "#selected-name"), "Shop::price_of");
    await reloadingBy(page, () => page.keyboard.press("i"));
  }
  if (startsOn) await reloadingBy(page, () => page.locator("#inlines").click());

  await tableRow(page, "wrapping").click();
  assert.match(await textOf(page, "#notes"), /≥ .*an inlined function has no hooks/);
  await reloadingBy(page, () => page.locator("#inlines").click());
  assert.equal(await hasWrapping(), false);
  assert.match(await textOf(page, "#selected-name"), /_M_/);
}

/** A filter that names an inlined function leaves nothing without inlined frames. */
export async function withoutSwitch(page) {
  assert.ok(await page.locator("#inlines").isHidden());
  assert.ok((await tableColumn(page, "name")).includes("Shop::wrapping"));
  assert.doesNotMatch(await textOf(page, "#table-body"), /price_of/);
}
