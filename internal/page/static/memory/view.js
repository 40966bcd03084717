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
export const memory = {
  name: "memory",
  title: "Memory",
  icon: "M5 19V5a2 2 0 0 1 2-2h12v14H7a2 2 0 0 0 0 4h12M9 8h6",
  Page,
};

/** @param {{route: import("../route.js").Route}} props */
function Page({ route }) {
  /** @type {{data?: Name[], error?: string}} */
  const { data: names = [], error } = useData("memory");
  const path = route.parts.length > 0 ? ["memory", ...route.parts].join("/") : factsFile;
  const open = { agent: route.query.get("agent") ?? undefined, path };
  const file = useDocument(open);
  const headings = names.map(headingOf);
  return html`
    <nav class="card scrolls" aria-label="Memory files">
      ${names.map((name, i) => html`
        ${headings[i] !== headings[i - 1] && html`<h2>${headings[i]}</h2>`}
        <${FileLink} name=${name} current=${addressOf(name) === addressOf(open)} />`)}
      <${Problem} error=${error} />
    </nav>
    <${Editor} key=${addressOf(open)} file=${file}
      placeholder="Nothing is remembered yet. Write one fact on each line." />`;
}

/** @param {{name: Name, current: boolean}} props */
function FileLink({ name, current }) {
  return html`<a href=${addressOf(name)} aria-current=${current ? "page" : undefined}>
    <span class="clipped">${name.path.slice("memory/".length)}</span>
    <span class="dot ${isUnsaved(name) ? "waiting" : "saved"}" role="img" aria-label="Not saved" />
  </a>`;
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
