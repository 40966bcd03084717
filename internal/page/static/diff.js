// A unified diff, with its lines coloured.

import { html } from "./ui.js";

/** @type {Record<string, string>} */
const kinds = { "+": "added", "-": "removed", "@": "place", " ": "" };

/** worded says in words where a hunk begins. @param {string} line */
function worded(line) {
  return line.replace(/^@@ -[\d,]+ \+(\d+)[\d,]* @@/, (_, first) => `From line ${Math.max(first, 1)}`);
}

/** @param {{text: string}} props */
export function DiffLines({ text }) {
  const lines = text.replace(/\n$/, "").split("\n");
  const drawn = lines.map((line) => html`<span class=${kinds[line[0] ?? " "] ?? "file"}>${worded(line)}${"\n"}</span>`);
  return html`<pre class="diff">${drawn}</pre>`;
}
