// Standing orders: HEARTBEAT.md's tasks and the jobs made in chat, each with its coming week.

import { Problem } from "../actions.js";
import { facts, plural } from "../format.js";
import { useData, useNow } from "../live.js";
import { Plain, Text } from "../text.js";
import { when, zoneName } from "../time.js";
import { keptUnder } from "../typed.js";
import { Badge, html, Icon, useRef, useState } from "../ui.js";
import { Details, linkToLine } from "./details.js";
import { Opener } from "./form.js";
import { PauseForm, Plans } from "./pauses.js";
import { Spendable, usePress } from "./press.js";
import { TasksEditor } from "./reading.js";
import { AddButton, AddForm } from "./revise.js";
import { Days, Track } from "./timeline.js";

/**
 * @typedef {{from: string, until: string}} Span
 * @typedef {{id: string, start?: string, until?: string, skip?: boolean, lasts?: boolean, ended?: boolean}} Planned
 * @typedef {{at: string, outcome: string, trace?: string, text?: string, tokens: number, cost: number}} Result
 * @typedef {{
 *   id: string, text: string, line?: number, when: string, next?: string, paused?: boolean, ended?: boolean,
 *   skipped?: boolean, over_budget?: boolean, notes?: string[], planned?: Planned[],
 *   sleep?: {until: string, checks: string[]}, calls_saved?: number
 * }} Order
 * @typedef {Order & {
 *   origin: string, kind: "tasks" | "watch" | "reminder" | "job", interpreted?: string, chat?: string, run?: string,
 *   can_skip?: boolean, can_revive?: boolean, due: Span[], pauses: Span[], others?: number, results: Result[],
 *   options: Record<string, string>, interval?: boolean, gone?: boolean, calls: number, tokens: number, cost: number
 * }} Standing
 * @typedef {{
 *   days: string[], orders: Standing[], problems: string[], warnings: string[], planned?: Planned[],
 *   budget: {stopped?: boolean, until?: string}, file_off?: boolean, interpreting?: boolean, calls_per_day: number
 * }} Week
 */

const remarksShown = 3;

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
  const rows = useRows(week.orders);
  return html`
    <${Header} week=${week} />
    <${AddForm} />
    <${PauseForm} name="orders/pause" />
    <${Remarks} week=${week} />
    ${rows.length === 0 && html`<p class="card muted">Nothing is scheduled.</p>`}
    ${rows.length > 0 && html`<section class="card week">
      <${Days} days=${week.days} />
      ${rows.map((order) => html`<${Row} key=${order.origin} order=${order} days=${week.days} now=${now} />`)}
    </section>`}`;
}

/**
 * useRows keeps the place of an order that was removed or is over, until the view is left, or the next would take it.
 * @param {Standing[]} orders
 */
function useRows(orders) {
  const drawn = useRef(orders);
  const rows = [...orders];
  for (const [i, order] of drawn.current.entries()) {
    const isGone = !orders.some(({ origin }) => origin === order.origin);
    if (isGone) rows.splice(i, 0, { ...order, gone: true, next: undefined, due: [] });
  }
  drawn.current = rows;
  return rows;
}

/** @param {{week: Week}} props */
function Header({ week: { planned = [], calls_per_day: perDay } }) {
  const calls = Math.round(perDay);
  const run = usePress(planned);
  const zone = zoneName(Date.now());
  return html`<header class="actions">
    <div>
      <h2>The next seven days</h2>
      <p class="muted">${facts(`Times in ${zone}`, calls > 0 && `at least ${plural(calls, "model call")} a day`)}</p>
    </div>
    <${AddButton} />
    <${Spendable} run=${run({ action: "pause", id: "all" })}
      done=${planned.some(({ id, lasts }) => id === "all" && lasts) && "Paused"}>Pause all<//>
    <${Opener} name="orders/pause">Plan a pause<//>
    <a class="button" href="#orders/edit">Edit HEARTBEAT.md</a>
  </header>`;
}

/** @param {{week: Week}} props */
function Remarks({ week }) {
  const { problems, warnings, budget, planned = [] } = week;
  const lasting = planned.filter(({ lasts }) => lasts).map(({ id }) => id);
  /** @param {string} status @param {string} text A line's remark begins with "Line" and its number. */
  const aboutLine = (status, text) => html`
    <a class="remark ${status}" href=${linkToLine(text.match(/\d+/)?.[0] ?? "")}><${Plain} text=${text} /></a>`;
  return html`
    <${Plans} planned=${planned} />
    ${lasting.includes("all") && !lasting.includes("reminders") && html`<p class="muted">Reminders go on.</p>`}
    ${budget.stopped && html`<p class="remark failed" role="status">
      ${budget.until ? "Today's budget is used up, so no task runs until midnight, unless you raise it"
        : "The budget for background work is 0, so no task runs until you raise it"}
      ${" "}in config.json. Reminders need none. <a class="link" href="#usage">See Usage</a>
    </p>`}
    ${week.file_off && html`<p class="remark stopped">
      HEARTBEAT.md is off, so its tasks do not run. Set heartbeat.enabled in config.json to turn it on.
    </p>`}
    ${week.interpreting && html`
      <p class="remark running">The model is reading HEARTBEAT.md, so this may change in a moment.</p>`}
    ${problems.slice(0, remarksShown).map((text) => aboutLine("failed", text))}
    ${warnings.slice(0, remarksShown).map((text) => aboutLine("waiting", text))}
    ${Math.max(problems.length, warnings.length) > remarksShown && html`
      <a class="link" href="#orders/edit">The editor shows the other remarks.</a>`}`;
}

/** @param {{order: Standing, days: string[], now: number}} props */
function Row({ order, days, now }) {
  const [hasDraft] = useState(() => keptUnder(`orders/${order.origin}/`).length > 0);
  const [open, setOpen] = useState(hasDraft);
  const kind = kinds[order.kind];
  const [today = ""] = days;
  const look = `order ${order.kind} ${order.paused || order.ended || order.gone ? "resting" : ""}`;
  /** @param {ToggleEvent} event */
  const toggle = ({ newState }) => setOpen(newState === "open");
  return html`<details class=${look} open=${hasDraft} onToggle=${toggle}>
    <summary onClick=${ignoreSecondClick}>
      <div class="name">
        <span class="kind" role="img" aria-label=${kind.name} title=${kind.name}><${Icon} path=${kind.icon} /></span>
        <b class="clipped"><${Text} inline markdown=${order.text} /></b>
        <${State} order=${order} />
        <${Plain} class="muted clipped" text=${gist(order, today)} />
      </div>
      <${Track} order=${order} days=${days} now=${now} />
    </summary>
    ${open && html`<${Details} order=${order} kind=${kind.name} today=${today} />`}
  </details>`;
}

/** The first click of a double click may have closed a form that stood here. @param {MouseEvent} event */
function ignoreSecondClick(event) {
  if (event.detail > 1) event.preventDefault();
}

/** gist is the second line of a row. @param {Standing} order @param {string} today */
function gist({ sleep, next, when: schedule, results: [latest] }, today) {
  if (latest?.outcome === "failed" && latest.text) return latest.text;
  const asleep = sleep && (sleep.checks.length > 0 ? `asleep with ${plural(sleep.checks.length, "check")}` : "asleep");
  return facts(asleep, next && when(next, today), schedule);
}

/** State is a badge for what is out of the ordinary. @param {{order: Standing}} props */
function State({ order }) {
  if (order.gone) return html`<${Badge} status="queued">gone<//>`;
  if (order.run) return html`<${Badge} status="running" />`;
  if (order.ended) return html`<${Badge} status="queued">ended<//>`;
  if (order.paused) return html`<${Badge} status="stopped">paused<//>`;
  if (order.over_budget) return html`<${Badge} status="failed">over budget<//>`;
  const outcome = order.results[0]?.outcome ?? "";
  if (["failed", "missed"].includes(outcome)) return html`<${Badge} status="failed">${outcome}<//>`;
  return order.skipped ? html`<${Badge} status="stopped">skipped<//>` : null;
}
