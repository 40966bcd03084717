// One trace, as bars on a line of time. The style sheet places them, from milliseconds since its start.

import { badge, el, withProperties, withVariables } from "./dom.js";
import { count, duration, facts, moment, plural, tokens } from "./format.js";

const awaitedKinds = ["subagent", "task"];

// origin is the start of the trace on show while any of it is open.
let origin = null;

export function drawWaterfall(trace, selected, stopRuns) {
  const rows = flatten(trace.spans, 0);
  const runs = rows.map((row) => row.span).filter((span) => span.operation === "invoke_agent");
  const open = runs.filter((run) => !run.end);
  const [root] = runs;
  const start = Date.parse(root.start);
  const total = Math.max(1, ...runs.filter((run) => run.end).map((run) => Date.parse(run.end) - start));
  origin = open.length > 0 ? start : null;

  // Stopping a run stops those that it waits for.
  const toStop = open.filter((run) => !awaitedKinds.includes(run.kind)).map((run) => run.id);
  const stop = withProperties(el("button", "Stop"), { id: "stop-trace", onclick: () => stopRuns(toStop) });
  const sum = runs.reduce((n, run) => n + tokens(run.usage), 0);
  return [
    el("div.heading",
      el("div", el("h2.title", root.label || root.id),
        el("p.muted", facts(trace.id, root.kind, moment(root.start), plural(runs.length, "run"), `${count(sum)} tokens`))),
      badge(open.length > 0 && root.end ? "running" : root.status),
      toStop.length > 0 && stop),
    withVariables(el("div.rows.scrolls", rows.map((row) => drawRow(row, trace.id, start, selected))), { total }),
    trace.cut && el("p.empty", "This trace is too large to show whole."),
  ];
}

function flatten(spans = [], depth) {
  return spans.flatMap((span) => [{ span, depth }, ...flatten(span.spans, depth + 1)]);
}

function drawRow({ span, depth }, traceID, start, selected) {
  const [from, to] = [Date.parse(span.start), Date.parse(span.end)];
  const note = span.refused_by ? el("span.refusal", `refused by ${span.refused_by}`) : el("span.muted", noteOf(span));
  const time = el("span.took.muted", span.end && duration(to - from));
  if (!span.end) time.dataset.since = from;
  const row = el(
    `a.row.${span.operation}.${span.status}`,
    el("span.name.clipped", el("b", span.operation === "chat" ? "model" : span.name), note),
    el("span.track", el("span.bar")),
    time,
  );
  withVariables(row, { depth, from: from - start, ...(span.end && { to: to - start }) });
  return withProperties(row, { id: `span-${span.id}`, href: `#${traceID}/${span.id}`, ariaCurrent: span.id === selected, title: span.status });
}

function noteOf(span) {
  if (span.operation === "chat") return facts(span.name, `${count(tokens(span.usage))} tokens`);
  return facts(span.status !== "done" && span.status, span.label);
}

// moveClock lets open spans grow between refreshes.
export function moveClock() {
  const rows = document.querySelector(".rows");
  if (origin === null || !rows) return;
  withVariables(rows, { total: Math.max(1, Date.now() - origin) });
  for (const time of rows.querySelectorAll("[data-since]")) time.textContent = duration(Date.now() - time.dataset.since);
}
