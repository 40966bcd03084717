// What is failing.

import { useData } from "../live.js";
import { html } from "../ui.js";

/** @type {import("../views.js").View} */
export const needs = { name: "needs", title: "Needs you", icon: "M6 9a6 6 0 0 1 12 0c0 6 2 7 2 8H4c0-1 2-2 2-8M10 21h4", Page };

function Page() {
  /** @type {{name: string, problem?: string}[]} */
  const parts = useData("status").data?.parts ?? [];
  return html`<div class="stack">${parts.map((part) => html`<p class="card">${part.name}: ${part.problem ?? "ok"}</p>`)}</div>`;
}
