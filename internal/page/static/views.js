// The views, in the order of the navigation. Each has its style sheet in index.html and its operations in
// operations.go.

import { agents } from "./agents/view.js";
import { chat } from "./chat/view.js";
import { memory } from "./memory/view.js";
import { needs } from "./needs/view.js";
import { orders } from "./orders/view.js";
import { setup } from "./setup/view.js";
import { traces } from "./traces/view.js";
import { usage } from "./usage/view.js";

/**
 * @typedef {object} View
 * @property {string} name the first part of its address, as in #traces/ID
 * @property {string} title
 * @property {string} icon an SVG path in a square of 24, drawn as a line
 * @property {import("./lib/preact.js").FunctionComponent<{route: import("./route.js").Route}>} Page
 * @property {() => number} [useCount] a hook that counts what waits there, for the navigation
 */

/** @type {View[]} */
export const views = [
  needs,
  chat,
  orders,
  memory,
  traces,
  agents,
  usage,
  setup,
];
