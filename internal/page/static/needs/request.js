// One thing that waits for a person, or did. Needs you, Chat and a trace all draw it with Request.

import { Action, Aimed, useAction } from "../actions.js";
import { get, post, reading } from "../api.js";
import { DiffLines } from "../diff.js";
import { useConnection } from "../live.js";
import { link } from "../route.js";
import { useChanged, useHeight, useStanding } from "../standing.js";
import { Text } from "../text.js";
import { moment } from "../time.js";
import { useKept } from "../typed.js";
import { Badge, html, useEffect, useRef, useState } from "../ui.js";

/**
 * @typedef {{label: string, op: string, args: object, look?: string}} Button
 * @typedef {(op: string, args: object) => Promise<any>} Perform
 * @typedef {object} RequestData
 * @property {string} id
 * @property {string} kind
 * @property {string} [run]
 * @property {string} title
 * @property {string} [subject]
 * @property {string} [reason]
 * @property {string} created
 * @property {string} [expires]
 * @property {boolean} [question]
 * @property {string} [obstacle] why it can only be refused
 * @property {Button[]} [actions] only an open request has them
 * @property {string} [outcome] what became of a closed one
 * @typedef {{id: string, created: string, outcome: string}} Outcome
 */

/** @type {Record<string, string>} */
const captions = { question: "Question", change: "Held change", lasting: "Held change", ceiling: "Long answer" };

/**
 * Each button holds an operation and its request. One that is no longer offered stays, disabled.
 * @param {{buttons: Button[], perform?: Perform}} props
 */
export function Buttons({ buttons, perform = post }) {
  const { standing } = useStanding(buttons, ({ op, args }) => op + JSON.stringify(args));
  return html`<div class="actions">
    ${standing.map(({ key, item: { label, op, args, look }, gone }) => html`
      <${Aimed} key=${key} class=${look} disabled=${gone} run=${() => perform(op, args)}>${label}<//>`)}
  </div>`;
}

/** An id can be put again once it is closed. @param {{id: string, created: string}} request */
export function requestKey({ id, created }) {
  return `${id} ${created}`;
}

/**
 * asClosed gives a request that has left the open ones, with what became of it.
 * @param {RequestData} request @param {Outcome[]} [outcomes] @returns {RequestData}
 */
export function asClosed(request, outcomes = []) {
  const known = outcomes.findLast((each) => requestKey(each) === requestKey(request));
  return { ...request, actions: undefined, outcome: known?.outcome ?? "No longer open." };
}

/** The card shows the outcome, so there is nothing for a toast to say. @type {Perform} */
async function perform(op, args) {
  await post(op, args);
}

/**
 * A request that closes while it is on show keeps its words and its height, so that nothing below it moves.
 * @param {{request: RequestData, linked?: boolean}} props
 */
export function Request({ request, linked }) {
  const { actions, outcome } = request;
  const last = useRef(request);
  if (actions) last.current = request;
  const { id, kind, run, title, created, expires, question } = last.current;
  const wasOpen = Boolean(last.current.actions);
  const height = useHeight(wasOpen && !actions);
  const status = outcome ? "queued" : "waiting";
  return html`<article class="card need ${status}" ...${height}>
    <header>
      <${Badge} status=${status}>${captions[kind] ?? "Approval"}<//>
      <span class="muted">
        ${moment(created)}${expires && html`<span class="until"> · open until ${moment(expires)}</span>`}
      </span>
      ${linked && run && html`<span class="links"><a class="link" href=${link(["traces", run])}>Trace</a></span>`}
    </header>
    <p class="title">${title}</p>
    <${Subject} request=${last.current} open=${Boolean(actions)} />
    ${wasOpen && html`<${Reasons} request=${last.current} />`}
    ${actions && html`<${Buttons} buttons=${actions} perform=${perform} />`}
    ${outcome && html`<p class="outcome">${outcome}</p>`}
    ${question && html`<${Answer} id=${id} open=${Boolean(actions)} />`}
  </article>`;
}

/** An obstacle that comes later takes the reason's room. @param {{request: RequestData}} props */
function Reasons({ request: { reason, obstacle } }) {
  const height = useHeight(useChanged(obstacle));
  if (!reason && !obstacle) return null;
  return html`<div ...${height}>
    ${obstacle && html`<p class="warning">This can no longer be accepted: ${obstacle}.</p>`}
    ${reason && html`<p class="said muted">${reason}</p>`}
  </div>`;
}

/**
 * Only a question is Markdown. What is to be approved is shown exactly.
 * @param {{request: RequestData, open: boolean}} props
 */
function Subject({ request, open }) {
  const { id, kind, subject = "", question } = request;
  if (kind === "change") return html`<${Diff} id=${id} excerpt=${subject} open=${open} />`;
  if (question) return html`<${Text} markdown=${subject} />`;
  return subject && html`<pre dir="ltr">${subject}</pre>`;
}

/** @param {{id: string, open: boolean}} props */
function Answer({ id, open }) {
  const [text, setText] = useKept(`needs/answer/${id}`, "");
  const [busy, act] = useAction();
  if (!open) return text && !busy && html`<p class="said muted">Not sent: ${text}</p>`;
  const send = async () => {
    await perform("answer", { id, text: text.trim() });
    setText(undefined);
  };
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    act(send);
  };
  /** @param {{currentTarget: HTMLInputElement}} event */
  const onInput = (event) => setText(event.currentTarget.value);
  return html`<form onSubmit=${submit}>
    <input aria-label="Your answer" placeholder="Your answer" required value=${text} onInput=${onInput} />
    <button class="primary" aria-busy=${busy}>Send</button>
  </form>`;
}

/**
 * A held change never alters, so its pages are read once each. The first can change the card's height, so the card's
 * buttons stay unseen until it has come.
 * @param {{id: string, excerpt: string, open: boolean}} props
 */
function Diff({ id, excerpt, open }) {
  const [pages, setPages] = useState(/** @type {{diff: string, more: boolean}[]} */ ([]));
  const [hasFailed, setFailed] = useState(false);
  const connection = useConnection();
  useEffect(() => {
    if (!open || pages.length > 0) return;
    // A read that fails is tried again when the daemon is back, or by the button below.
    get(reading("diff", { id, page: 1 }))
      .then((first) => setPages((read) => (read.length ? read : [first])), () => setFailed(true));
  }, [id, open, connection]);
  const readOn = async () => setPages([...pages, await get(reading("diff", { id, page: pages.length + 1 }))]);
  return html`
    <${DiffLines} text=${pages.map((page) => page.diff).join("") || excerpt} />
    ${open && pages.length === 0 && !hasFailed && html`<span class="unread" hidden />`}
    ${open && (pages.at(-1)?.more ?? hasFailed) && html`<p class="actions">
      <span class="warning">This is only a part of the change.</span><${Action} run=${readOn}>Show more<//>
    </p>`}`;
}
