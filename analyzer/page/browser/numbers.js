// Numbers as people read them, spelled as in the text report.

/** @type {Record<string, [string, number][]>} */
const SCALES = {
  nanoseconds: [["ns", 1], ["µs", 1e3], ["ms", 1e6], ["s", 1e9], ["min", 60e9], ["h", 3600e9]],
  bytes: [["B", 1], ["KiB", 2 ** 10], ["MiB", 2 ** 20], ["GiB", 2 ** 30], ["TiB", 2 ** 40]],
};

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });

/** @param {number} value */
export const formatCount = (value) => grouped.format(value);

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} value Not negative. A half goes to the even neighbour, as with C's rint. */
const roundToEven = (value) => (value % 2 === 0.5 ? value - 0.5 : Math.round(value));

/**
 * @param {number} value Not negative.
 * @param {string} unit
 */
export function formatValue(value, unit) {
  const scale = SCALES[unit];
  if (!scale) return formatCount(value);
  if (value === 0) return "0";
  const whole = Math.round(value);
  const [name, size] = scale.find(([, each]) => whole / each < 999.5) ?? scale[scale.length - 1];
  const scaled = whole / size;
  const decimals = size === 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
  return `${(roundToEven(scaled * 10 ** decimals) / 10 ** decimals).toFixed(decimals)} ${name}`;
}

/** @type {(part: number, whole: number) => string} */
export const formatShare = (part, whole) => `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;

/** @param {number} delta */
const signOf = (delta) => (delta > 0 ? "+" : delta < 0 ? "−" : "");

/** @type {(delta: number, unit: string) => string} */
export const formatDelta = (delta, unit) => signOf(delta) + formatValue(Math.abs(delta), unit);

/** @type {(before: number, now: number) => string} */
export function formatGrowth(before, now) {
  if (before === now) return "same";
  if (before === 0) return "from 0";
  if (now >= 10 * before) return `×${formatCount(Math.round(now / before))}`;
  return signOf(now - before) + formatShare(Math.abs(now - before), before);
}

/** @type {(before: number, now: number, unit: string) => string} */
export const formatChange = (before, now, unit) =>
  before === now
    ? `${formatValue(now, unit)}, unchanged`
    : `${formatValue(before, unit)} → ${formatValue(now, unit)} (${formatGrowth(before, now)})`;
