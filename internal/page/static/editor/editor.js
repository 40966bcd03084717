// The editor: a text area over numbered lines, with Save and what to do about a newer edit.

import { Action, Problem, toast } from "../actions.js";
import { DiffLines } from "../diff.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";

/** @typedef {import("./document.js").EditedFile} EditedFile */

/**
 * Remarks stand below the text, where they move nothing.
 * @param {object} props
 * @param {EditedFile} props.file
 * @param {string[]} [props.marks] a status for each line that is to be coloured, by its number
 * @param {{line: number}} [props.target] each new one moves the caret to its line
 * @param {(line: number) => void} [props.onCaret]
 * @param {string} [props.placeholder]
 * @param {import("../ui.js").Children} [props.children] what stands before the file's name
 */
export function Editor({ file, marks = [], target, onCaret, placeholder, children }) {
  const area = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const [saving, save] = useSave(file);
  const lines = file.text?.split("\n");
  const reportCaret = () => {
    if (area.current) onCaret?.(area.current.value.slice(0, area.current.selectionStart).split("\n").length);
  };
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
    save();
  };
  const onInput = () => {
    file.type(area.current?.value ?? "");
    reportCaret();
  };
  const revert = async () => {
    if (file.canRestore) file.restore();
    else if (file.unsaved) file.discard();
  };
  return html`<section class="card editor" onKeyDown=${onKeyDown}>
    <header class="actions">
      <div class="title">
        <div class="actions">${children}<h2 class="name clipped">${file.name.path.split("/").at(-1)}</h2></div>
        <span class="state muted" role="status">${lines && (file.unsaved ? "Not saved" : "Saved")}</span>
      </div>
      <${Action} class="quiet revert" aria-disabled=${!file.unsaved && !file.canRestore} run=${revert}>
        ${file.canRestore ? "Restore" : "Revert"}
      <//>
      <button class="primary" aria-busy=${saving} aria-disabled=${!file.unsaved} aria-keyshortcuts="Control+S Meta+S"
        onClick=${save}>Save</button>
    </header>
    ${lines && html`<div class="scrolls"><div class="sheet">
      <div class="lines" aria-hidden="true">
        ${lines.map((line, i) => html`<div class=${marks[i + 1] ?? ""}><span>${line}</span></div>`)}
      </div>
      <textarea ref=${area} aria-label=${file.name.path} value=${file.text} placeholder=${placeholder}
        readonly=${Boolean(file.readOnly)} spellcheck=${false} autocapitalize="off"
        onInput=${onInput} onKeyUp=${reportCaret} onClick=${reportCaret} />
    </div></div>`}
    <${Problem} error=${file.error ?? file.readOnly} />
    <${NewerEdit} file=${file} done=${() => area.current?.focus({ preventScroll: true })} />
  </section>`;
}

/**
 * Unlike other actions, a save that follows another is never dropped, as it may hold more. It waits its turn.
 * @param {EditedFile} file @returns {[saving: boolean, save: () => void]}
 */
function useSave(file) {
  const [waiting, setWaiting] = useState(0);
  const queue = useRef(Promise.resolve());
  const save = () => {
    setWaiting((n) => n + 1);
    queue.current = queue.current
      .then(file.save)
      .catch((error) => toast(error.message, true))
      .finally(() => setWaiting((n) => n - 1));
  };
  return [waiting > 0, save];
}

/** @param {{file: EditedFile, done: () => void}} props */
function NewerEdit({ file, done }) {
  const { conflict } = file;
  if (!conflict) {
    const warning = "The file has changed since you began. Save shows how, and overwrites nothing.";
    return file.behind && html`<p class="remark waiting">${warning}</p>`;
  }
  /** @param {() => void} choice */
  const choose = (choice) => async () => {
    choice();
    done();
  };
  return html`<div class="conflict remark waiting stack" role="alert">
    <p><b>Not saved.</b> The file has this newer edit, and your text is still above.
      ${conflict.overlap && " Where the two meet, combining marks both versions for you to choose from."}</p>
    <div class="scrolls" tabindex="0"><${DiffLines} text=${conflict.diff} /></div>
    <div class="actions">
      <${Action} class="primary" run=${choose(file.combine)}>Combine both<//>
      <${Action} class="danger" run=${choose(file.discard)}>Discard mine<//>
    </div>
  </div>`;
}
