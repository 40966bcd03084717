// What was spent by day and by task, against the budget for background work and in its unit.

import { Problem } from "../actions.js";
import { reading } from "../api.js";
import { count, facts, money, tokens } from "../format.js";
import { useData } from "../live.js";
import { Text } from "../text.js";
import { html } from "../ui.js";

/**
 * @typedef {{name: string, usage: import("../format.js").Usage, cost: number, background_tokens: number,
 *   background_cost?: number, tokens_today?: number, cost_today?: number, budget_share?: number}} Sum
 * @typedef {{tokens: number, tokens_per_day: number, cost: number, cost_per_day?: number, spent?: boolean}} Budget
 * @typedef {{from: string, today: string, days: Sum[], tasks?: Sum[], total: Sum, budget: Budget,
 *   by_cost?: boolean}} Report
 * @typedef {{name: string, all: (sum: Sum) => number, background: (sum: Sum) => number,
 *   limit: (budget: Budget) => number, words: (amount: number) => string}} Unit
 */

const tasksShown = 20;

/** @type {Unit} */
const inTokens = {
  name: "Tokens",
  all: (sum) => tokens(sum.usage),
  background: (sum) => sum.background_tokens,
  limit: (budget) => budget.tokens_per_day,
  words: count,
};

/** @type {Unit} */
const inMoney = {
  name: "Cost",
  all: (sum) => sum.cost,
  background: (sum) => sum.background_cost ?? 0,
  limit: (budget) => budget.cost_per_day ?? 0,
  words: money,
};

/** @type {import("../views.js").View} */
export const usage = { name: "usage", title: "Usage", icon: "M5 20v-8M12 20V4M19 20V9", Page };

function Page() {
  /** @type {{data?: Report, error?: string}} */
  const { data, error } = useData(reading("usage", { days: 14 }));
  const unit = data?.by_cost ? inMoney : inTokens;
  return html`
    <${Problem} error=${error} />
    ${data?.budget.spent && html`<p class="remark failed" role="status">
      Background work has stopped, as today's budget is used up. It goes on tomorrow, or when you raise the budget
      ${" "}in config.json. Chats and reminders still work.
    </p>`}
    ${data && html`
      <section class="card" id="days">
        <h2>${unit.name} by day</h2>
        <${Today} ...${data.budget} />
        <${Chart} ...${data} unit=${unit} />
        <${Table} ...${data} unit=${unit} />
      </section>
      <section class="card" id="tasks"><h2>${unit.name} by task</h2><${Tasks} ...${data} unit=${unit} /></section>`}`;
}

/** @param {Budget} budget */
function Today({ tokens: used, tokens_per_day: limit, cost, cost_per_day: costLimit }) {
  return html`
    ${costLimit !== undefined && html`<${Meter} name="Background cost today"
      figure="${money(cost)} of ${money(costLimit)}" value=${cost} whole=${costLimit} isLimit />`}
    <${Meter} name="Background tokens today"
      figure="${count(used)} of ${count(limit)}" value=${used} whole=${limit} isLimit />`;
}

/** The Table has its figures. @param {Report & {unit: Unit}} props */
function Chart({ from, today, days, budget, unit }) {
  const limit = unit.limit(budget);
  const highest = Math.max(0, ...days.map(unit.all));
  // A budget far above what is spent would flatten the columns. The meter shows it then.
  const top = (limit <= 4 * highest ? Math.max(highest, limit) : highest) || 1;
  /** @param {string} date */
  const column = (date) => {
    const sum = days.find((day) => day.name === date);
    const [all, background] = sum ? [unit.all(sum), unit.background(sum)] : [0, 0];
    return html`<div key=${date} class="day">
      <span class="foreground" style=${{ "--share": (all - background) / top }} />
      <span class="background" style=${{ "--share": background / top }} />
      <small class="muted">${Number(date.slice(8))}</small>
    </div>`;
  };
  return html`<div aria-hidden="true">
    <div class="chart">
      ${datesOf(from, today).map(column)}
      ${limit <= top && html`<div class="limit" style=${{ "--share": limit / top }}>budget ${unit.words(limit)}</div>`}
    </div>
    <p class="legend muted"><span class="swatch background" />background<span class="swatch foreground" />chat</p>
  </div>`;
}

/** @param {string} from @param {string} to */
function datesOf(from, to) {
  const dates = [];
  for (const day = new Date(from); day <= new Date(to); day.setUTCDate(day.getUTCDate() + 1)) {
    dates.push(day.toISOString().slice(0, 10));
  }
  return dates;
}

/** @param {Report & {unit: Unit}} props */
function Table({ days, total, unit }) {
  const priced = total.cost > 0;
  return days.length > 0 && html`<table>
    <thead>
      <tr><th>Day</th><th>Tokens</th>${priced && html`<th>Cost</th>`}<th>Background</th></tr>
    </thead>
    <tbody>
      ${[...days].reverse().map((day) => html`<tr key=${day.name}>
        <th scope="row">${day.name}</th>
        <td>${count(tokens(day.usage))}</td>
        ${priced && html`<td>${money(day.cost)}</td>`}
        <td>${unit.words(unit.background(day))}</td>
      </tr>`)}
    </tbody>
  </table>`;
}

/** @param {Report & {unit: Unit}} props */
function Tasks({ from, tasks = [], total, unit }) {
  if (tasks.length === 0) return html`<p class="empty">Nothing has been spent since ${from}.</p>`;
  const more = tasks.length - tasksShown;
  return html`
    ${tasks.slice(0, tasksShown).map((task) => html`<${Meter} key=${task.name} name=${task.name}
      figure=${spent(task)} value=${unit.all(task)} whole=${unit.all(total)} note=${spentToday(task)} />`)}
    <p class="muted">${facts(`Since ${from}`, spent(total), more > 0 && `${more} smaller tasks not listed`)}</p>`;
}

/** @param {Sum} task */
function spentToday({ tokens_today: used, cost_today: cost, budget_share: share }) {
  const today = used && `${facts(count(used), cost && `cost ${money(cost)}`)} today`;
  return facts(today, share && `${(100 * share).toFixed(1)}% of today's budget`);
}

/** @param {Sum} sum */
function spent(sum) {
  return facts(count(tokens(sum.usage)), sum.cost && `cost ${money(sum.cost)}`);
}

/** @param {{name: string, figure: string, value: number, whole: number, isLimit?: boolean, note?: string}} props */
function Meter({ name, figure, value, whole, isLimit, note }) {
  const full = value >= whole;
  return html`<div class="meter">
    <${Text} inline markdown=${name} /><span class="muted">${figure}</span>
    <div><span class=${isLimit && full ? "spent" : ""} style=${{ "--share": full ? 1 : value / whole }} /></div>
    ${note && html`<small class="muted">${note}</small>`}
  </div>`;
}
