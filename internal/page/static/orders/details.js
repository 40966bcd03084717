// One order in full: how it was understood, what came of it, and what can be done with it.

import { Action } from "../actions.js";
import { post } from "../api.js";
import { count, facts, money, plural } from "../format.js";
import { link } from "../route.js";
import { when } from "../time.js";
import { Badge, html, useState } from "../ui.js";

/** @typedef {import("./view.js").Standing} Standing */

/** @type {Record<string, string>} */
const statuses = { done: "done", sent: "done", running: "running", unchanged: "queued", asleep: "queued", failed: "failed", missed: "failed", "over budget": "failed" };

/** statusOf is the colour of a firing's outcome. @param {string} outcome */
export function statusOf(outcome) {
  return statuses[outcome] ?? "stopped";
}

/** @param {{order: Standing, kind: string, today: string}} props */
export function Details({ order, kind, today }) {
  const file = link(["orders", "edit"], new URLSearchParams({ line: String(order.line) }));
  return html`<div class="more">
    <section>
      <h2>How it was understood</h2>
      <p class="words scrolls">${order.text}</p>
      <dl>
        <dt>${kind}</dt><dd>${order.when}${order.interpreted && html` <span class="muted">read by the model from “${order.interpreted}”</span>`}</dd>
        <dt>Next</dt><dd>${facts(order.next && when(order.next, today), ...(order.notes ?? [])) || "no time is set"}</dd>
        ${order.sleep && html`<dt>Asleep until</dt><dd>${when(order.sleep.until, today)}, or until a check changes</dd>`}
        ${order.sleep && order.sleep.checks.length > 0 && html`<dt>Checks</dt><dd class="words">${order.sleep.checks.join("\n")}</dd>`}
        ${order.calls_saved && html`<dt>Saved</dt><dd>${plural(order.calls_saved, "model call")}</dd>`}
        ${order.chat && html`<dt>Reports to</dt><dd>${order.chat}</dd>`}
        <dt>From</dt><dd>${order.line ? html`<a class="link" href=${file}>HEARTBEAT.md, line ${order.line}</a>` : `a chat, as job ${order.id}`}</dd>
        <dt>Last 7 days</dt><dd>${order.calls === 0 ? "no model call" : facts(plural(order.calls, "model call"), spent(order))}</dd>
      </dl>
    </section>
    <section>
      <h2>Last results</h2>
      ${order.results.map((result) => html`<${Result} key=${result.at} result=${result} today=${today} />`)}
      ${order.results.length === 0 && html`<p class="muted">None yet.</p>`}
      ${order.others && html`<p class="muted">It may run together with ${plural(order.others, "other task")} on the same schedule. Each shows the whole cost of such a run.</p>`}
    </section>
    <${Controls} order=${order} />
  </div>`;
}

/** @param {{tokens: number, cost: number}} sum */
function spent({ tokens, cost }) {
  return facts(tokens > 0 && `${count(tokens)} tokens`, cost > 0 && `cost ${money(cost)}`);
}

/** @param {{result: import("./view.js").Result, today: string}} props */
function Result({ result, today }) {
  return html`<${result.trace ? "a" : "div"} class="result" href=${result.trace && link(["traces", result.trace])}>
    <${Badge} status=${statusOf(result.outcome)}>${result.outcome}<//>
    <span>${when(result.at, today)}</span>
    <span class="muted">${spent(result)}</span>
    ${result.text && html`<p class="muted clipped">${/^(HEARTBEAT_OK|NO_REPLY)$/.test(result.text) ? "Nothing to report" : result.text}</p>`}
  <//>`;
}

/** Each button keeps its place whatever the order's state, so that the keyboard's focus stays. @param {{order: Standing}} props */
function Controls({ order }) {
  const [until, setUntil] = useState("");
  const [removing, setRemoving] = useState(false);
  /** @param {string} action @param {object} [more] */
  const run = (action, more) => () => post("order", { action, id: order.id, ...more });
  const resumes = order.can_resume && (order.paused || order.ended);
  return html`<div class="actions">
    <${Action} run=${run("run")}>Run now<//>
    <${Action} run=${run("skip")} disabled=${!order.can_skip}>Skip next<//>
    <${Action} run=${resumes ? run("resume") : run("pause", { until })} disabled=${order.ended && !resumes}>${resumes ? "Resume" : "Pause"}<//>
    ${!resumes && !order.ended && html`
      <label class="muted">until <input type="date" value=${until} onInput=${(/** @type {{currentTarget: HTMLInputElement}} */ e) => setUntil(e.currentTarget.value)} /></label>`}
    ${!resumes && order.can_resume && html`<${Action} run=${run("resume")}>Undo skips and pauses<//>`}
    <span class="removal actions">
      ${removing && html`<${Action} class="danger" run=${run("remove")}>${order.line ? "Remove from HEARTBEAT.md" : "Remove for good"}<//>`}
      <button class=${removing ? "" : "danger"} onClick=${() => setRemoving(!removing)}>${removing ? "Keep it" : "Remove"}</button>
    </span>
  </div>`;
}
