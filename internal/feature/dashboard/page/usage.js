// Tokens by day and by task, against the budget for background work.

import { el, withProperties, withVariables } from "./dom.js";
import { count, facts, money, tokens } from "./format.js";

const tasksShown = 8;

export function drawDays({ from, today, days, budget }) {
  const limit = budget.tokens_per_day;
  const highest = Math.max(1, ...days.map((day) => tokens(day.usage)));
  // A budget far above what is spent would flatten the columns. The meter shows it then.
  const top = limit <= 4 * highest ? Math.max(highest, limit) : highest;
  const columns = datesOf(from, today).map((date) => drawDay(date, days.find((day) => day.name === date), top));
  const line = limit <= top && withVariables(el("div.limit", el("span", `budget ${count(limit)}`)), { share: limit / top });
  return [
    meter("Background today", `${count(budget.tokens)} of ${count(limit)}`, budget.tokens, limit, true),
    budget.cost_per_day !== undefined &&
      meter("Its cost", `${money(budget.cost)} of ${money(budget.cost_per_day)}`, budget.cost, budget.cost_per_day, true),
    el("div.chart", columns, line),
    el("p.legend.muted", el("span.swatch.background"), "background", el("span.swatch.foreground"), "chat",
      el("span.peak", days.length > 0 && `highest ${count(highest)}`)),
  ];
}

function datesOf(from, to) {
  const dates = [];
  for (const day = new Date(from); day <= new Date(to); day.setUTCDate(day.getUTCDate() + 1)) dates.push(day.toISOString().slice(0, 10));
  return dates;
}

function drawDay(date, sum, top) {
  const [all, background] = [tokens(sum?.usage), sum?.background_tokens ?? 0];
  const column = el("div.day",
    withVariables(el("span.foreground"), { share: (all - background) / top }),
    withVariables(el("span.background"), { share: background / top }),
    el("small.muted", String(Number(date.slice(8)))));
  return withProperties(column, { title: facts(date, `${count(all)} tokens`, `${count(background)} in the background`, sum?.cost && `cost ${money(sum.cost)}`) });
}

export function drawTasks({ from, tasks = [], total, budget }) {
  if (tasks.length === 0) return el("p.empty", `Nothing has been spent since ${from}.`);
  const all = tokens(total.usage);
  return [
    tasks.slice(0, tasksShown).map((task) => drawTask(task, all, budget)),
    el("p.muted", facts(`Since ${from}`, spent(total), tasks.length > tasksShown && `${tasks.length - tasksShown} smaller tasks not listed`)),
  ];
}

function drawTask(task, all, budget) {
  const row = meter(task.name, spent(task), tokens(task.usage), all);
  const today = budget.tasks.find((sum) => sum.name === task.name)?.background_tokens;
  const share = budget.tokens_per_day > 0 && `${((100 * today) / budget.tokens_per_day).toFixed(1)}% of the budget`;
  if (today) row.append(el("small.muted", facts(`${count(today)} today`, share)));
  return row;
}

function spent(sum) {
  return facts(count(tokens(sum.usage)), sum.cost && `cost ${money(sum.cost)}`);
}

function meter(name, figure, value, whole, isLimit) {
  const fill = withVariables(el(isLimit && value >= whole ? "span.spent" : "span"), { share: value >= whole ? 1 : value / whole });
  return el("div.meter", withProperties(el("span.clipped", name), { title: name }), el("span.muted", figure), el("div", fill));
}
