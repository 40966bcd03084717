// Pauses that begin or end at a date: the form that plans one, and those that are planned.

import { Action } from "../actions.js";
import { html } from "../ui.js";
import { Form } from "./form.js";
import { press, usePress } from "./press.js";

/**
 * The dates are words, as in a chat. A browser's date field would pass for empty while it lacks its year.
 * @type {import("./form.js").Field[]}
 */
const dates = [
  { name: "at", label: "From", hint: "Like the 20th or monday. Empty is now" },
  { name: "until", label: "Until", hint: "When it runs again, like 5 January or 2 weeks", required: true },
];

const scopes = [["all", "Tasks and watches"], ["reminders", "Reminders"], ["all reminders", "Everything"]];
const scope = { name: "ids", label: "What", choices: scopes };

/** Without an id, it is for many orders. @param {{name: string, id?: string}} props */
export function PauseForm({ name, id }) {
  /** @param {string} key @param {import("./form.js").Values} values */
  const send = async (key, { ids = id ?? "all", at, until }) => {
    if (!until?.trim()) throw new Error("Say until when it is paused.");
    let answer;
    for (const each of ids.split(" ")) answer = await press(key, { action: "pause", id: each, at, until });
    return answer;
  };
  const fields = () => (id ? dates : [scope, ...dates]);
  return html`<${Form} name=${name} title="A pause" verb="Plan it" fields=${fields} send=${send} />`;
}

/** @type {Record<string, string>} */
const subjects = { all: "Tasks and watches are", reminders: "Reminders are" };

/** @param {{planned?: import("./view.js").Planned[]}} props */
export function Plans({ planned = [] }) {
  const run = usePress(planned);
  return planned.map(({ id, start, text }) => html`<div key="${id} ${start}" class="remark stopped plan">
    <span>${subjects[id] ?? "It is"} ${text}</span>
    <${Action} run=${run({ action: "resume", id, at: start })}>Take back<//>
  </div>`);
}
