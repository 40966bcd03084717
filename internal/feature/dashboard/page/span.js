// The selected span's instructions and output.

import { badge, el, withProperties } from "./dom.js";
import { count, facts, money, plural } from "./format.js";

const captions = {
  invoke_agent: ["Instructions", "Output"],
  chat: ["Input", "Reply"],
  execute_tool: ["Arguments", "Result"],
};

export function drawSpan(span, stopRuns) {
  if (!span) return el("p.empty", "Select a span to read its instructions and output.");
  const [input, output] = captions[span.operation];
  const stop = withProperties(el("button", "Stop this run"), { id: "stop-run", onclick: () => stopRuns([span.id]) });
  return [
    el("div.heading",
      el("div", el("h3", span.name), el("p.muted", figures(span))),
      badge(span.status),
      span.operation === "invoke_agent" && !span.end && stop),
    el("div.texts", passage(input, span.input), passage(output, span.output)),
  ];
}

function figures({ id, kind, steps, usage, cost }) {
  const used = usage && `${count(usage.input)} in, ${count(usage.cache_read + usage.cache_write)} cached, ${count(usage.output)} out`;
  return facts(id, kind, steps && plural(steps, "step"), used, cost && `cost ${money(cost)}`);
}

function passage(caption, text) {
  return text && el("div", el("h2", caption), withProperties(el("pre.scrolls"), { textContent: text }));
}
