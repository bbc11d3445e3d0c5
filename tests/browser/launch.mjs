// Chromium for the tests and the benchmark: the one that CHROMIUM names, or else the one on PATH.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

function findChromium() {
  const candidates = process.env.PATH.split(delimiter).map((each) => join(each, "chromium"));
  const found = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!found) throw new Error("install chromium, or set CHROMIUM to a browser's path");
  return found;
}

export async function withBrowser(use, graphics = ["--disable-gpu"]) {
  const args = [...graphics, "--disable-quic", "--disable-background-networking"];
  const browser = await chromium.launch({ executablePath: findChromium(), args });
  try {
    await use(browser);
  } finally {
    await browser.close();
  }
}

export const urlOf = (file) => pathToFileURL(file).href;

/** A new page. Its `surprises` gather errors, and requests for anything but `file`. */
export async function watchedPage(browser, file, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.surprises = [];
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => page.surprises.push(error.stack));
  page.on("console", (note) => note.type() === "error" && page.surprises.push(note.text()));
  page.on("request", (sent) => sent.url() === urlOf(file) || page.surprises.push(sent.url()));
  return page;
}
