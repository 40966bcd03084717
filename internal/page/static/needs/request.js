// One thing that waits for a person, or did. Needs you, Chat and a trace all draw it with Request.

import { Action, Aimed, useAction } from "../actions.js";
import { get, post, reading } from "../api.js";
import { DiffLines } from "../diff.js";
import { facts } from "../format.js";
import { useConnection } from "../live.js";
import { link } from "../route.js";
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
 */

/** @type {Record<string, string>} */
const captions = { question: "Question", change: "Held change", lasting: "Held change", ceiling: "Long answer" };

/** Each button holds an operation and its request. @param {{buttons: Button[], perform?: Perform}} props */
export function Buttons({ buttons, perform = post }) {
  return html`<div class="actions">
    ${buttons.map(({ label, op, args, look }) => html`
      <${Aimed} key=${op + JSON.stringify(args)} class=${look} run=${() => perform(op, args)}>${label}<//>`)}
  </div>`;
}

/**
 * A request that closes while it is on show keeps its words and its height, so that nothing below it moves.
 * @param {{request: RequestData, linked?: boolean, quiet?: boolean}} props `quiet` is for where the outcome will be
 *   shown, and so needs no toast
 */
export function Request({ request, linked, quiet }) {
  const card = useRef(/** @type {HTMLElement | null} */ (null));
  const last = useRef({ request, height: 0 }).current;
  const { actions, outcome } = request;
  if (actions) Object.assign(last, { request, height: 0 });
  else if (last.request.actions) last.height ||= card.current?.getBoundingClientRect().height ?? 0;
  const { id, kind, run, title, reason, obstacle, created, expires, question } = last.request;

  /** @type {Perform} */
  const perform = async (op, args) => {
    const answer = await post(op, args);
    return quiet ? undefined : answer;
  };
  const status = outcome ? "queued" : "waiting";
  return html`<article ref=${card} class="card need ${status}" style=${{ minHeight: `${last.height}px` }}>
    <header>
      <${Badge} status=${status}>${captions[kind] ?? "Approval"}<//>
      <span class="muted">${facts(moment(created), actions && expires && `open until ${moment(expires)}`)}</span>
      ${linked && run && html`<span class="links"><a class="link" href=${link(["traces", run])}>Trace</a></span>`}
    </header>
    <p class="title">${title}</p>
    <${Subject} request=${last.request} open=${Boolean(actions)} />
    ${reason && html`<p class="said muted">${reason}</p>`}
    ${obstacle && html`<p class="warning">This can no longer be accepted: ${obstacle}.</p>`}
    ${actions && html`<${Buttons} buttons=${actions} perform=${perform} />`}
    ${outcome && html`<p class="outcome">${outcome}</p>`}
    ${question && html`<${Answer} id=${id} open=${Boolean(actions)} perform=${perform} />`}
  </article>`;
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

/** @param {{id: string, open: boolean, perform: Perform}} props */
function Answer({ id, open, perform }) {
  const [text, setText] = useKept(`needs/answer/${id}`, "");
  const [busy, act] = useAction();
  if (!open) return text && !busy && html`<p class="said muted">Not sent: ${text}</p>`;
  const send = async () => {
    const answer = await perform("answer", { id, text: text.trim() });
    setText(undefined);
    return answer;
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
 * A held change never alters, so its pages are read once each.
 * @param {{id: string, excerpt: string, open: boolean}} props
 */
function Diff({ id, excerpt, open }) {
  const [pages, setPages] = useState(/** @type {{diff: string, more: boolean}[]} */ ([]));
  const connection = useConnection();
  useEffect(() => {
    if (!open || pages.length > 0) return;
    // A read that fails is tried again when the daemon is back, or by the button below.
    get(reading("diff", { id, page: 1 })).then((first) => setPages((read) => (read.length ? read : [first])), () => {});
  }, [id, open, connection]);
  const readOn = async () => setPages([...pages, await get(reading("diff", { id, page: pages.length + 1 }))]);
  return html`
    <${DiffLines} text=${pages.map((page) => page.diff).join("") || excerpt} />
    ${open && (pages.at(-1)?.more ?? true) && html`<p class="actions">
      <span class="warning">This is only a part of the change.</span><${Action} run=${readOn}>Show more<//>
    </p>`}`;
}
