// The heartbeat's tasks, and when each batch is next due.

import { el, withProperties } from "./dom.js";
import { count, facts, moment } from "./format.js";

export function drawHeartbeat({ entries, problems }) {
  if (entries.length + problems.length === 0) return el("p.empty", "Nothing is scheduled. List tasks in HEARTBEAT.md.");
  return [problems.map((problem) => el("p.warning", problem)), entries.map(drawBatch)];
}

function drawBatch({ tasks, when, next, last, outcome, tokens }) {
  return el("div.batch",
    el("div", (tasks ?? []).map((task) => withProperties(el("p.task", task), { title: task }))),
    el("time.muted", next && `next ${moment(next)}`),
    el("p.muted", facts(when, last && `last ${moment(last)}`, outcome, tokens && `${count(tokens)} tokens`)));
}
