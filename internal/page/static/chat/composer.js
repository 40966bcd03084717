// Where the owner writes: text, files and a reply.

import { toast } from "../actions.js";
import { useData } from "../live.js";
import { html, Icon, useEffect, useLayoutEffect, useRef } from "../ui.js";
import { Menu, useMenu } from "./commands.js";
import { currentDraft, editDraft, useDraft } from "./draft.js";
import { paperclip, size } from "./message.js";
import { send } from "./sending.js";

/**
 * @typedef {import("./commands.js").Command} Command
 * @typedef {{commands: Command[], files: number, file_bytes: number, all_bytes: number}} Setup
 */

const tallest = 200;
/** On a touch screen Enter makes a new line, and focus would bring up the keyboard unasked. */
const touch = matchMedia("(pointer: coarse)").matches;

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

/** @param {Event} event */
function dropReply(event) {
  event.preventDefault(); // Or Escape would also lead to the navigation.
  editDraft({ replyTo: undefined });
}

/** What goes with the text. @param {{draft: import("./draft.js").Draft}} props */
function Extras({ draft: { replyTo, files } }) {
  /** The second click of a double click would land on the next file. @param {MouseEvent} event @param {File} file */
  const remove = (event, file) => event.detail < 2 && editDraft({ files: files.filter((other) => other !== file) });
  return html`
    ${replyTo && html`<div class="replying">
      <p class="quote clipped">${replyTo.quote}</p>
      <button type="button" class="quiet" aria-label="Do not reply" onClick=${dropReply}>✕</button>
    </div>`}
    ${files.length > 0 && html`<div class="actions">
      ${files.map((file) => html`<span class="chip">
        <span class="clipped">${file.name}</span>
        <button type="button" class="quiet" aria-label="Remove ${file.name}"
          onClick=${(/** @type {MouseEvent} */ event) => remove(event, file)}>✕</button>
      </span>`)}
    </div>`}`;
}

/** @param {{attach: (files: File[]) => void}} props */
function Picker({ attach }) {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));
  const onChange = () => {
    if (!input.current) return;
    attach([...(input.current.files ?? [])]);
    input.current.value = "";
  };
  const open = () => input.current?.click();
  return html`
    <input ref=${input} type="file" multiple hidden onChange=${onChange} />
    <button type="button" class="quiet" aria-label="Attach files" title="Attach files" onClick=${open}>
      <${Icon} path=${paperclip} />
    </button>`;
}

/** @param {{onSend: () => void}} props */
export function Composer({ onSend }) {
  /** @type {Setup | undefined} */
  const setup = useData("chat/setup").data;
  const draft = useDraft();
  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const menu = useMenu(draft.text, setup?.commands ?? [], ({ name }) => {
    editDraft({ text: `/${name} ` });
    field.current?.focus();
  });

  useLayoutEffect(() => {
    if (!touch || draft.replyTo) field.current?.focus();
  }, [draft.replyTo?.id]);
  useLayoutEffect(() => {
    field.current?.style.setProperty("height", "auto");
    field.current?.style.setProperty("height", `${Math.min(field.current.scrollHeight, tallest)}px`);
  }, [draft.text]);

  /** @param {File[]} more */
  const attach = (more) => {
    const files = [...currentDraft().files, ...more];
    const problem = tooMuch(files, setup);
    if (problem) toast(problem, true);
    else editDraft({ files });
    field.current?.focus();
  };
  useDrop(attach);

  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    const message = currentDraft(); // After a first press it is empty, even if that has yet to be drawn.
    if (!message.text.trim() && message.files.length === 0) return;
    send(message);
    editDraft({ text: "", files: [], replyTo: undefined });
    field.current?.focus();
    onSend();
  };
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    // The Enter that ends the composing of Chinese or Japanese sends nothing. Safari marks it only by its code.
    if (event.isComposing || event.keyCode === 229 || event.shiftKey) return;
    if (menu.takes(event.key)) event.preventDefault();
    else if (event.key === "Escape" && draft.replyTo) dropReply(event);
    else if (event.key === "Enter" && (!touch || event.ctrlKey || event.metaKey)) submit(event);
  };
  const onInput = () => editDraft({ text: field.current?.value ?? "" });
  /**
   * A copy from a spreadsheet holds a picture beside its text, and the text is what is meant.
   * @param {ClipboardEvent} event
   */
  const onPaste = (event) => {
    const files = [...(event.clipboardData?.files ?? [])];
    if (files.length === 0 || event.clipboardData?.getData("text/plain")) return;
    event.preventDefault();
    attach(files);
  };

  const { chosen } = menu;
  return html`<form class="composer" onSubmit=${submit}>
    ${chosen && html`<${Menu} ...${menu} />`}
    <${Extras} draft=${draft} />
    <div class="line">
      <${Picker} attach=${attach} />
      <textarea ref=${field} rows="1" dir="auto" aria-label="Message" placeholder="Write, or type /"
        aria-controls=${chosen && "commands"} aria-activedescendant=${chosen && `command-${chosen.name}`}
        value=${draft.text} onInput=${onInput} onKeyDown=${onKeyDown} onPaste=${onPaste} />
      <button class="primary">Send</button>
    </div>
  </form>`;
}
