// Where the owner writes: text, files, a reply, and the menu of commands.

import { toast } from "../actions.js";
import { useData } from "../live.js";
import { textOf } from "../text.js";
import { html, Icon, useEffect, useLayoutEffect, useRef, useState } from "../ui.js";
import { paperclip, size } from "./message.js";
import { send } from "./sending.js";

/**
 * @typedef {{text: string, files: File[], replyTo?: import("./history.js").Message}} Draft
 * @typedef {(change: Partial<Draft>) => void} Edit
 * @typedef {{name: string, description: string, args?: string}} Command
 * @typedef {{commands: Command[], files: number, file_bytes: number, all_bytes: number}} Setup
 */

const storageKey = "vigil-draft";
const tallest = 200;
/** On a touch screen Enter makes a new line, and focus would bring up the keyboard unasked. */
const touch = matchMedia("(pointer: coarse)").matches;

/** @type {Draft} The draft outlasts a look at another view, and its text a reload. */
let kept = { text: sessionStorage.getItem(storageKey) ?? "", files: [] };

/** @returns {[Draft, Edit]} */
export function useDraft() {
  const [draft, setDraft] = useState(kept);
  const [edit] = useState(() => /** @type {Edit} */ ((change) => {
    kept = { ...kept, ...change };
    setDraft(kept);
    if (kept.text.length < 1 << 20) sessionStorage.setItem(storageKey, kept.text); // More may not fit, and is refused anyway.
  }));
  return [draft, edit];
}

/** @param {File[]} files @param {Setup} [setup] */
function tooMuch(files, setup) {
  if (!setup) return ""; // The daemon checks too.
  const large = files.find((file) => file.size > setup.file_bytes);
  if (large) return `${large.name} is larger than ${size(setup.file_bytes)}. Put it in the workspace and name it.`;
  const fits = files.length <= setup.files && files.reduce((sum, file) => sum + file.size, 0) <= setup.all_bytes;
  return fits ? "" : `A message takes ${setup.files} files of ${size(setup.all_bytes)} together. Send them in several.`;
}

/** @param {(files: File[]) => void} attach */
function useDrop(attach) {
  useEffect(() => {
    /** @param {DragEvent} event */
    const take = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") attach([...event.dataTransfer.files]);
    };
    const shown = new AbortController();
    addEventListener("dragover", take, { signal: shown.signal });
    addEventListener("drop", take, { signal: shown.signal });
    return () => shown.abort();
  });
}

/** @param {{commands: Command[], chosen?: Command, pick: (command: Command) => void}} props */
function Menu({ commands, chosen, pick }) {
  useLayoutEffect(() => document.getElementById(`command-${chosen?.name}`)?.scrollIntoView({ block: "nearest" }), [chosen]);
  return html`<ul id="commands" class="scrolls" role="listbox" aria-label="Commands" tabindex="-1">
    ${commands.map((command) => html`<li key=${command.name} id="command-${command.name}" role="option" aria-selected=${command === chosen} onClick=${() => pick(command)}>
      <code>/${command.name} <span class="muted">${command.args}</span></code><span class="muted">${command.description}</span>
    </li>`)}
  </ul>`;
}

/** @param {{draft: Draft, edit: Edit, onSend: () => void}} props */
export function Composer({ draft, edit, onSend }) {
  /** @type {Setup | undefined} */
  const setup = useData("chat/setup").data;
  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  // The place in the menu, which Escape closes with -1.
  const [place, setPlace] = useState(0);
  const typed = draft.text.match(/^\/([a-z]*)$/i)?.[1]?.toLowerCase();
  const commands = (typed !== undefined && place >= 0 && setup?.commands.filter(({ name }) => name.startsWith(typed))) || [];
  const chosen = commands[place % commands.length];

  useLayoutEffect(() => {
    if (!touch || draft.replyTo) field.current?.focus();
  }, [draft.replyTo]);
  useLayoutEffect(() => {
    field.current?.style.setProperty("height", "auto");
    field.current?.style.setProperty("height", `${Math.min(field.current.scrollHeight, tallest)}px`);
  }, [draft.text]);

  /** @param {File[]} more */
  const attach = (more) => {
    const files = [...kept.files, ...more];
    const problem = tooMuch(files, setup);
    if (problem) toast(problem, true);
    else edit({ files });
    field.current?.focus();
  };
  useDrop(attach);

  /** @param {Command} command */
  const pick = (command) => {
    edit({ text: `/${command.name} ` });
    field.current?.focus();
  };
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    if (!kept.text.trim() && kept.files.length === 0) return;
    send({ text: kept.text, files: kept.files, replyTo: kept.replyTo?.id ?? 0 });
    edit({ text: "", files: [], replyTo: undefined });
    field.current?.focus();
    onSend();
  };
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    // The Enter that ends the composing of Chinese or Japanese sends nothing. Safari marks it only by its code.
    if (event.isComposing || event.keyCode === 229 || event.shiftKey) return;
    const step = { ArrowDown: 1, ArrowUp: commands.length - 1 }[event.key];
    const whole = setup?.commands.some(({ name }) => `/${name}` === kept.text) && place === 0;
    if (chosen && step !== undefined) setPlace((place + step) % commands.length);
    else if (chosen && (event.key === "Tab" || (event.key === "Enter" && !whole))) pick(chosen);
    else if (chosen && event.key === "Escape") setPlace(-1);
    else if (event.key === "Escape") edit({ replyTo: undefined });
    else if (event.key === "Enter" && (!touch || event.ctrlKey || event.metaKey)) submit(event);
    else return;
    event.preventDefault();
  };
  const onInput = () => {
    setPlace(0);
    edit({ text: field.current?.value });
  };
  /** A copy from a spreadsheet holds a picture beside its text, and the text is what is meant. @param {ClipboardEvent} event */
  const onPaste = (event) => {
    const files = [...(event.clipboardData?.files ?? [])];
    if (files.length === 0 || event.clipboardData?.getData("text/plain")) return;
    event.preventDefault();
    attach(files);
  };
  const onPicked = () => {
    if (!picker.current) return;
    attach([...(picker.current.files ?? [])]);
    picker.current.value = "";
  };

  return html`<form class="composer" onSubmit=${submit}>
    ${chosen && html`<${Menu} commands=${commands} chosen=${chosen} pick=${pick} />`}
    ${draft.replyTo && html`<div class="replying">
      <p class="quote clipped">${textOf(draft.replyTo.body).slice(0, 200)}</p>
      <button type="button" class="quiet" aria-label="Do not reply" onClick=${() => edit({ replyTo: undefined })}>✕</button>
    </div>`}
    ${draft.files.length > 0 && html`<div class="actions">
      ${draft.files.map((file) => html`<span class="chip">
        <span class="clipped">${file.name}</span>
        <button type="button" class="quiet" aria-label="Remove ${file.name}" onClick=${() => edit({ files: draft.files.filter((other) => other !== file) })}>✕</button>
      </span>`)}
    </div>`}
    <div class="line">
      <input ref=${picker} type="file" multiple hidden onChange=${onPicked} />
      <button type="button" class="quiet" aria-label="Attach files" title="Attach files" onClick=${() => picker.current?.click()}><${Icon} path=${paperclip} /></button>
      <textarea ref=${field} rows="1" dir="auto" aria-label="Message" placeholder="Write, or / for commands" value=${draft.text}
        aria-controls=${chosen && "commands"} aria-activedescendant=${chosen && `command-${chosen.name}`}
        onInput=${onInput} onKeyDown=${onKeyDown} onPaste=${onPaste} />
      <button class="primary">Send</button>
    </div>
  </form>`;
}
