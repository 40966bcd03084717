// How the page does something for a person, and says what came of it.

import { parse, plainParts, Text } from "./text.js";
import { sleep } from "./time.js";
import { html, useLayoutEffect, useRef, useState } from "./ui.js";

/** An action stays busy at least this long, in milliseconds, so that two quick presses count as one. */
const doublePress = 500;

/**
 * useAction runs one action at a time, and ignores a second press that follows quickly.
 *
 * What the action throws, such as an operation's refusal, is shown as an error. The `text` of an answer is shown as
 * a success. Return nothing to say nothing.
 * @returns {[busy: boolean, act: (action: () => Promise<any>) => Promise<void>]}
 */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const running = useRef(false); // State would tell only after the next drawing.
  /** @param {() => Promise<any>} action */
  const act = async (action) => {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    const rested = sleep(doublePress);
    try {
      const answer = await action();
      if (answer?.text) toast(answer.text);
    } catch (error) {
      toast(/** @type {Error} */ (error).message, true);
    }
    await rested;
    running.current = false;
    setBusy(false);
  };
  return [busy, act];
}

/**
 * Action is a button for useAction. Other properties go to the button. It also ignores the second click of a double
 * click whose first went to a button that stood in its place.
 *
 * While busy it is not disabled, which would take the keyboard's focus away.
 * @param {{run: () => Promise<any>, children?: import("./ui.js").Children} & Record<string, unknown>} props
 */
export function Action({ run, children, ...rest }) {
  const [busy, act] = useAction();
  /** @param {MouseEvent} event */
  const onClick = (event) => event.detail < 2 && act(run);
  return html`<button type="button" aria-busy=${busy} onClick=${onClick} ...${rest}>${children}</button>`;
}

/**
 * Aimed is an Action for what must not be pressed unread: see steady.js. Give it a key that changes with its meaning.
 * @param {Parameters<typeof Action>[0]} props
 */
export function Aimed(props) {
  return html`<${Action} data-aimed ...${props} />`;
}

/** Problem shows an error, if there is one. @param {{error?: string}} props */
export function Problem({ error }) {
  return error ? html`<${Text} class="problem" role="alert" parts=${plainParts(error)} />` : null;
}

/** @typedef {{parts: import("./text.js").Part[], failed: boolean}} Toast */

/** @type {(toast: Toast | null) => void} */
let showToast = () => {};
let toastTimer = 0;

function hideToast() {
  showToast(null);
}

/**
 * toast says something for a few seconds, in whichever view is open. A failure stays longer.
 * @param {string} text Markdown, or for a failure plain text, since errors quote patterns and paths
 */
export async function toast(text, failed = false) {
  showToast({ parts: failed ? plainParts(text) : await parse(text), failed });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, failed ? 20_000 : 5000);
}

/** Toasts is where toast speaks: within the top bar, where it covers nothing. */
export function Toasts() {
  const [shown, setShown] = useState(/** @type {Toast | null} */ (null));
  showToast = setShown;
  return html`<div id="toasts" role="status">
    ${shown && html`<${Said} ...${shown} dismiss=${hideToast} />`}
  </div>`;
}

/** What does not fit the bar is shown when the person asks for it. @param {Toast & {dismiss: () => void}} props */
function Said({ parts, failed, dismiss }) {
  const words = useRef(/** @type {HTMLElement | null} */ (null));
  const whole = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const [cut, setCut] = useState(false);
  useLayoutEffect(() => setCut(Boolean(words.current && words.current.scrollHeight > words.current.clientHeight)));
  const showWhole = () => {
    clearTimeout(toastTimer);
    whole.current?.showModal();
  };
  return html`<div class="toast ${failed ? "failed" : "done"}">
    <div class="words" ref=${words}><${Text} inline parts=${parts} /></div>
    <button class="quiet dismiss" aria-label="Dismiss" onClick=${dismiss}>✕</button>
    ${cut && html`<button class="quiet" onClick=${showWhole}>More</button>`}
    ${cut && html`<dialog ref=${whole} class="card" aria-label="The whole message" onClose=${dismiss}>
      <button class="quiet" aria-label="Dismiss" onClick=${dismiss}>✕</button>
      <${Text} parts=${parts} />
    </dialog>`}
  </div>`;
}
