// Standing orders: HEARTBEAT.md's tasks and the jobs made in chat, each with its coming week.

import { Action, Problem } from "../actions.js";
import { post } from "../api.js";
import { facts, plural } from "../format.js";
import { useData, useNow } from "../live.js";
import { link } from "../route.js";
import { when } from "../time.js";
import { Badge, html, Icon, useState } from "../ui.js";
import { Details, statusOf } from "./details.js";
import { TasksEditor } from "./reading.js";
import { Days, Track } from "./timeline.js";

/**
 * @typedef {{from: string, until: string}} Span
 * @typedef {{at: string, outcome: string, trace?: string, text?: string, tokens: number, cost: number}} Result
 * @typedef {{id: string, text: string, line?: number, when: string, next?: string, paused?: boolean, ended?: boolean, notes?: string[],
 *   sleep?: {until: string, checks: string[]}, calls_saved?: number}} Order
 * @typedef {Order & {
 *   kind: "tasks" | "watch" | "reminder" | "job", interpreted?: string, chat?: string, run?: string, can_skip?: boolean, can_resume?: boolean,
 *   due: Span[], pauses: Span[], others?: number, results: Result[], calls: number, tokens: number, cost: number
 * }} Standing
 * @typedef {{
 *   days: string[], zone: string, orders: Standing[], problems: string[], warnings: string[], pause?: string,
 *   file_off?: boolean, interpreting?: boolean, calls_per_day: number
 * }} Week
 */

const kinds = {
  tasks: { name: "Task", icon: "M3 12h4l3-7 4 14 3-7h4" },
  job: { name: "Job", icon: "M12 7v5l3 2M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0" },
  reminder: { name: "Reminder", icon: "M6 17v-6a6 6 0 0 1 12 0v6l2 1H4zM10 21h4" },
  watch: { name: "Watch", icon: "M2 12s4-7 10-7 10 7 10 7-4 7-10 7-10-7-10-7M15 12a3 3 0 1 1-6 0 3 3 0 0 1 6 0" },
};

/** @type {import("../views.js").View} */
export const orders = { name: "orders", title: "Orders", icon: "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4", Page };

/** @param {{route: import("../route.js").Route}} props */
function Page({ route }) {
  const { data, error } = useData("orders");
  if (route.parts[0] === "edit") return html`<${TasksEditor} week=${data} line=${Number(route.query.get("line"))} />`;
  return html`<div class="stack"><${Problem} error=${error} />${data && html`<${Overview} week=${data} />`}</div>`;
}

/** @param {{week: Week}} props */
function Overview({ week }) {
  const now = useNow(60_000);
  const calls = Math.round(week.calls_per_day);
  /** @type {Map<string, number>} A task with several schedules has its id several times. */
  const seen = new Map();
  return html`
    <header class="actions">
      <div>
        <h3>The next seven days</h3>
        <p class="muted">${facts(`Times in ${week.zone}`, calls > 0 && `at least ${plural(calls, "model call")} a day`)}</p>
      </div>
      ${(week.orders.length > 0 || week.pause) && html`
        <${Action} run=${() => post("order", { action: week.pause ? "resume" : "pause", id: "all" })}>${week.pause ? "Resume all" : "Pause all"}<//>`}
      <a class="button" href="#orders/edit">Edit HEARTBEAT.md</a>
    </header>
    <${Remarks} week=${week} />
    ${week.orders.length === 0
      ? html`<p class="card empty">Nothing is scheduled. ${week.file_off ? "Ask" : "List tasks in HEARTBEAT.md, or ask"} for a reminder in a chat.</p>`
      : html`<section class="card week">
          <${Days} days=${week.days} />
          ${week.orders.map((order) => {
            seen.set(order.id, (seen.get(order.id) ?? 0) + 1);
            return html`<${Row} key="${order.id} ${seen.get(order.id)}" order=${order} week=${week} now=${now} />`;
          })}
        </section>`}`;
}

/** @param {{week: Week}} props */
function Remarks({ week }) {
  /** @param {string} status @param {string} text A line's remark begins with "Line" and its number. */
  const aboutLine = (status, text) => html`<a class="remark ${status}" href=${link(["orders", "edit"], new URLSearchParams({ line: text.match(/\d+/)?.[0] ?? "" }))}>${text}</a>`;
  return html`
    ${week.pause && html`<p class="remark stopped">${week.pause}</p>`}
    ${week.file_off && html`<p class="remark stopped">HEARTBEAT.md is off, so its tasks do not run. Set heartbeat.enabled in config.json to turn it on.</p>`}
    ${week.interpreting && html`<p class="remark running">The model is reading HEARTBEAT.md, so this may change in a moment.</p>`}
    ${week.problems.slice(0, remarksShown).map((text) => aboutLine("failed", text))}
    ${week.warnings.slice(0, remarksShown).map((text) => aboutLine("waiting", text))}
    ${Math.max(week.problems.length, week.warnings.length) > remarksShown && html`<a class="link" href="#orders/edit">The editor shows the other remarks.</a>`}`;
}

const remarksShown = 3;

/** @param {{order: Standing, week: Week, now: number}} props */
function Row({ order, week, now }) {
  const [open, setOpen] = useState(false);
  const kind = kinds[order.kind];
  const [today = ""] = week.days;
  return html`<details class="order ${order.kind} ${order.paused || order.ended ? "resting" : ""}" onToggle=${(/** @type {ToggleEvent} */ e) => setOpen(e.newState === "open")}>
    <summary>
      <div class="name">
        <span class="kind" role="img" aria-label=${kind.name} title=${kind.name}><${Icon} path=${kind.icon} /></span>
        <b class="clipped">${order.text}</b>
        <${State} order=${order} />
        <span class="muted clipped">${facts(order.sleep && "asleep", order.next && when(order.next, today), order.when)}</span>
      </div>
      <${Track} order=${order} days=${week.days} now=${now} />
    </summary>
    ${open && html`<${Details} order=${order} kind=${kind.name} today=${today} />`}
  </details>`;
}

/** State is a badge for what is out of the ordinary. @param {{order: Standing}} props */
function State({ order }) {
  if (order.run) return html`<${Badge} status="running" />`;
  if (order.ended) return html`<${Badge} status="queued">ended<//>`;
  if (order.paused) return html`<${Badge} status="stopped">paused<//>`;
  const outcome = order.results[0]?.outcome;
  return outcome && statusOf(outcome) === "failed" ? html`<${Badge} status="failed">${outcome}<//>` : null;
}
