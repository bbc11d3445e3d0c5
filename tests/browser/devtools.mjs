// Checks what the trace engine of Chromium's DevTools makes of a Chrome trace.
// Usage: node devtools.mjs FILE EXPECTED_JSON
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { withChromium } from "./launch.mjs";

/** Runs in the browser: each thread's name and tree of [name, nanoseconds, ...children]. */
async function readThreads(events) {
  const { TraceModel } = await import(location.href);
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(events);
  const { Meta, Renderer } = model.parsedTrace().data;
  const describe = ({ entry, children }) => [
    entry.name,
    Math.round((entry.dur ?? 0) * 1000),
    ...children.map(describe),
  ];
  return [...Renderer.processes].flatMap(([pid, process]) =>
    [...process.threads.values()].map((thread) => ({
      name: `${Meta.processNames.get(pid).args.name}/${thread.name}`,
      roots: [...thread.tree.roots].map(describe),
    })),
  );
}

await withChromium(async (browser) => {
  const page = await browser.newPage();
  // A page may import the DevTools' modules only if it is one of theirs.
  await page.goto("devtools://devtools/bundled/models/trace/trace.js");
  const { traceEvents } = JSON.parse(readFileSync(process.argv[2], "utf8"));
  assert.deepEqual(await page.evaluate(readThreads, traceEvents), JSON.parse(process.argv[3]));
});
console.log("passed");
