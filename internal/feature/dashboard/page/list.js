// The recent traces.

import { el, withProperties } from "./dom.js";
import { count, facts, moment, plural, tokens } from "./format.js";

export function drawList(traces, selected) {
  if (traces.length === 0) return el("p.empty", "None yet.");
  return traces.map((trace) => {
    const status = trace.status === "done" && trace.failed_runs > 0 ? "failed" : trace.status;
    const link = el(
      `a.trace.${status}`,
      el("span.dot"),
      el("span.clipped", trace.label || trace.id),
      el("time.muted", moment(trace.start)),
      el("span.muted.clipped.facts", facts(
        trace.status !== "done" ? trace.status : trace.failed_runs > 0 && `${trace.failed_runs} failed`,
        trace.kind,
        trace.runs > 1 && plural(trace.runs, "run"),
        `${count(tokens(trace.usage))} tokens`,
      )),
    );
    return withProperties(link, { id: `trace-${trace.id}`, href: `#${trace.id}`, ariaCurrent: trace.id === selected });
  });
}
