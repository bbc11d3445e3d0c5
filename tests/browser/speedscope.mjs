// Checks exports of trace_writer.compiler_trace against speedscope's schema, and in its viewer.
// Usage: node speedscope.mjs BY_TIME BY_CALLS
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import Ajv from "ajv";

import { withChromium } from "./launch.mjs";

const viewer = new URL("../../node_modules/speedscope/dist/release/", import.meta.url);
const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));
const fitsSchema = new Ajv().compile(readJson(new URL("file-format-schema.json", viewer)));

/** `expected` is the row of lex in the viewer's table: its total, its self value and its name. */
async function check(browser, file, expected) {
  assert.ok(fitsSchema(readJson(file)), JSON.stringify(fitsSchema.errors));
  const page = await browser.newPage({ viewport: { width: 640, height: 300 } });
  await page.goto(new URL("index.html", viewer).href);
  await page.locator("input[type=file]").setInputFiles(file);
  await page.getByText("Sandwich").click();
  assert.match(await page.locator("tr", { hasText: "+0xc" }).textContent(), expected);
  await page.close();
}

// The viewer draws with WebGL, which needs a software renderer where there is no GPU.
await withChromium(
  async (browser) => {
    await check(browser, process.argv[2], /^450\.00µs \(45%\)450\.00µs \(45%\)/);
    await check(browser, process.argv[3], /^50 \(93%\)50 \(93%\)/);
  },
  ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
);
console.log("passed");
