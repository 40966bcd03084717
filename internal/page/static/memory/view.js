// Memory: MEMORY.md and the notes, to read and to correct.

import { Problem } from "../actions.js";
import { isUnsaved, useDocument } from "../editor/document.js";
import { Editor } from "../editor/editor.js";
import { useData } from "../live.js";
import { link } from "../route.js";
import { html } from "../ui.js";

/** @typedef {import("../editor/document.js").Name} Name */

const factsFile = "memory/MEMORY.md";

/** @type {import("../views.js").View} */
export const memory = { name: "memory", title: "Memory", icon: "M5 19V5a2 2 0 0 1 2-2h12v14H7a2 2 0 0 0 0 4h12M9 8h6", Page };

/** @param {{route: import("../route.js").Route}} props */
function Page({ route }) {
  /** @type {{data?: Name[], error?: string}} */
  const { data: names = [], error } = useData("memory");
  const open = { agent: route.query.get("agent") ?? undefined, path: route.parts.length > 0 ? ["memory", ...route.parts].join("/") : factsFile };
  const file = useDocument(open);
  return html`
    <nav class="card scrolls" aria-label="Memory files">
      <${Problem} error=${error} />
      ${names.map((name, i) => html`
        ${headingOf(name) !== (names[i - 1] && headingOf(names[i - 1] ?? name)) && html`<h2>${headingOf(name)}</h2>`}
        <a href=${addressOf(name)} aria-current=${name.path === open.path && name.agent === open.agent ? "page" : undefined}>
          <span class="clipped">${name.path.slice("memory/".length)}</span>${isUnsaved(name) && html`<span class="dot waiting" role="img" aria-label="Not saved" />`}
        </a>`)}
    </nav>
    <${Editor} key=${addressOf(open)} file=${file} placeholder="Nothing is remembered yet. Write one fact on each line." />`;
}

/** @param {Name} name */
function headingOf({ agent, path }) {
  if (agent) return `Agent ${agent}`;
  return path === factsFile ? "Always in mind" : "Notes";
}

/** @param {Name} name */
function addressOf({ agent, path }) {
  return link(path.split("/"), new URLSearchParams(agent ? { agent } : {}));
}
