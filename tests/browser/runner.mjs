// Runs scenarios for support/browsers.py, each in every browser. A line of JSON on stdin asks for
// one, and a line on stdout answers with its failures.
//
// Firefox takes seconds to start, so the browsers stay open while requests follow each other. They
// close when idle, to leave the machine to the tests that measure time.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { inspect } from "node:util";

import { BROWSERS, launch, urlOf, watchedPage } from "./launch.mjs";

const IDLE_MILLISECONDS = 15_000;

const running = new Map();

async function closeBrowsers() {
  const browsers = [...running.values()];
  running.clear();
  await Promise.all(browsers.map((browser) => browser.close()));
}

async function runIn(name, { script, scenario, file, expected }) {
  const run = (await import(`./${script}`))[scenario];
  assert.ok(run, `${script} exports no ${scenario}`);
  if (!running.get(name)?.isConnected()) running.set(name, await launch(name));
  const browser = running.get(name);
  try {
    const page = await watchedPage(browser, file);
    await page.goto(urlOf(file));
    assert.deepEqual(page.surprises, []);
    await run(page, structuredClone(expected));
    assert.deepEqual(page.surprises, []);
  } finally {
    for (const context of browser.contexts()) await context.close();
  }
}

let idle;
for await (const line of createInterface({ input: process.stdin })) {
  clearTimeout(idle);
  const failures = [];
  for (const name of BROWSERS) {
    await runIn(name, JSON.parse(line)).catch((error) => {
      failures.push(`In ${name}: ${inspect(error)}`);
    });
  }
  console.log(JSON.stringify(failures));
  idle = setTimeout(closeBrowsers, IDLE_MILLISECONDS);
}
clearTimeout(idle);
await closeBrowsers();
