// Uses flame graphs as a person would: that of trace_writer.compiler_trace, if no other is named.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";

const [MAIN, PARSE, LEX, EMIT] = ["a", "b", "c", "d"].map((address) => `[unknown]+0x${address}`);

const frame = (page, name) => page.locator(`.frame[data-label="${name}"]`).first();
const width = async (page, name) =>
  Number(await frame(page, name).locator("rect").first().getAttribute("width"));

async function assertShare(page, name, share) {
  const actual = (await width(page, name)) / (await width(page, "all"));
  assert.ok(Math.abs(actual - share) < 0.001, `${name} takes ${actual} of the width, not ${share}`);
}

async function checkZoom(page) {
  await assertShare(page, PARSE, 0.6);
  await frame(page, PARSE).click();
  await assertShare(page, PARSE, 1);
  await assertShare(page, LEX, 2 / 3);
  assert.equal(await frame(page, EMIT).isVisible(), false);
  await page.locator("#reset").click();
  await assertShare(page, EMIT, 0.3);

  await frame(page, EMIT).click();
  await frame(page, MAIN).click();
  await assertShare(page, EMIT, 0.3);
  await frame(page, EMIT).click();
  await page.keyboard.press("Escape");
  await assertShare(page, EMIT, 0.3);
}

async function checkSearch(page) {
  const cases = [
    ["0xc", 2, "45.0% matched"],
    ["0x[bc]$", 3, "65.0% matched"],
    ["]+0xd", 1, "30.0% matched"],
    ["(", 0, "0.0% matched"],
  ];
  for (const [query, count, summary] of cases) {
    await page.keyboard.press("/");
    await page.keyboard.type(query);
    assert.equal(await page.locator(".match").count(), count);
    assert.equal(await page.locator("#matched").textContent(), summary);
    await page.keyboard.press("Escape");
    assert.equal(await page.locator(".match").count(), 0);
    await page.locator("#search").blur();
  }
}

/** Shows it as a viewer that runs no scripts does. Firefox's driver cannot turn them off. */
async function removeScript(page) {
  const file = new URL(page.url());
  const text = readFileSync(file, "utf8");
  writeFileSync(file, text.replace(/<script>.*<\/script>/s, ""));
  await page.reload().finally(() => writeFileSync(file, text));
}

export async function using(page) {
  assert.equal(await width(page, "all"), page.viewportSize().width - 24);
  await frame(page, PARSE).hover();
  assert.match(await page.locator("#details").textContent(), /0xb \| 600 us \(60\.0%\)/);
  await checkZoom(page);
  await checkSearch(page);
  await checkWithoutScripts(page);
}

async function checkWithoutScripts(page) {
  await removeScript(page);
  await assertShare(page, PARSE, 0.6);
  assert.equal(await frame(page, PARSE).locator("text").textContent(), PARSE);
  assert.equal(await page.locator("#search").count(), 0);
}

/** Emit waits for the last three quarters of its width. */
async function assertWaiting(page) {
  const [box, part] = await frame(page, EMIT).locator("rect").all();
  const [whole, waited] = [await box.boundingBox(), await part.boundingBox()];
  assert.ok(Math.abs(waited.width - 0.75 * whole.width) < 1.5);
  assert.ok(Math.abs(waited.x + waited.width - whole.x - whole.width) < 1.5);
  const colour = await page.locator("#legend rect").getAttribute("fill");
  assert.equal(await part.getAttribute("fill"), colour);
  assert.notEqual(await box.getAttribute("fill"), colour);
  assert.equal(await frame(page, PARSE).locator("rect").count(), 1);
}

/** Of trace_writer.waiting_trace, by time. */
export async function waiting(page) {
  await assertWaiting(page);
  await frame(page, EMIT).click();
  await assertShare(page, EMIT, 1);
  await assertWaiting(page);
  assert.equal(await frame(page, EMIT).locator("text").textContent(), EMIT);
  assert.match(await page.locator("#details").textContent(), /self 40\.0 ms \(30\.0 ms waiting\)/);
  await removeScript(page);
  await assertWaiting(page);
}

export async function deep(page, { last }) {
  await page.evaluate(() => scrollTo(0, 10_000));
  await page.waitForFunction(() => document.getElementById("header").getCTM().f > 2000);
  const top = await frame(page, last).evaluate((each) => each.getBoundingClientRect().top);
  await page.mouse.click(100, top + 5);
  for (const id of ["search", "reset", "details"]) {
    const isOnTop = await page.$eval(`#${id}`, (element) => {
      const { x, y, height } = element.getBoundingClientRect();
      return document.elementFromPoint(x + 10, y + height / 2) === element;
    });
    assert.ok(isOnTop, id);
  }
  const scrolled = await page.evaluate(() => scrollY);
  await page.keyboard.type("/0xd");
  assert.equal(await page.locator("#matched").textContent(), "20.0% matched");
  assert.equal(await page.evaluate(() => scrollY), scrolled);
}
