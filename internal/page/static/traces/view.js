// The list of traces beside the one that is selected. The address is #traces/TRACE/RUN/CALL?FILTER.

import { Problem } from "../actions.js";
import { reading } from "../api.js";
import { useData } from "../live.js";
import { html, useRef } from "../ui.js";
import { Filters, searchOf, useWords } from "./filters.js";
import { isSearched, List } from "./list.js";
import { Trace } from "./trace.js";

/** @type {import("../views.js").View} */
export const traces = { name: "traces", title: "Traces", icon: "M4 6h10M8 12h12M11 18h6", Page };

/** @param {{route: import("../route.js").Route}} props */
function Page({ route: { parts: [chosen, ...span], query } }) {
  /** @type {{data?: import("./list.js").Listing, error?: string, outdated?: boolean}} */
  const { data, error, outdated } = useData(reading("search", searchOf(query)), { keep: true });
  const words = useWords(query);
  const id = useShown(chosen, query, data);
  return html`
    <section class="card list ${chosen ? "behind" : ""}">
      <${Filters} query=${query} words=${words} agents=${data?.agents ?? []} />
      <${Problem} error=${error} />
      ${data && html`<${List} listing=${data} query=${query} selected=${id}
        outdated=${outdated || words.unsearched} />`}
    </section>
    <section class="card detail scrolls ${chosen ? "" : "behind"}" key=${id}>
      ${id ? html`<${Trace} id=${id} selected=${span.join("/")} query=${query} />`
        : html`<p class="empty">Each chat turn, heartbeat and job appears here as it runs.</p>`}
    </section>`;
}

/**
 * useShown gives the trace on show. With none chosen, it is the first that was seen under the present filters.
 * A later one would take its place under a pointer that is on Stop.
 * @param {string | undefined} chosen @param {URLSearchParams} query @param {import("./list.js").Listing} [listing]
 */
function useShown(chosen, query, listing) {
  /** @type {{filters?: string, stale?: typeof listing, id?: string}} */
  const shown = useRef({}).current;
  if (shown.filters !== query.toString()) { // The listing is still that of the old filters.
    Object.assign(shown, { filters: query.toString(), stale: listing, id: undefined });
  }
  const fresh = listing === shown.stale ? undefined : listing;
  const open = isSearched(query) ? fresh?.open[0] : undefined;
  shown.id = chosen ?? shown.id ?? (open ?? fresh?.ended[0])?.id;
  return shown.id;
}
