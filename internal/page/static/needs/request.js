// One thing that waits for a person. Each of its buttons holds an operation and its request.

import { Action, useAction } from "../actions.js";
import { get, post, reading } from "../api.js";
import { DiffLines } from "../diff.js";
import { facts } from "../format.js";
import { useConnection } from "../live.js";
import { link } from "../route.js";
import { moment } from "../time.js";
import { Badge, html, useEffect, useState } from "../ui.js";

/**
 * @typedef {{label: string, op: string, args: object, look?: string}} Button
 * @typedef {{id: string, kind: string, run?: string, title: string, subject?: string, reason?: string,
 *   created: string, expires?: string, actions: Button[], question?: boolean}} RequestData
 */

/** How long buttons that have just moved take no click, in milliseconds. */
const settling = 600;

/** @type {Record<string, string>} */
const captions = { question: "Question", change: "Held change", lasting: "Held change", ceiling: "Long answer" };

/**
 * Above names what lies above the buttons. When that changes they move, and a click that was meant for others must not land on them.
 * @param {{buttons: Button[], above: string}} props
 */
export function Buttons({ buttons, above }) {
  const place = `${useConnection()} ${above}`;
  const [settled, setSettled] = useState("");
  useEffect(() => {
    const timer = setTimeout(setSettled, settling, place);
    return () => clearTimeout(timer);
  }, [place]);
  return html`<div class="actions ${settled === place ? "" : "settling"}">
    ${buttons.map(({ label, op, args, look }) =>
      html`<${Action} key=${op + JSON.stringify(args)} class=${look} run=${() => post(op, args)}>${label}<//>`)}
  </div>`;
}

/** @param {{request: RequestData, above: string, linked?: boolean}} props */
export function Request({ request, above, linked }) {
  const { id, kind, run, title, subject, reason, created, expires, question } = request;
  return html`<article class="card need waiting">
    <header>
      <${Badge} status="waiting">${captions[kind] ?? "Approval"}<//>
      <span class="muted">${facts(moment(created), expires && `open until ${moment(expires)}`)}</span>
      ${linked && run && html`<span class="links"><a class="link" href=${link(["traces", run])}>Trace</a></span>`}
    </header>
    <h3>${title}</h3>
    ${kind === "change" ? html`<${Diff} id=${id} excerpt=${subject ?? ""} />`
      : subject && (question ? html`<p class="said">${subject}</p>` : html`<pre>${subject}</pre>`)}
    ${reason && html`<p class="said muted">${reason}</p>`}
    <${Buttons} buttons=${request.actions} above=${above} />
    ${question && html`<${Answer} id=${id} />`}
  </article>`;
}

/** @type {Map<string, string>} What has been typed for each question, which outlasts a look at another view. */
const drafts = new Map();

/** @param {{id: string}} props */
function Answer({ id }) {
  const [text, setText] = useState(drafts.get(id) ?? "");
  drafts.set(id, text);
  const [busy, act] = useAction();
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    act(() => post("answer", { id, text: text.trim() }));
  };
  return html`<form onSubmit=${submit}>
    <input aria-label="Your answer" placeholder="Your answer" required value=${text} onInput=${(/** @type {any} */ event) => setText(event.target.value)} />
    <button class="primary" aria-busy=${busy}>Send</button>
  </form>`;
}

/** A held change never alters, so its pages are read once each. @param {{id: string, excerpt: string}} props */
function Diff({ id, excerpt }) {
  const [pages, setPages] = useState(/** @type {{diff: string, more: boolean}[]} */ ([]));
  const connection = useConnection();
  useEffect(() => {
    if (pages.length > 0) return;
    // A read that fails is tried again when the daemon is back, or by the button below.
    get(reading("diff", { id, page: 1 })).then((first) => setPages((read) => read.length ? read : [first]), () => {});
  }, [id, connection]);
  const readOn = async () => setPages([...pages, await get(reading("diff", { id, page: pages.length + 1 }))]);
  return html`
    <${DiffLines} text=${pages.map((page) => page.diff).join("") || excerpt} />
    ${(pages.at(-1)?.more ?? true) && html`<p class="actions"><span class="warning">This is only a part of the change.</span><${Action} run=${readOn}>Show more<//></p>`}`;
}
