// Tokens by day and by task, against the budget for background work.

import { Problem } from "../actions.js";
import { reading } from "../api.js";
import { count, facts, money, tokens } from "../format.js";
import { useData } from "../live.js";
import { html } from "../ui.js";

/**
 * @typedef {{name: string, usage: import("../format.js").Usage, cost?: number, background_tokens?: number, tokens_today?: number}} Sum
 * @typedef {{tokens: number, tokens_per_day: number, cost: number, cost_per_day?: number, tasks: Sum[]}} Budget
 * @typedef {{from: string, today: string, days: Sum[], tasks?: Sum[], total: Sum, budget: Budget}} Report
 */

const tasksShown = 20;

/** @type {import("../views.js").View} */
export const usage = { name: "usage", title: "Usage", icon: "M5 20v-8M12 20V4M19 20V9", Page };

function Page() {
  const { data, error } = useData(reading("usage", { days: 14 }));
  return html`
    <${Problem} error=${error} />
    ${data && html`
      <section class="card" id="days"><h2>Tokens by day</h2><${Days} ...${data} /></section>
      <section class="card" id="tasks"><h2>Tokens by task</h2><${Tasks} ...${data} /></section>`}`;
}

/** @param {Report} report */
function Days({ from, today, days, budget }) {
  const limit = budget.tokens_per_day;
  const highest = Math.max(1, ...days.map((day) => tokens(day.usage)));
  // A budget far above what is spent would flatten the columns. The meter shows it then.
  const top = limit <= 4 * highest ? Math.max(highest, limit) : highest;
  return html`
    <${Meter} name="Background today" figure="${count(budget.tokens)} of ${count(limit)}" value=${budget.tokens} whole=${limit} isLimit />
    ${budget.cost_per_day !== undefined && html`
      <${Meter} name="Its cost" figure="${money(budget.cost)} of ${money(budget.cost_per_day)}" value=${budget.cost} whole=${budget.cost_per_day} isLimit />`}
    <div class="chart">
      ${datesOf(from, today).map((date) => html`<${Day} key=${date} date=${date} sum=${days.find((day) => day.name === date)} top=${top} />`)}
      ${limit <= top && html`<div class="limit" style=${{ "--share": limit / top }}>budget ${count(limit)}</div>`}
    </div>
    <p class="legend muted">
      <span class="swatch background" />background<span class="swatch foreground" />chat
      <span class="peak">${days.length > 0 && `highest ${count(highest)}`}</span>
    </p>`;
}

/** @param {string} from @param {string} to */
function datesOf(from, to) {
  const dates = [];
  for (const day = new Date(from); day <= new Date(to); day.setUTCDate(day.getUTCDate() + 1)) dates.push(day.toISOString().slice(0, 10));
  return dates;
}

/** @param {{date: string, sum?: Sum, top: number}} props */
function Day({ date, sum, top }) {
  const [all, background] = [tokens(sum?.usage), sum?.background_tokens ?? 0];
  return html`<div class="day" title=${facts(date, `${count(all)} tokens`, `${count(background)} in the background`, sum?.cost && `cost ${money(sum.cost)}`)}>
    <span class="foreground" style=${{ "--share": (all - background) / top }} />
    <span class="background" style=${{ "--share": background / top }} />
    <small class="muted">${Number(date.slice(8))}</small>
  </div>`;
}

/** @param {Report} report */
function Tasks({ from, tasks = [], total, budget }) {
  if (tasks.length === 0) return html`<p class="empty">Nothing has been spent since ${from}.</p>`;
  return html`
    ${tasks.slice(0, tasksShown).map((task) => html`
      <${Meter} key=${task.name} name=${task.name} figure=${spent(task)} value=${tokens(task.usage)} whole=${tokens(total.usage)} note=${spentToday(task, budget)} />`)}
    <p class="muted">${facts(`Since ${from}`, spent(total), tasks.length > tasksShown && `${tasks.length - tasksShown} smaller tasks not listed`)}</p>`;
}

/** @param {Sum} task @param {Budget} budget */
function spentToday(task, budget) {
  const background = budget.tasks.find((sum) => sum.name === task.name)?.background_tokens;
  const share = background && budget.tokens_per_day > 0 && `${count(background)} in the background, ${((100 * background) / budget.tokens_per_day).toFixed(1)}% of its budget`;
  return facts(task.tokens_today && `${count(task.tokens_today)} today`, share);
}

/** @param {Sum} sum */
function spent(sum) {
  return facts(count(tokens(sum.usage)), sum.cost && `cost ${money(sum.cost)}`);
}

/** @param {{name: string, figure: string, value: number, whole: number, isLimit?: boolean, note?: string}} props */
function Meter({ name, figure, value, whole, isLimit, note }) {
  return html`<div class="meter">
    <span class="clipped" title=${name}>${name}</span><span class="muted">${figure}</span>
    <div><span class=${isLimit && value >= whole ? "spent" : ""} style=${{ "--share": value >= whole ? 1 : value / whole }} /></div>
    ${note && html`<small class="muted">${note}</small>`}
  </div>`;
}
