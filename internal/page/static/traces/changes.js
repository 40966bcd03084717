// What a trace has changed, with the button that puts it back.

import { Action, Problem } from "../actions.js";
import { post, reading } from "../api.js";
import { DiffLines } from "../diff.js";
import { useData } from "../live.js";
import { Plain, Text } from "../text.js";
import { html, useState } from "../ui.js";

/**
 * @typedef {{what: string, undone?: boolean, final?: boolean, diff?: string}} Change
 * @typedef {{changes?: Change[], more_changes?: number, undoable?: boolean}} Listing
 */

/** @param {{id: string}} props */
export function Changes({ id }) {
  /** @type {{data?: Listing, error?: string}} */
  const { data, error } = useData(reading("list-changes", { id }), { keep: true });
  const [undo, setUndo] = useState("");
  const start = async () => setUndo((await post("undo-on-page", { id })).data.id);
  return html`<section class="changes" aria-label="Changes">
    <div class="heading">
      <h2>Changes</h2>
      ${data?.undoable && html`<${Action} id="undo" run=${start}>Undo<//>`}
    </div>
    <${Problem} error=${error} />
    ${undo && html`<${Outcome} id=${undo} />`}
    ${data?.changes?.map((change) => html`<div>
      <p>
        <${Plain} class=${change.undone ? "undone" : ""} text=${change.what} />
        ${change.final && html` <span class="muted">(cannot be put back)</span>`}
      </p>
      ${change.diff && html`<${DiffLines} text=${change.diff} />`}
    </div>`)}
    ${data?.more_changes && html`<p class="muted">And ${data.more_changes} more.</p>`}
  </section>`;
}

/** What an undo has restored and left. @param {{id: string}} props */
function Outcome({ id }) {
  /** @type {import("./waterfall.js").Span | undefined} */
  const run = useData(reading("spans", { id })).data;
  return html`<${Text} class="outcome" role="status" markdown=${run?.output || run?.error || "Undoing"} />`;
}
