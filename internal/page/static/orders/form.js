// A form that is open for as long as it has a draft, and so outlives a reload.

import { Problem, useAction } from "../actions.js";
import { newKey } from "../api.js";
import { keep, kept, useKept } from "../typed.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";

/**
 * @typedef {Record<string, string>} Values
 * @typedef {{key: string, values: Values}} Draft
 * @typedef {{name: string, label: string, hint?: string, choices?: string[][], long?: boolean, required?: boolean,
 *   rare?: boolean}} Field
 */

/**
 * Opener is the button that opens the form of the same name, or goes to it. It never discards a draft.
 * @param {{name: string, start?: Values, children?: import("../ui.js").Children}} props
 */
export function Opener({ name, start = {}, children }) {
  const [draft, setDraft] = useKept(name, /** @type {Draft | undefined} */ (undefined));
  const open = () => (draft ? focusIn(name) : setDraft({ key: newKey(), values: start }));
  return html`<button type="button" id="${name}/opener" aria-expanded=${Boolean(draft)} onClick=${open}>
    ${children}
  </button>`;
}

/** @param {string} name */
function focusIn(name) {
  document.getElementById(name)?.querySelector("label")?.control?.focus();
}

/**
 * `send` gets the draft's key, which is the same for each try. `verb` is the caption of the button that sends,
 * and `done` what it says afterwards. A form that was sent stays until it is closed, so that nothing else comes under
 * the pointer.
 * @typedef {{name: string, title: string, note?: string, verb: string, done: string,
 *   fields: (values: Values) => Field[], send: (key: string, values: Values) => Promise<unknown>}} FormProps
 * @param {FormProps} props
 */
export function Form(props) {
  const [draft] = useKept(props.name, /** @type {Draft | undefined} */ (undefined));
  const [sent, setSent] = useState(/** @type {Draft | undefined} */ (undefined));
  const shown = draft ?? sent;
  return shown && html`
    <${OpenForm} key=${shown.key} ...${props} draft=${shown} isSent=${shown.key === sent?.key} setSent=${setSent} />`;
}

/** @param {FormProps & {draft: Draft, isSent: boolean, setSent: (draft?: Draft) => void}} props */
function OpenForm({ name, title, note, verb, done, fields, send, draft, isSent, setSent }) {
  const [error, setError] = useState("");
  const [busy, act] = useAction();
  const opener = `${name}/opener`;
  useLayoutEffect(() => {
    if (document.activeElement?.id === opener) focusIn(name);
  }, [name, opener]);
  const close = () => {
    document.getElementById(opener)?.focus();
    keep(name, undefined);
    setSent(undefined);
  };
  const trySending = async () => {
    try {
      const answer = await send(draft.key, draft.values);
      setError("");
      document.getElementById(name)?.querySelector("button")?.focus(); // A field would lose it.
      setSent(draft);
      keep(name, undefined);
      return answer;
    } catch (refusal) {
      setError(/** @type {Error} */ (refusal).message);
      return undefined;
    }
  };
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    if (!isSent) act(trySending);
  };
  /** @param {{target: HTMLInputElement}} event */
  const type = ({ target }) => keep(name, { ...draft, values: { ...kept(name)?.values, [target.name]: target.value } });
  /** @param {Field} field */
  const draw = (field) => html`
    <${Input} key=${field.name} field=${field} value=${draft.values[field.name]} disabled=${isSent}
      onInput=${type} />`;
  const all = fields(draft.values);
  const rare = all.filter((field) => field.rare);
  const rareAtFirst = useRef(rare.some((field) => draft.values[field.name])).current;
  return html`<form id=${name} class="card stack" aria-label=${title} onSubmit=${submit}>
    <div><h2>${title}</h2>${note && html`<p class="muted">${note}</p>`}</div>
    <div class="fields">${all.filter((field) => !field.rare).map(draw)}</div>
    ${rare.length > 0 && html`<details open=${rareAtFirst}>
      <summary>More options</summary>
      <div class="fields">${rare.map(draw)}</div>
    </details>`}
    <div class="actions">
      <button class="primary spendable" aria-busy=${busy} aria-disabled=${isSent}>${isSent ? done : verb}</button>
      <button type="button" class="close" onClick=${close}>${isSent ? "Close" : "Cancel"}</button>
    </div>
    <${Problem} error=${error} />
  </form>`;
}

/**
 * @param {{field: Field, value?: string, disabled: boolean,
 *   onInput: (event: {target: HTMLInputElement}) => void}} props
 */
function Input({ field: { name, label, hint, choices, long, required }, value, disabled, onInput }) {
  const common = { name, required, disabled, onInput, value: value ?? choices?.[0]?.[0] ?? "" };
  const options = choices?.map(([choice, caption]) => html`<option value=${choice}>${caption}</option>`);
  return html`<label class=${long ? "long" : ""}>
    <b>${label}</b>
    ${options && html`<select ...${common}>${options}</select>`}
    ${!options && html`<${long ? "textarea" : "input"} autocomplete="off" ...${common} />`}
    ${hint && html`<small class="muted">${hint}</small>`}
  </label>`;
}
