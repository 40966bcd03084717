// The forms that add an order and change one. Times are typed as in a chat, and the same code reads them.

import { html } from "../ui.js";
import { Form, Opener } from "./form.js";
import { press } from "./press.js";

/** @typedef {import("./form.js").Field} Field @typedef {import("./form.js").Values} Values */
/** @typedef {import("./view.js").Standing} Standing */

const kinds = [["message", "A reminder, sent as it is"], ["prompt", "A task for the model"]];
const ends = [["", "When its time is over"], ["once", "After its first report"]];

/** @type {Field[]} */
const common = [
  { name: "kind", label: "Kind", choices: kinds },
  { name: "text", label: "Text", long: true, required: true },
  { name: "at", label: "At", hint: "Like 15:00, tomorrow 9:00 or 20m" },
  { name: "repeat", label: "Repeat", hint: "Like weekdays at 8 or every 2h" },
  { name: "until", label: "Until", hint: "Its last day, like 5 January", rare: true },
  { name: "timezone", label: "Time zone", hint: "Like Asia/Tokyo", rare: true },
  { name: "on", label: "On", hint: "A webhook that starts it", rare: true },
];

/** @type {Field[]} */
const ofReminder = [{ name: "to", label: "To", hint: "Another person who gets it", rare: true }];

/** @type {Field[]} */
const ofTask = [
  { name: "watch", label: "Watch", hint: "A URL, a command, or mail from somebody", rare: true },
  { name: "select", label: "Select", hint: "The part of a page to watch", rare: true },
  { name: "model", label: "Model", hint: "Its name in the config", rare: true },
  { name: "once", label: "Ends", choices: ends, rare: true },
];

/** @param {Values} values */
function fields({ kind }) {
  return [...common, ...(kind === "prompt" ? ofTask : ofReminder)];
}

/**
 * requestOf leaves out the fields that are not on show, and those that are as they were, which could otherwise
 * overwrite a newer edit.
 * @param {Values} values @param {Values} [was]
 */
function requestOf(values, was = {}) {
  const changed = fields(values).filter(({ name }) => values[name] !== was[name]);
  const { kind, text, once, ...options } = Object.fromEntries(changed.map(({ name }) => [name, values[name]]));
  const words = (kind || text) && { [values.kind ?? "message"]: values.text };
  return { ...options, once: Boolean(once), ...words };
}

export function AddButton() {
  return html`<${Opener} name="orders/add">Add an order<//>`;
}

export function AddForm() {
  /** @param {string} key @param {Values} values */
  const send = (key, values) => press(key, { action: "add", ...requestOf(values) });
  return html`
    <${Form} name="orders/add" title="A new order" verb="Add" done="Added" fields=${fields} send=${send} />`;
}

/** @param {{order: Standing}} props */
export function ChangeButton({ order }) {
  const kind = order.kind === "reminder" ? "message" : "prompt";
  const values = { ...order.options, kind, text: order.text };
  const start = { ...values, was: JSON.stringify(values) };
  return html`<${Opener} name="orders/${order.origin}/change" start=${start}>Change<//>`;
}

/** @param {{order: Standing}} props */
export function ChangeForm({ order }) {
  /** @param {string} key @param {Values} values */
  const send = (key, values) => {
    const was = JSON.parse(values.was ?? "{}");
    // A new start needs its interval, and a new zone its time.
    if (order.interval && values.at) was.repeat = undefined;
    if (values.timezone) was.at = undefined;
    return press(key, { action: "change", id: order.id, ...requestOf(values, was) });
  };
  return html`<${Form} name="orders/${order.origin}/change" title="Change this order" verb="Save" done="Saved"
    note="An empty field changes nothing, and “off” takes an option away." fields=${fields} send=${send} />`;
}
