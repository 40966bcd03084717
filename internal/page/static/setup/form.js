// What the set-up's forms share. A field keeps its own value, so a secret is gone once its form is.

import { Problem } from "../actions.js";
import { post } from "../api.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";

/** @typedef {import("../ui.js").Children} Children */
/** @typedef {Record<string, string>} Values */
/** @typedef {{text?: string, link?: string}} Done */
/** @typedef {{onDone: (done: Done) => void, onCancel?: () => void}} Ends */

/** A local model may first have to load. In milliseconds. */
const patience = 180_000;

/**
 * attempt runs an operation that tries something outside, and gives its result.
 * @param {string} op
 * @param {unknown} [value]
 */
export async function attempt(op, value) {
  return (await post(op, value, patience)).data;
}

/**
 * Form takes the keyboard when it opens. It shows a refusal beside its button, and keeps what was typed.
 * @param {{action: string, submit: (values: Values, button?: string) => Promise<void>, onCancel?: () => void,
 *   children?: Children, more?: Children}} props
 */
export function Form({ action, submit, onCancel, children, more }) {
  const [state, setState] = useState(/** @type {{busy?: boolean, error?: string}} */ ({}));
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));
  useLayoutEffect(() => {
    const first = form.current?.querySelector("[tabindex], a, input, select");
    if (first instanceof HTMLElement) first.focus();
  }, []);
  useLayoutEffect(() => form.current?.querySelector(".problem")?.scrollIntoView({ block: "nearest" }), [state.error]);
  /** @param {SubmitEvent} event */
  const onSubmit = async (event) => {
    event.preventDefault();
    if (state.busy || !form.current) return;
    const values = /** @type {Values} */ (Object.fromEntries(new FormData(form.current)));
    setState({ busy: true });
    try {
      await submit(values, event.submitter?.dataset.does);
      setState({});
    } catch (error) {
      setState({ error: /** @type {Error} */ (error).message });
    }
  };
  return html`<form ref=${form} class="stack" onSubmit=${onSubmit}>
    ${children}
    <${Problem} error=${state.error} />
    <div class="actions">
      <button class="primary" aria-busy=${Boolean(state.busy)}>${action}</button>
      ${more}
      ${onCancel && html`<button type="button" class="quiet" onClick=${onCancel}>Cancel</button>`}
      <span class="muted" role="status">${state.busy ? "Trying…" : ""}</span>
    </div>
  </form>`;
}

/** @param {{label: string, hint?: string, value?: string, secret?: boolean} & Record<string, unknown>} props */
export function Field({ label, hint, value = "", secret, ...rest }) {
  return html`<label class="field">
    <b>${label}</b>
    <input type=${secret ? "password" : "text"} defaultValue=${value}
      autocomplete=${secret ? "new-password" : "off"} autocapitalize="none" spellcheck=${false} ...${rest} />
    ${hint && html`<span class="muted">${hint}</span>`}
  </label>`;
}

/** @param {{label: string, name: string, options: string[], chosen: number, choose: (index: number) => void}} props */
export function Choice({ label, name, options, chosen, choose }) {
  /** @param {{currentTarget: HTMLSelectElement}} event */
  const onChange = (event) => choose(event.currentTarget.selectedIndex);
  return html`<label class="field">
    <b>${label}</b>
    <select name=${name} onChange=${onChange}>
      ${options.map((text, i) => html`<option selected=${i === chosen}>${text}</option>`)}
    </select>
  </label>`;
}

/** More hides the settings that few people need. @param {{children?: Children}} props */
export function More({ children }) {
  return html`<details><summary>More settings</summary><div class="stack">${children}</div></details>`;
}

/** A longer address is shown without its query, which may hold a whole manifest. */
const longestShown = 200;

/** Linked shows Vigil's own instructions, with their addresses as links. @param {{text: string}} props */
export function Linked({ text }) {
  return text.split(/(https:\/\/[a-z]\S*[\w/])/).map((part, i) => {
    if (i % 2 === 0) return part;
    const shown = part.length > longestShown ? `${part.split("?")[0]}?…` : part;
    return html`<a class="link" href=${part} target="_blank" rel="noreferrer">${shown}</a>`;
  });
}
