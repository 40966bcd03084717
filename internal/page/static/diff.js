// A unified diff, with its lines coloured.

import { html } from "./ui.js";

/** @type {Record<string, string>} */
const kinds = { "+": "added", "-": "removed", "@": "place", " ": "" };

/** @param {{text: string}} props */
export function DiffLines({ text }) {
  const lines = text.replace(/\n$/, "").split("\n");
  const drawn = lines.map((line) => html`<span class=${kinds[line[0] ?? " "] ?? "file"}>${line}${"\n"}</span>`);
  return html`<pre class="diff">${drawn}</pre>`;
}
