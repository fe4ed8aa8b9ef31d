// Arithmetic, and numbers for people. Times are in nanoseconds throughout.

const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);
const most = (items, measure) => items.reduce((top, item) => Math.max(top, measure(item)), 0);
const best = (items, measure) => items.reduce((top, item) => (measure(item) > measure(top) ? item : top), items[0]);
const ratio = (part, whole) => (whole > 0 ? part / whole : 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The items that share each key, in the order that the keys first come. */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

/** Round values from `low` to `high`, about `wanted` of them. */
function ticks(low, high, wanted) {
  const rough = (high - low) / wanted || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step + 1e-9) - first + 1}, (_, index) => (first + index) * step);
}

const count = (number) => Math.round(number).toLocaleString('en-US');
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
const brief = (number) => (number >= 100 ? count(number) : String(Number(number.toPrecision(number >= 10 ? 3 : 2))));
const percent = (fraction) => (fraction > 0 && fraction < 0.005 ? '<1%' : `${Math.round(100 * fraction)}%`);

function bytes(amount) {
  const power = clamp(Math.floor(Math.log2(amount * 1.024) / 10), 0, 5);
  return `${brief(amount / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]}`;
}

const rate = (amount, ns) => `${bytes(ratio(amount, ns / 1e9))}/s`;

function duration(ns) {
  const seconds = Math.round(ns / 1e9);
  if (seconds >= 3600) return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
  if (seconds >= 120) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return ns >= 0.9995e9 ? `${brief(ns / 1e9)} s` : `${brief(ns / 1e6)} ms`;
}

/** Ranks from `first`, as many as there are up to `width`. */
function rankRange(run, first, width) {
  const last = Math.min(first + width, run.ranks.length) - 1;
  return last > first ? `ranks ${first}–${last}` : `rank ${first}`;
}
