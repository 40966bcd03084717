// The heartbeat's tasks, and when each batch is next due.

import { el, withProperties } from "./dom.js";
import { count, facts, moment } from "./format.js";

export function drawHeartbeat({ entries, problems, warnings }) {
  const remarks = [...problems, ...(warnings ?? [])];
  if (entries.length + remarks.length === 0) return el("p.empty", "Nothing is scheduled. List tasks in HEARTBEAT.md.");
  return [remarks.map((remark) => el("p.warning", remark)), entries.map(drawBatch)];
}

function drawBatch({ tasks, when, next, last, outcome, tokens, interpreted, suspended }) {
  return el("div.batch",
    el("div", (tasks ?? []).map((task) => withProperties(el("p.task", task), { title: task }))),
    el("time.muted", suspended ?? (next && `next ${moment(next)}`)),
    el("p.muted", facts(when, interpreted && "interpreted", last && `last ${moment(last)}`, outcome, tokens && `${count(tokens)} tokens`)));
}
