// Reads the HTML page as a person sees it.
import assert from "node:assert/strict";

const ROW_HEIGHT = 20;

/** The name that trace_writer gives the function at an address. */
export const named = (address) => `[unknown]+0x${address}`;

export const isFirefox = (page) => page.context().browser().browserType().name() === "firefox";

export const textOf = (page, selector) => page.locator(selector).textContent();

/** For each element, the text of each of its children. */
export const cellsOf = (page, selector) =>
  page.$$eval(selector, (rows) =>
    rows.map((row) => [...row.children].map((cell) => cell.textContent)),
  );

export const tableColumn = (page, key) =>
  page.locator(`#table-body .column-${key}`).allTextContents();

export const tableRow = (page, name) =>
  page.locator("#table-body > *", { has: page.getByText(name, { exact: true }) }).first();

/** A place on the canvas: `share` of the way across, in the row of `depth`. */
export async function framePlace(page, share, depth) {
  const { width } = await page.locator("#canvas").boundingBox();
  return { position: { x: share * width, y: (depth + 0.5) * ROW_HEIGHT } };
}

/** The tooltip's lines, or null where there is no frame. */
export async function frameAt(page, share, depth) {
  await page.locator("#canvas").hover(await framePlace(page, share, depth));
  return (await page.locator("#tooltip").isVisible()) ? (await cellsOf(page, "#tooltip"))[0] : null;
}

export async function assertFrame(page, share, depth, name, figure = "") {
  const lines = await frameAt(page, share, depth);
  assert.equal(lines?.[0], name, `at ${share} of row ${depth}`);
  assert.ok(lines[1].startsWith(figure), `${name} has ${lines[1]}, not ${figure}`);
}

/** The colour painted above a frame's label. */
export const colourAt = (page, share, depth) =>
  page.$eval(
    "#canvas",
    (canvas, [across, y]) => {
      const pixel = canvas.getContext("2d").getImageData(across * canvas.width, y, 1, 1);
      const [red, green, blue, alpha] = pixel.data;
      return { red, green, blue, alpha };
    },
    [share, depth * ROW_HEIGHT + 3],
  );

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Firefox's driver cannot send a second click, so its events are dispatched from the page. */
export async function doubleClick(locator, options = {}) {
  if (!isFirefox(locator.page())) return locator.dblclick(options);
  const { x, y, width, height } = await locator.boundingBox();
  const position = options.position ?? { x: width / 2, y: height / 2 };
  await locator.click(options);
  await locator.page().evaluate(
    ([clientX, clientY]) => {
      for (const type of ["click", "dblclick"]) {
        const event = new MouseEvent(type, { clientX, clientY, detail: 2, bubbles: true });
        document.elementFromPoint(clientX, clientY).dispatchEvent(event);
      }
    },
    [x + position.x, y + position.y],
  );
}

/** By its name for --metric. */
export const chooseMetric = (page, name) => page.locator("#metric").selectOption(name);
