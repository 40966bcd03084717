// The form that plans a pause, and the pauses and skips that there are.

import { useStanding } from "../standing.js";
import { clock, when } from "../time.js";
import { html } from "../ui.js";
import { Form } from "./form.js";
import { press, Spendable, usePress } from "./press.js";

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
  return html`
    <${Form} name=${name} title="A pause" verb="Plan it" done="Planned" fields=${fields} send=${send} />`;
}

/** @type {Record<string, string>} */
const subjects = { all: "Tasks and watches are", reminders: "Reminders are" };

/** @typedef {import("./view.js").Planned} Planned */

/** @param {Planned} plan */
function inWords({ id, start = "", until, skip, lasts, ended }) {
  if (ended) return "It has ended";
  const isOneDay = skip && until && [start, until].every((time) => clock(time) === "00:00") &&
    Date.parse(until) - Date.parse(start) <= 25 * 3_600_000;
  if (isOneDay) return `It is skipped ${when(start).replace(" 00:00", "")}`;
  const from = lasts ? "" : ` from ${when(start)}`;
  const end = until ? when(until) : "it is resumed";
  return `${subjects[id] ?? "It is"} ${skip ? "skipped" : "paused"}${from} until ${end}`;
}

/** @param {Planned} plan */
function keyOf({ id, start, until, skip }) {
  return `${id} ${start} ${until} ${skip}`;
}

/**
 * Plans keeps each line's place while it is on show, also after its pause has gone, and adds new lines at the end.
 * Otherwise the next line's button would come under the pointer.
 * @param {{planned?: Planned[], onTakenBack?: (plan: Planned) => void}} props
 */
export function Plans({ planned = [], onTakenBack }) {
  const run = usePress(planned);
  return useStanding(planned, keyOf).standing.map(({ key, item: plan, gone: isGone }) => {
    const resumes = plan.lasts || plan.ended;
    const end = async () => {
      const answer = await run({ action: "resume", id: plan.id, at: resumes ? undefined : plan.start })();
      onTakenBack?.(plan);
      return answer;
    };
    const resume = plan.id === "all" ? "Resume all" : "Resume";
    return html`<div key=${key} class="remark plan ${isGone ? "queued gone" : "stopped"}">
      <${isGone ? "s" : "span"}>${inWords(plan)}<//>
      <${Spendable} run=${end} done=${isGone && fateOf(plan)}>${resumes ? resume : "Take back"}<//>
    </div>`;
  });
}

/** fateOf says why a pause or skip has gone. @param {Planned} plan */
function fateOf({ until, lasts, ended }) {
  if (until && Date.parse(until) <= Date.now()) return "Over";
  return lasts || ended ? "Resumed" : "Taken back";
}
