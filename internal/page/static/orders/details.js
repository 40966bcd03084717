// One order in full: what can be done with it, how it was understood, and what came of it.

import { chatName, count, facts, money, plural } from "../format.js";
import { link } from "../route.js";
import { Plain, Text } from "../text.js";
import { when } from "../time.js";
import { argumentsOf } from "../traces/span.js";
import { Badge, html } from "../ui.js";
import { Controls } from "./controls.js";

/** @typedef {import("./view.js").Standing} Standing */

/** @type {Record<string, string>} */
const statuses = {
  done: "done", sent: "done", running: "running", unchanged: "queued", asleep: "queued",
  failed: "failed", missed: "failed", "over budget": "failed",
};

/** statusOf is the colour of a firing's outcome. @param {string} outcome */
function statusOf(outcome) {
  return statuses[outcome] ?? "stopped";
}

/** @param {number | string} line */
export function linkToLine(line) {
  return link(["orders", "edit"], new URLSearchParams({ line: String(line) }));
}

/** @param {{order: Standing, kind: string, today: string}} props */
export function Details({ order, kind, today }) {
  return html`<div class="more">
    <${Controls} order=${order} />
    <section>
      <h2>How it was understood</h2>
      <${Text} class="words" markdown=${order.text} />
      <${Facts} order=${order} kind=${kind} today=${today} />
    </section>
    <section>
      <h2>Last results</h2>
      ${order.results.map((result) => html`<${Result} key=${result.at} result=${result} today=${today} />`)}
      ${order.results.length === 0 && html`<p class="muted">None yet.</p>`}
      ${order.others && html`<p class="muted">
        It may run together with ${plural(order.others, "other task")} on the same schedule.
        ${" "}Each shows the whole cost of such a run.
      </p>`}
    </section>
  </div>`;
}

/** @param {{order: Standing, kind: string, today: string}} props */
function Facts({ order, kind, today }) {
  const { sleep, line, interpreted, calls } = order;
  /** @param {string} term @param {unknown} value */
  const fact = (term, value) => value && html`<dt>${term}</dt><dd>${value}</dd>`;
  const source = line && html`<a class="link" href=${linkToLine(line)}>HEARTBEAT.md, line ${line}</a>`;
  return html`<dl>
    ${fact(kind, html`<${Plain} text=${order.when} />`)}
    ${fact("Read from", interpreted && `“${interpreted}”, by the model`)}
    ${fact("Next", facts(order.next && when(order.next, today), ...(order.notes ?? [])) || "no time is set")}
    ${fact("Asleep until", sleep && `${when(sleep.until, today)}, or until a check changes`)}
    ${fact("Checks", sleep && (sleep.checks.length > 0 ? sleep.checks.map(drawCheck) : "nothing"))}
    ${fact("Saved", order.calls_saved && plural(order.calls_saved, "model call"))}
    ${fact("Reports to", chatName(order.chat))}
    ${fact("Written in", source)}
    ${fact("Last 7 days", calls === 0 ? "no model call" : facts(plural(calls, "model call"), spent(order)))}
  </dl>`;
}

/** @param {string} check a tool's name, and then its arguments as JSON, which may be cut short */
function drawCheck(check) {
  const [, tool, json = ""] = check.match(/^(\S*) ?(.*)$/s) ?? [];
  const args = argumentsOf(json) ?? [["", json]];
  return html`<p class="check">
    <b>${tool}</b>${args.map(([name, value]) => html` <span class="muted">${name}</span> <code>${value}</code>`)}
  </p>`;
}

/** @param {{tokens: number, cost: number}} sum */
function spent({ tokens, cost }) {
  return facts(tokens > 0 && `${count(tokens)} tokens`, cost > 0 && `cost ${money(cost)}`);
}

/** @param {{result: import("./view.js").Result, today: string}} props */
function Result({ result, today }) {
  const { trace, outcome, text } = result;
  return html`<${trace ? "a" : "div"} class="result" href=${trace && link(["traces", trace])}>
    <${Badge} status=${statusOf(outcome)}>${outcome}<//>
    <span>${when(result.at, today)}</span>
    <span class="muted">${spent(result)}</span>
    ${text && html`<p class="muted ${outcome === "failed" ? "" : "clipped"}"><${Said} ...${result} /></p>`}
  <//>`;
}

/** @param {import("./view.js").Result} result */
function Said({ outcome, text = "" }) {
  if (outcome !== "done") return html`<${Plain} text=${text} />`;
  return /^(HEARTBEAT_OK|NO_REPLY)$/.test(text) ? "Nothing to report" : html`<${Text} inline markdown=${text} />`;
}
