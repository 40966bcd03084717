// The recent traces.

import { useData } from "../live.js";
import { Badge, html } from "../ui.js";

/** @type {import("../views.js").View} */
export const traces = { name: "traces", title: "Traces", icon: "M4 6h10M8 12h12M11 18h6", Page };

function Page() {
  /** @type {{id: string, label: string, status: string}[]} */
  const list = useData("traces").data ?? [];
  return html`<div class="stack">${list.map((trace) => html`<p class="card" key=${trace.id}>${trace.label} <${Badge} status=${trace.status} /></p>`)}</div>`;
}
