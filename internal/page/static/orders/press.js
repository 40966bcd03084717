// Sends what a button or a form asks of the orders.

import { Action } from "../actions.js";
import { newKey, post } from "../api.js";
import { capitalized } from "../format.js";
import { when } from "../time.js";
import { html, useMemo } from "../ui.js";

/** @typedef {{action: string, id?: string} & Record<string, string | boolean | undefined>} Request */

/** @type {Record<string, string>} */
const done = {
  add: "Added", change: "Changed", remove: "Removed", pause: "Paused", resume: "Resumed", skip: "Skipped",
};

/** @type {Record<string, string>} */
const doneForADate = { pause: "The pause is planned", resume: "Taken back" };

/**
 * press gives the words for a toast. The server carries a request out once for each key, however often it comes.
 * @param {string} key @param {Request} request
 */
export async function press(key, request) {
  /** @type {{order?: import("./view.js").Order, outcome?: string}} */
  const { order, outcome } = (await post("order-on-page", { key, ...request })).data;
  if (outcome) return { text: `${capitalized(outcome)}.`, outcome };
  const verb = (request.at?.toString().trim() && doneForADate[request.action]) || done[request.action];
  return { text: order?.next ? `${verb}. It runs next ${when(order.next)}.` : `${verb}.` };
}

/**
 * usePress gives the `run` of an Action. A button counts once until what it stands beside has changed.
 * @param {unknown} shown @returns {(request: Request) => () => ReturnType<typeof press>}
 */
export function usePress(shown) {
  const key = useMemo(newKey, [JSON.stringify(shown)]);
  return (request) => () => press(key, request);
}

/**
 * Spendable is an Action of a fixed width. With `done` it says that instead, does nothing, and keeps the focus.
 * @param {Parameters<typeof Action>[0] & {done?: string | false, class?: string}} props
 */
export function Spendable({ run, done: words, disabled, class: look = "", children, ...rest }) {
  return html`<${Action} class="spendable ${look}" run=${words ? async () => {} : run} ...${rest}
    aria-disabled=${Boolean(words)} disabled=${!words && disabled}>${words || children}<//>`;
}
