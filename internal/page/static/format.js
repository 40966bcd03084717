// Puts figures into words.

/** @typedef {{input: number, output: number, cache_read: number, cache_write: number}} Usage */

/** @param {Usage} [usage] */
export function tokens(usage) {
  return usage ? usage.input + usage.cache_read + usage.cache_write + usage.output : 0;
}

/** @param {number} n */
export function count(n) {
  return n.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
}

/** @param {number} n @param {string} noun */
export function plural(n, noun) {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** Prices have no unit in the config, so money has none here. @param {number} amount */
export function money(amount) {
  return amount.toFixed(amount < 1 ? 4 : 2);
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** facts joins those of its parts that say something. @param {unknown[]} parts */
export function facts(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** chatName puts an address such as "telegram:1001" into words. @param {string} [address] */
export function chatName(address = "") {
  const local = { "web:local": "this page", "terminal:local": "the terminal" }[address];
  return local ?? address.replace(/^(.)(.*?):/, (_, first, rest) => `${first.toUpperCase()}${rest} chat `);
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
