// The scenarios of reports/test_browser.py, which makes each one's page and says what to expect.
import assert from "node:assert/strict";

import { assertFrame, cellsOf, colourAt, frameAt, named } from "./page_reading.mjs";
import { chooseMetric, tableColumn, tableRow, textOf } from "./page_reading.mjs";

const NANOSECONDS = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 };

/** To the three digits that the page shows. */
function assertDuration(text, expected, name) {
  const [, number, unit = "ns"] = /^[~≥]?([\d.]+)(?: (\S*s))?/.exec(text);
  const error = Math.abs(number * NANOSECONDS[unit] - expected);
  assert.ok(error <= 0.0051 * expected, `${name} shows ${text} for ${expected} ns`);
}

/** The table agrees with the JSON, which has the same order. */
export async function figures(page, { functions, timed }) {
  await page.setViewportSize({ width: 1920, height: 2400 });
  await page.reload();
  const rows = await cellsOf(page, "#table-body > *");
  assert.ok(functions.length > 0);
  assert.equal(rows.length, functions.length);
  functions.forEach(({ name, calls, mean_ns, max_ns, ...times }, index) => {
    const [self, total, count, mean, max] = rows[index];
    assertDuration(self, times.self_cpu_ns ?? times.self_ns, name);
    assertDuration(total, times.total_cpu_ns ?? times.total_ns, name);
    assert.equal(count.replace("–", "0").replace("≥", ""), calls.toLocaleString("en-US"));
    assert.equal(rows[index].length, timed ? 7 : 5);
    if (!timed) return;
    assertDuration(mean, mean_ns, name);
    assertDuration(max, max_ns, name);
  });
}

export async function program(page, expected) {
  await figures(page, expected);
  const { hotLine } = expected;
  const hotLines = [hotLine, hotLine + 1].map((line) => `#source .measured[data-line="${line}"]`);
  await page.locator("#table-body > *", { hasText: "spin" }).first().click();
  assert.equal((await page.locator(hotLines.join()).count()) > 0, !expected.timed);

  await tableRow(page, "descend").click();
  assert.match(await textOf(page, "#callees .link:has(.badge)"), /11×descendrecursive/);
  await page.locator("#callers .link", { hasText: `shapes.cc:${expected.callLine}` }).click();
  const [[value, ...rest]] = await cellsOf(page, "#source .asked .gutter");
  assert.match(value, /\d .?s$/);
  assert.deepEqual(rest, ["1×", `${expected.callLine}`]);
  assert.equal(await textOf(page, "#source .asked .code"), "    descend(9); // main calls descend");
  assert.match(await textOf(page, "#source"), /<\/script><!-- stays text/);

  await tableRow(page, "touch").click();
  assert.match(await textOf(page, "#selected-name"), /^Pages<\w+>::touch$/);
  assert.match(await textOf(page, "#signature"), /Pages<\w+>::touch\(unsigned long\)/);
  const instances = page.locator("#table-body > *", { hasText: "::touch" });
  assert.equal(await instances.count(), 2);
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("m")]);
  assert.equal(await textOf(page, "#selected-name"), "Pages::touch");
  assert.equal(await instances.locator(".column-calls").textContent(), "2");
  assert.match(await textOf(page, "#notes"), /2 instances/);
}

export async function marks(page, expected) {
  await figures(page, expected);
  assert.match(await tableRow(page, named("c")).textContent(), /^~3\.00 µs/);
  assert.match(await tableRow(page, named("b")).textContent(), /%≥5\.00 µs/);
  assert.match(await tableRow(page, named("d")).textContent(), /^≥50\.0 µs.*≥50\.0 µs.*≥50/);
  assert.match(await textOf(page, "#facts"), /at least 1,053 calls/);
  await tableRow(page, named("b")).click();
  assert.match(await textOf(page, "#notes"), /lower bound/);
  assert.ok(await page.locator("#warnings-first").isVisible());
  await page.locator("#warnings summary").click();
  assert.deepEqual(await page.locator("#warnings li").allInnerTexts(), expected.warnings);
}

export async function tailCalls(page) {
  assert.match(await tableRow(page, named("b")).textContent(), /≥10\.0 µs≥10\.0 µs/);
  assert.doesNotMatch(await tableRow(page, named("c")).textContent(), /≥/);
}

/** By time, emit is the last 40 of 310 ms across, and waits for the last 30 of them. */
export async function waiting(page, expected) {
  await figures(page, expected);
  assert.equal(await textOf(page, "#metric option:checked"), "CPU time: 80.0 ms");
  assert.doesNotMatch(await textOf(page, "#legend"), /waiting/);
  assert.match(await tableRow(page, named("d")).textContent(), /^≥10\.0 ms.*≥10\.0 ms.*4≥10\.0 ms/);
  assert.doesNotMatch(await tableRow(page, named("b")).textContent(), /≥/);

  await tableRow(page, named("b")).click();
  await chooseMetric(page, "time");
  const legend = page.locator("#legend > *", { hasText: "waiting" }).locator("> *");
  const swatch = await legend.evaluate((each) => getComputedStyle(each).backgroundColor);
  const isWaiting = async (milliseconds, depth) => {
    const { red, green, blue } = await colourAt(page, milliseconds / 310, depth);
    return swatch === `rgb(${red}, ${green}, ${blue})`;
  };
  const places = [await isWaiting(268, 2), await isWaiting(272, 2), await isWaiting(298, 2)];
  assert.deepEqual(places, [false, true, true]);
  assert.deepEqual([await isWaiting(100, 1), await isWaiting(305, 1)], [true, false]);
  assert.ok((await frameAt(page, 280 / 310, 2)).includes("≥ 30.0 ms of it waiting"));

  await tableRow(page, named("d")).click();
  assert.match(await textOf(page, "#notes"), /tail calls.*-fno-optimize-sibling-calls/);
  assert.equal((await cellsOf(page, "#callers .link"))[0][0], "≥40.0 ms");
  await chooseMetric(page, "calls");
  assert.doesNotMatch(await tableRow(page, named("d")).textContent(), /≥/);
}

export async function splitCalls(page, expected) {
  await figures(page, expected);
  const edges = expected.edges.filter(({ caller }) => caller !== null);
  assert.ok(edges.length > 0);
  for (const part of ["cpu", "wait"]) {
    await chooseMetric(page, part);
    for (const edge of edges) {
      const [caller, callee] = [edge.caller, edge.callee].map((id) => expected.functions[id].name);
      await tableRow(page, caller).click();
      const link = page.locator("#callees .link", { hasText: callee }).locator(".amount");
      assertDuration(await link.textContent(), edge[`total_${part}_ns`], `${caller} to ${callee}`);
    }
  }
}

export async function comparison(page) {
  assert.equal(await textOf(page, "#selected-name"), named("c"));
  assert.equal((await tableColumn(page, "own"))[0], "+400 µs");
  assert.equal((await tableColumn(page, "calls"))[0], "+40 +100.0%");
  assert.deepEqual(await cellsOf(page, "#callers .link"), [["+400 µs", "+40×", named("b"), ""]]);
  assert.match(await tableRow(page, named("d")).textContent(), /^−50\.0 µs.*vanished/);
  assert.match(await tableRow(page, named("e")).textContent(), /^\+50\.0 µs.*new/);

  await assertFrame(page, 0.1, 3, named("c"), "400 µs → 800 µs (+100.0%)");
  const reds = new Set();
  for (const share of [0.5, 0.85, 0.88]) {
    const [, change] = await frameAt(page, share, 2);
    const { red, blue } = await colourAt(page, share, 2);
    assert.equal(red > blue, !change.includes("−100.0%"), change);
    reds.add(red > blue);
  }
  assert.equal(reds.size, 2);
}

export async function comparedLines(page, { callLine }) {
  await tableRow(page, "main").click();
  const [[value, calls]] = await cellsOf(page, `#source [data-line="${callLine}"] .gutter`);
  assert.deepEqual([value, calls], ["20", "1×"]);
}

/** lex has nearly all the time, under main and parse. */
export async function light(page) {
  const calls = (name) => tableRow(page, name).locator(".column-calls").textContent();
  assert.deepEqual([await calls("lex"), await calls("fflush")], ["2,200", "≥200"]);
  await assertFrame(page, 0.1, 3, "lex");
  assert.doesNotMatch(await textOf(page, "#tooltip"), /call/);
  await tableRow(page, "lex").click();
  const counts = async () => (await cellsOf(page, "#callers .link")).map((row) => row.slice(1, 3));
  const callers = [
    ["2,000×", "parse"],
    ["200×", "emit"],
  ];
  assert.deepEqual(await counts(), callers);

  await chooseMetric(page, "calls");
  assert.deepEqual(await counts(), callers);
  assert.deepEqual(await tableColumn(page, "total"), []);
  assert.doesNotMatch(await textOf(page, "#table-body"), /pairs/);
  await assertFrame(page, 0.1, 1, "[pairs]");
  await assertFrame(page, 0.1, 3, "lex", "2,000");
  assert.match(await textOf(page, "#tooltip"), /counts pairs, not stacks/);
}

export async function lightComparison(page) {
  assert.equal(await textOf(page, "#selected-name"), "audit");
  assert.deepEqual((await cellsOf(page, "#callers .link"))[0].slice(1, 3), ["+200×", "emit"]);
  assert.doesNotMatch(await textOf(page, "#table-body"), /pairs/);
  await assertFrame(page, 0.1, 1, "main");
  assert.doesNotMatch(await textOf(page, "#tooltip"), /call/);
}

export async function names(page, { name }) {
  assert.equal(await textOf(page, "#signature"), name);
  assert.equal(await page.title(), `${name} ${name} - cprof`);
  assert.ok((await textOf(page, "#warnings-first")).startsWith(name));
  assert.equal(await page.locator("img, b").count(), 0);
}

/** Opens on the metric that was asked for, and can switch to each of the others. */
export async function probes(page, { values }) {
  const own = async () => (await tableRow(page, "script.js:f").locator("> *").allTextContents())[0];
  await assertFrame(page, 0.1, 4, named("c"), "3.91 KiB");
  await assertFrame(page, 0.95, 2, "request", "4.49 KiB");
  for (const [label, [, value]] of Object.entries(values)) {
    await chooseMetric(page, label);
    const unit = label.endsWith("_bytes") ? " B" : label.endsWith("_ns") ? " ns" : "";
    assert.match(await own(), new RegExp(`^${value}${unit} ?[\\d.]+%$`), label);
  }
}
