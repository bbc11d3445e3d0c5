// The browsers for the tests and the benchmark: Debian's, or those that CHROMIUM and FIREFOX name.
// Neither can look up a host's name or use a proxy, so their own services stay off the network.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium, firefox } from "playwright-core";

function findBrowser(command, variable) {
  const candidates = process.env.PATH.split(delimiter).map((each) => join(each, command));
  const found = process.env[variable] ?? candidates.find(existsSync);
  if (!found) throw new Error(`install ${command}, or set ${variable} to a browser's path`);
  return found;
}

const LAUNCHERS = {
  chromium: (graphics = ["--disable-gpu"]) =>
    chromium.launch({
      executablePath: findBrowser("chromium", "CHROMIUM"),
      args: [...graphics, "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"],
    }),
  // This channel drives a stock Firefox, over WebDriver BiDi.
  firefox: () =>
    firefox.launch({
      channel: "moz-firefox",
      executablePath: findBrowser("firefox-esr", "FIREFOX"),
      firefoxUserPrefs: {
        "network.dns.disabled": true,
        "network.proxy.type": 0,
      },
    }),
};

export const BROWSERS = Object.keys(LAUNCHERS);

/** `name` is one of BROWSERS. `graphics` replaces Chromium's flags for its GPU. */
export const launch = (name, graphics) => LAUNCHERS[name](graphics);

export async function withChromium(use, graphics) {
  const browser = await launch("chromium", graphics);
  try {
    await use(browser);
  } finally {
    await browser.close();
  }
}

export const urlOf = (file) => pathToFileURL(file).href;

/** A new page. Its `surprises` gather errors, and requests for any URL that is not `allowed`. */
export async function watchedPage(browser, file, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.surprises = [];
  page.allowed = [urlOf(file)];
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => page.surprises.push(error.stack));
  page.on("console", (note) => note.type() === "error" && page.surprises.push(note.text()));
  page.on("request", (sent) => {
    if (!page.allowed.includes(sent.url())) page.surprises.push(sent.url());
  });
  return page;
}
