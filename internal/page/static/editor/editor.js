// The editor: a text area over numbered lines, with Save and what to do about a newer edit.

import { Problem, useAction } from "../actions.js";
import { html, useLayoutEffect, useRef } from "../ui.js";

/**
 * marks has a status for each line that is to be coloured, by its number. Each new target moves the caret to its line.
 * The children stand before the file's name.
 * @param {{
 *   file: import("./document.js").EditedFile, marks?: string[], target?: {line: number}, onCaret?: (line: number) => void,
 *   placeholder?: string, children?: import("../ui.js").Children
 * }} props
 */
export function Editor({ file, marks = [], target, onCaret, placeholder, children }) {
  const area = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const [saving, act] = useAction();
  const lines = file.text?.split("\n");
  const reportCaret = () => area.current && onCaret?.(area.current.value.slice(0, area.current.selectionStart).split("\n").length);
  useLayoutEffect(() => {
    if (!target?.line || !area.current || !lines) return;
    const end = lines.slice(0, target.line).join("\n").length;
    area.current.focus({ preventScroll: true });
    area.current.setSelectionRange(end, end);
    area.current.previousElementSibling?.children[target.line - 1]?.scrollIntoView({ block: "center" });
    reportCaret();
  }, [target, lines === undefined]);
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    act(file.save);
  };
  return html`<section class="card editor" onKeyDown=${onKeyDown}>
    <header class="actions">
      ${children}<h3 class="clipped">${file.name.path}</h3>
      <span class="state muted" role="status">${lines && (file.unsaved ? "Not saved" : "Saved")}</span>
      <button class="primary" aria-busy=${saving} aria-disabled=${!file.unsaved} aria-keyshortcuts="Control+S Meta+S" onClick=${() => act(file.save)}>Save</button>
    </header>
    <${Problem} error=${file.error ?? file.readOnly} />
    ${file.conflict
      ? html`<${Conflict} file=${file} conflict=${file.conflict} done=${() => area.current?.focus({ preventScroll: true })} />`
      : file.behind && html`<p class="remark waiting">The file has changed since you began. Save shows how, and overwrites nothing.</p>`}
    ${lines && html`<div class="scrolls"><div class="sheet">
      <div class="lines" aria-hidden="true">${lines.map((line, i) => html`<div class=${marks[i + 1] ?? ""}><span>${line}</span></div>`)}</div>
      <textarea ref=${area} aria-label=${file.name.path} value=${file.text} placeholder=${placeholder} readonly=${Boolean(file.readOnly)}
        spellcheck=${false} autocapitalize="off" onInput=${() => { file.type(area.current?.value ?? ""); reportCaret(); }} onKeyUp=${reportCaret} onClick=${reportCaret} />
    </div></div>`}
  </section>`;
}

/** @type {Record<string, string>} */
const diffStatuses = { "+": "done", "-": "failed", "@": "queued" };

/** @param {{file: import("./document.js").EditedFile, conflict: import("./document.js").Conflict, done: () => void}} props */
function Conflict({ file, conflict, done }) {
  return html`<div class="conflict remark waiting stack" role="alert">
    <p><b>Not saved.</b> The file has this newer edit, and your text is still below.
      ${conflict.overlap && " Where you both changed a line, combining marks both versions for you to choose from."}</p>
    <pre class="scrolls" tabindex="0">${conflict.diff.trimEnd().split("\n").map((line) => html`<div class=${diffStatuses[line.charAt(0)] ?? ""}>${line}</div>`)}</pre>
    <div class="actions">
      <button class="primary" onClick=${() => { file.combine(); done(); }}>Combine both</button>
      <button class="danger" onClick=${() => { file.discard(); done(); }}>Discard mine</button>
    </div>
  </div>`;
}
