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
  assert.match(await textOf(page, "#selected-name"), /_M_realloc_/);
  await page.locator("#own-line .lead").click();
  assert.equal(await textOf(page, "#selected-name"), "Shop::bill");
  assert.match(await askedLine(page), /the planted allocation/);

  const link = page.locator("#callees .link", { hasText: "_M_realloc_" });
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

  // Among inlined frames, the allocator has all its self value.
  await reloadingBy(page, () => page.keyboard.press("i"));
  await page.locator("#search").fill("_M_realloc_");
  assert.match((await tableColumn(page, "self"))[0], /^0 /);
  assert.deepEqual(await tableColumn(page, "place"), [`from planted.cc:${allocationLine}`]);
}

const hasWrapping = async (page) => (await tableColumn(page, "name")).includes("Shop::wrapping");

async function assertSwitch(page, on, fragment) {
  assert.deepEqual([await isOn(page), await hasWrapping(page)], [on, on]);
  assert.equal(/inlines=\w+/.exec(page.url())?.[0], fragment);
}

/** The selection outlives the switch, unless it is an inlined function. */
export async function switching(page) {
  await page.setViewportSize({ width: 1440, height: 1800 });
  await tableRow(page, "price_of").click();
  await assertSwitch(page, false, undefined);
  await reloadingBy(page, () => page.keyboard.press("i"));
  await assertSwitch(page, true, "inlines=true");
  assert.equal(await textOf(page, "#selected-name"), "Shop::price_of");

  await tableRow(page, "wrapping").click();
  assert.match(await textOf(page, "#notes"), /≥ .*an inlined function has no hooks/);
  await reloadingBy(page, () => page.locator("#inlines").click());
  await assertSwitch(page, false, undefined);
  assert.match(await textOf(page, "#selected-name"), /_M_/);
}

export async function switchingOff(page) {
  await page.locator("#search").fill("Shop::");
  await assertSwitch(page, true, undefined);
  await reloadingBy(page, () => page.locator("#inlines").click());
  await assertSwitch(page, false, "inlines=false");
}

/** A filter that names an inlined function leaves nothing without inlined frames. */
export async function withoutSwitch(page) {
  assert.ok(await page.locator("#inlines").isHidden());
  assert.ok(await hasWrapping(page));
  assert.doesNotMatch(await textOf(page, "#table-body"), /price_of/);
}
