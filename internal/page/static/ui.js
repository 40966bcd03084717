// What every view draws with. A value in html`…` becomes text or a property, and never markup.

import htm from "./lib/htm.js";
import { useState } from "./lib/hooks.js";
import { h } from "./lib/preact.js";

export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "./lib/hooks.js";

export const html = htm.bind(h);

/** @typedef {import("./lib/preact.js").ComponentChildren} Children */

/** @param {{path: string}} props */
export function Icon({ path }) {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${path} /></svg>`;
}

/** @param {{status: string, children?: Children}} props */
export function Badge({ status, children }) {
  return html`<span class="badge ${status}">${children ?? status}</span>`;
}

/** Problem shows an error, if there is one. @param {{error?: string}} props */
export function Problem({ error }) {
  return error ? html`<p class="problem" role="alert">${error}</p>` : null;
}

/** @type {(text: string, failed: boolean) => void} */
let showToast = () => {};

/** toast says something for a few seconds, in whichever view is open. @param {string} text */
export function toast(text, failed = false) {
  showToast(text, failed);
}

let toastTimer = 0;

/** Toasts is where toast speaks. A failure stays longer. */
export function Toasts() {
  const [shown, setShown] = useState(/** @type {{text: string, failed: boolean} | null} */ (null));
  showToast = (text, failed) => {
    setShown({ text, failed });
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => setShown(null), failed ? 20_000 : 5000);
  };
  return html`<div id="toasts" role="status">
    ${shown && html`<p class="toast ${shown.failed ? "failed" : "done"}">
      <span>${shown.text}</span><button class="quiet" aria-label="Dismiss" onClick=${() => setShown(null)}>✕</button>
    </p>`}
  </div>`;
}

/**
 * useAction runs one action at a time. It toasts the error, or the text of a command's answer.
 * @returns {[busy: boolean, act: (action: () => Promise<any>) => Promise<void>]}
 */
export function useAction() {
  const [busy, setBusy] = useState(false);
  return [busy, async (action) => {
    if (busy) return;
    setBusy(true);
    try {
      const answer = await action();
      if (answer?.text) toast(answer.text);
    } catch (error) {
      toast(/** @type {Error} */ (error).message, true);
    }
    setBusy(false);
  }];
}

/**
 * Action is a button for useAction. While busy it is not disabled, which would take the keyboard's focus away.
 * @param {{run: () => Promise<any>, children?: Children} & Record<string, unknown>} props
 */
export function Action({ run, children, ...rest }) {
  const [busy, act] = useAction();
  return html`<button type="button" aria-busy=${busy} onClick=${() => act(run)} ...${rest}>${children}</button>`;
}
