"use strict";
// Numbers as text, in the units that the command line uses too.

/** @param {number} count */
function formatCount(count) {
  return count.toLocaleString("en-US", { maximumFractionDigits: 3 });
}

/** @param {number} value Of any size, such as a counter's. */
function formatValue(value) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-6 || size >= 1e15)) return value.toPrecision(3);
  return size < 1 ? String(Number(value.toPrecision(3))) : formatCount(value);
}

/**
 * "1 sample", "1,200 samples".
 * @param {number} count
 * @param {string} noun
 */
function plural(count, noun, nouns = `${noun}s`) {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`;
}

/**
 * Gives an amount in the largest unit that it fills.
 * @param {number} amount
 * @param {[size: number, name: string][]} units From the smallest up.
 * @param {number} digits
 */
function inUnits(amount, units, digits) {
  const [size, name] = units.findLast(([size]) => Math.abs(amount) >= size) ?? units[0];
  return `${formatCount(Number((amount / size).toPrecision(digits)))}\u00a0${name}`;
}

/** @type {[number, string][]} */
const TIME_UNITS = [
  [1, "ns"],
  [1e3, "µs"],
  [1e6, "ms"],
  [1e9, "s"],
  [60e9, "min"],
  [3600e9, "h"],
];
/** @type {[number, string][]} */
const SIZE_UNITS = [
  [1, "B"],
  [2 ** 10, "KB"],
  [2 ** 20, "MB"],
  [2 ** 30, "GB"],
];

/** @param {number} ns */
function formatTime(ns) {
  return ns === 0 ? "0" : inUnits(ns, TIME_UNITS, 3);
}

/** @param {number} bytes */
function formatSize(bytes) {
  return inUnits(bytes, SIZE_UNITS, 3);
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole, decimals = 1) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  const least = 10 ** -decimals;
  if (percent > 0 && percent < least) return `<${least}%`;
  if (percent < 100 && percent > 100 - least / 2) return `>${100 - least}%`;
  return `${percent.toFixed(decimals)}%`;
}

/**
 * Returns the first item that measures most, or undefined if there are none.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} measure
 * @returns {T | undefined}
 */
function greatest(items, measure) {
  return items.reduce((best, item) => (measure(item) > measure(best) ? item : best), items[0]);
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
