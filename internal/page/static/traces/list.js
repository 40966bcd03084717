// One page of traces, under those that are open.

import { count } from "../format.js";
import { useConnection } from "../live.js";
import { link } from "../route.js";
import { Plain } from "../text.js";
import { moment } from "../time.js";
import { html } from "../ui.js";
import { sizeOf, statusOf, Title } from "./summary.js";

/**
 * @typedef {import("./summary.js").Summary} Summary
 * @typedef {{open: Summary[], open_count: number, ended: Summary[], older?: number, unindexed?: number,
 *   agents: string[]}} Listing
 */

/** A few traces wait a moment for the index. More than this is a backlog, as after an upgrade. */
const backlog = 20;

/** Words and agents are looked for only in traces that have ended. @param {URLSearchParams} query */
export function isSearched(query) {
  return !query.has("q") && !query.has("agent");
}

/**
 * An outdated list, which is that of the last filters, takes no click: other traces are about to take its places.
 * @param {{listing: Listing, query: URLSearchParams, selected?: string, outdated?: boolean}} props
 */
export function List({ listing, query, selected, outdated }) {
  const { open, open_count: openCount, ended, older, unindexed = 0 } = listing;
  const live = useConnection() === "live";
  const filtered = [...query.keys()].some((name) => name !== "below");
  /** @param {Summary} trace */
  const entry = (trace) => html`
    <${Entry} key=${trace.id} trace=${trace} live=${live} query=${query} isSelected=${trace.id === selected} />`;
  /** @param {number} [below] */
  const pageAt = (below) => {
    const next = new URLSearchParams(query);
    if (below) next.set("below", String(below));
    else next.delete("below");
    return link(["traces"], next);
  };
  return html`
    ${filtered && html`<a key="clear" class="link clear" href="#traces">Clear the filters</a>`}
    ${open.length > 0 && html`<nav key="open" class="open scrolls" aria-label="Open traces" inert=${outdated}>
      <h2>${isSearched(query) ? "Open" : "Open, not searched"} (${openCount})</h2>
      ${open.map(entry)}
      ${openCount > open.length && html`<p class="empty">${openCount - open.length} more are open.</p>`}
    </nav>`}
    <nav key=${ended.length > 0 && query.toString()} class="ended scrolls" aria-label="Ended traces"
      inert=${outdated}>
      ${filtered && unindexed > (live ? backlog : 0) && html`
        <p class="warning">Not searchable yet: ${count(unindexed)}. Vigil indexes them while it runs.</p>`}
      ${ended.map(entry)}
      ${ended.length === 0 && html`
        <p class="empty">${filtered ? "No trace that has ended matches." : "None has ended yet."}</p>`}
    </nav>
    ${(older || query.has("below")) && html`<p key="pages" class="pages">
      ${query.has("below") && html`<a class="link" href=${pageAt()}>← Newest</a>`}
      ${older && html`<a class="link older" href=${pageAt(older)}>Older →</a>`}
    </p>`}`;
}

/** @param {{trace: Summary, live: boolean, query: URLSearchParams, isSelected: boolean}} props */
function Entry({ trace, live, query, isSelected }) {
  const { status, words } = statusOf(trace, live);
  const cause = (live && trace.retries?.[0]?.problem) || trace.failure;
  return html`<a class="trace ${status}" href=${link(["traces", trace.id], query)} aria-current=${isSelected}>
    <span class="dot" />
    <span class="clipped"><${Title} trace=${trace} /></span>
    <time class="muted">${moment(trace.start)}</time>
    <span class="muted clipped facts">${status !== "done" && html`<b>${words}</b>${" · "}`}${sizeOf(trace)}</span>
    ${cause && html`<${Plain} class="cause" text=${cause} />`}
  </a>`;
}
