// One trace: what it came to, what it waits for, what failed, and its tree.

import { Action, Problem } from "../actions.js";
import { post, reading } from "../api.js";
import { chatName, duration, facts } from "../format.js";
import { useConnection, useData, useNow } from "../live.js";
import { asClosed, Request, requestKey } from "../needs/request.js";
import { link } from "../route.js";
import { useStanding } from "../standing.js";
import { Plain } from "../text.js";
import { moment } from "../time.js";
import { Badge, html, useEffect, useMemo, useState } from "../ui.js";
import { Changes } from "./changes.js";
import { sizeOf, statusOf, Title } from "./summary.js";
import { everySpan, treeOf, Waterfall } from "./waterfall.js";

/**
 * @typedef {import("./waterfall.js").Span} Span
 * @typedef {{id: string, spans: Span[], cut?: boolean, summary: import("./summary.js").Summary, failures?: Span[],
 *   changes?: unknown[]}} TraceData
 */

const failuresShown = 3;

/** @param {{id: string, selected: string, query: URLSearchParams}} props */
export function Trace({ id, selected, query }) {
  // A trace that is too large to show whole still holds the run that it was asked for by.
  /** @type {{data?: TraceData, error?: string}} */
  const { data, error } = useData(reading("trace", { id: selected.split("/")[0] || id }), { keep: true });
  const live = useConnection() === "live";
  const now = useNow(data && !data.summary.end ? 250 : 0);
  const tree = useMemo(() => treeOf(data?.spans), [data]);
  const root = data?.id;
  useEffect(() => {
    if (root && root !== id) location.replace(link(["traces", root, id], query));
  }, [root, id, query]);

  const back = html`<a class="link back" href=${link(["traces"], query)}>← All traces</a>`;
  if (!data) return html`${back}<${Problem} error=${error} />`;
  const { summary } = data;
  const { status, words } = statusOf(summary, live);
  const [start, end] = [Date.parse(summary.start), summary.end ? Date.parse(summary.end) : now];
  /** @param {string} span */
  const linkTo = (span) => link(["traces", data.id, ...span.split("/").filter(Boolean)], query);
  const failedCalls = everySpan(tree).filter((span) => span.operation === "execute_tool" && span.error);
  const place = summary.chat && `in ${chatName(summary.chat)}`;
  const stop = async () => {
    await post("stop-trace", { id: data.id });
  };
  return html`
    ${back}
    <${Problem} error=${error} />
    <div class="heading">
      <div>
        <h2><${Title} trace=${summary} /></h2>
        <p class="muted clipped">${facts(moment(summary.start), duration(end - start), place)}</p>
        <p class="muted clipped">${sizeOf(summary)}</p>
      </div>
      <${Badge} status=${status}>${words}<//>
      ${!summary.end && html`<${Action} id="stop-trace" class="danger" run=${stop}>Stop<//>`}
    </div>
    ${live && html`<${Retries} retries=${summary.retries} />`}
    <${Waits} key="waits ${data.id}" tree=${tree} />
    <${Failures} failures=${[...(data.failures ?? []), ...failedCalls]} linkTo=${linkTo} />
    <${Waterfall} tree=${tree} start=${start} end=${end} live=${live} selected=${selected} linkTo=${linkTo} />
    ${data.changes && html`<${Changes} key=${data.id} id=${data.id} />`}
    ${data.cut && html`<p class="empty">This trace is too large to show whole. Its figures cover all of it.</p>`}`;
}

/** @param {{retries: import("./summary.js").Summary["retries"]}} props */
function Retries({ retries = [] }) {
  return [...new Set(retries.map(({ problem }) => problem))].map((problem) => html`
    <p class="remark waiting" role="status"><b>Waiting to try the model again.</b> <${Plain} text=${problem} /></p>`);
}

/** @param {{tree: Span[]}} props */
function Waits({ tree }) {
  const needs = useData("needs").data;
  /** @type {import("../needs/request.js").RequestData[]} */
  const open = needs?.open ?? [];
  const runs = new Set(everySpan(tree).map((span) => span.id));
  const ours = open.filter((request) => runs.has(request.run ?? ""));
  return useStanding(ours, requestKey).standing.map(({ key, item, gone }) => html`
    <${Request} key=${key} request=${gone ? asClosed(item, needs.closed) : item} />`);
}

/** @param {{failures: Span[], linkTo: (span: string) => string}} props */
function Failures({ failures, linkTo }) {
  const [all, setAll] = useState(false);
  if (failures.length === 0) return null;
  const shown = all ? failures : failures.slice(0, failuresShown);
  return html`<nav class="failures" aria-label="Failures">
    ${shown.map((span) => html`<a key=${span.id} href=${linkTo(span.id)}>
      <b>${span.operation === "invoke_agent" ? span.label : span.name}</b> <${Plain} text=${span.error} />
    </a>`)}
    ${shown.length < failures.length && html`
      <button class="quiet" onClick=${() => setAll(true)}>${failures.length - shown.length} more</button>`}
  </nav>`;
}
