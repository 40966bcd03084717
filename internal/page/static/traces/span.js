// The selected span's instructions and output.

import { Action, Problem } from "../actions.js";
import { post, reading } from "../api.js";
import { count, facts, money, plural, tokens } from "../format.js";
import { useData } from "../live.js";
import { html, useLayoutEffect, useRef } from "../ui.js";

/** @typedef {import("./waterfall.js").Span} Span */

const captions = {
  invoke_agent: ["Instructions", "Output"], chat: ["Input", "Reply"], execute_tool: ["Arguments", "Result"],
};

/** @param {{id: string, onLoad: () => void}} props */
export function SpanDetail({ id, onLoad }) {
  /** @type {{data?: Span, error?: string}} */
  const { data: run, error } = useData(reading("spans", { id: id.split("/")[0] ?? "" }));
  const span = run && [run, ...(run.spans ?? [])].find((each) => each.id === id);
  const loaded = useRef(false);
  useLayoutEffect(() => {
    if (span && !loaded.current) onLoad();
    loaded.current = Boolean(span);
  });
  if (!span) return html`<${Problem} error=${error} />`;
  const [input, output] = captions[span.operation];
  const inputs = (span.operation === "execute_tool" && argumentsOf(span.input ?? "")) || [[input, span.input]];
  const stop = async () => {
    await post("stop", { id: span.id });
  };
  return html`<div id="span">
    <div class="heading">
      <div class="muted">
        ${span.branch && html`<p class="branch">${total(span.branch)}</p>`}
        <p>${span.branch && "By itself: "}${figures(span)}</p>
      </div>
      ${span.operation === "invoke_agent" && !span.end && html`<${Action} class="danger" run=${stop}>Stop this run<//>`}
    </div>
    ${[...inputs, [output, span.output]].map(([caption, text]) => text && html`<div>
      <h2>${caption}</h2><pre class="scrolls" tabindex="0">${text}</pre>
    </div>`)}
  </div>`;
}

/** @param {NonNullable<Span["branch"]>} branch */
function total({ runs, usage, cost }) {
  const spent = facts(`${count(tokens(usage))} tokens`, cost && `cost ${money(cost)}`);
  return `With the ${plural(runs - 1, "run")} below it: ${spent}`;
}

/** A run is named by its id, which /undo and /trace take. @param {Span} span */
function figures({ id, kind, steps, usage, cost, exposed_by: exposedBy, reached }) {
  const cached = usage ? usage.cache_read + usage.cache_write : 0;
  return facts(
    steps && plural(steps, "step"),
    usage && `${count(usage.input)} in, ${count(cached)} cached, ${count(usage.output)} out`,
    cost && `cost ${money(cost)}`,
    exposedBy && `exposed by ${exposedBy}`,
    reached && `reached ${reached}`,
    kind && `${kind} run ${id}`,
  );
}

/**
 * argumentsOf lists a call's arguments by name, so that a command or a file reads as it was written.
 * @param {string} json
 */
export function argumentsOf(json) {
  const args = parse(json) ?? parseCut(json);
  if (!args || typeof args !== "object" || Array.isArray(args)) return undefined;
  /** @param {unknown} value */
  const written = (value) => (value && typeof value === "string" ? value : JSON.stringify(value, null, 2));
  return Object.entries(args).map(([name, value]) => [name, written(value)]);
}

/**
 * parse keeps the digits of a number that is too long for JavaScript, such as an id.
 * @param {string} json @returns {unknown}
 */
function parse(json) {
  try {
    return JSON.parse(json, (_, value, /** @type {{source?: string} | undefined} */ context = undefined) =>
      (Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source) || value);
  } catch {
    return undefined;
  }
}

/**
 * parseCut closes arguments that were cut short within a text, such as a long file's, even in the middle of an escape.
 * @param {string} json
 */
function parseCut(json) {
  if (!json.endsWith("…")) return undefined;
  const longestEscape = 6;
  for (let drop = 1; drop <= longestEscape; drop++) {
    const args = parse(`${json.slice(0, -drop)}…"}`);
    if (args) return args;
  }
  return undefined;
}
