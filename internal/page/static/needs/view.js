// All that waits for the owner, and all that is failing.

import { Aimed, Problem } from "../actions.js";
import { post } from "../api.js";
import { useConnection, useData } from "../live.js";
import { link } from "../route.js";
import { isUnderMouse } from "../steady.js";
import { Text } from "../text.js";
import { Badge, html, Icon, useEffect, useRedraw, useRef } from "../ui.js";
import { Buttons, Request } from "./request.js";

/**
 * @typedef {import("./request.js").RequestData} RequestData
 * @typedef {object} TroubleData
 * @property {string} key
 * @property {string} title
 * @property {string} detail
 * @property {string} [run]
 * @property {boolean} [scheduled]
 * @property {import("./request.js").Button[]} [actions]
 * @typedef {{id: string, scope: string, subject: string}} Permission
 * @typedef {{open: RequestData[], troubles: TroubleData[], always_allowed: Permission[]}} Needs
 */

const icon = "M6 9a6 6 0 0 1 12 0c0 6 2 7 2 8H4c0-1 2-2 2-8M10 21h4";

/** @type {import("../views.js").View} */
export const needs = { name: "needs", title: "Needs you", icon, Page, useCount };

/** The count is in the tab's title too, and so is kept current while the tab is hidden. */
function useCount() {
  /** @type {{data?: Needs}} */
  const { data } = useData("needs", { background: true });
  const count = data ? data.open.length + data.troubles.length : 0;
  const away = !["live", "connecting"].includes(useConnection());
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ""}Vigil${away ? " is offline" : ""}`;
  }, [count, away]);
  return count;
}

/**
 * useStanding gives the open requests, and keeps those that close in their places until the mouse has left the list.
 * @param {RequestData[]} open
 */
function useStanding(open) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  const shown = useRef(open);
  const redraw = useRedraw();
  const before = isUnderMouse(list.current) ? shown.current : [];
  const closed = before.map((request) => ({ ...request, actions: undefined, outcome: "No longer open." }));
  shown.current = [...new Map([...closed, ...open].map((request) => [request.id, request])).values()];
  // The mouse's new place is known only after this event.
  const onPointerLeave = () => setTimeout(redraw);
  return { requests: shown.current, list, onPointerLeave };
}

function Page() {
  /** @type {{data?: Needs, error?: string}} */
  const { data, error } = useData("needs");
  const { requests, list, onPointerLeave } = useStanding(data?.open ?? []);
  if (!data) return html`<${Problem} error=${error} />`;
  // Requests come first, the oldest on top, so that one which arrives moves no other.
  return html`<div class="stack" ref=${list} onPointerLeave=${onPointerLeave}>
    ${requests.map((request) => html`<${Request} key=${request.id} request=${request} linked />`)}
    ${data.troubles.map((trouble) => html`<${Trouble} key=${trouble.key} trouble=${trouble} />`)}
    ${data.open.length + data.troubles.length === 0 && html`<${AllClear} />`}
    ${data.always_allowed.length > 0 && html`<${Permissions} permissions=${data.always_allowed} />`}
    <${Problem} error=${error} />
  </div>`;
}

function AllClear() {
  /** @type {{name: string}[]} */
  const parts = useData("status").data?.parts ?? [];
  const live = useConnection() === "live";
  return html`<section class="card clear ${live ? "done" : "queued"}">
    <${Icon} path="M5 13l4.5 4.5L19 7" />
    <p class="title">Nothing needs you</p>
    <p class="muted">Approvals, questions, held changes and failures appear here.</p>
    ${live && html`<p class="actions">
      ${parts.map(({ name }) => html`<span class="chip" key=${name}><span class="dot" />${name}</span>`)}
    </p>`}
  </section>`;
}

/** @param {{trouble: TroubleData}} props */
function Trouble({ trouble }) {
  return html`<article class="card need failed">
    <header>
      <${Badge} status="failed">Failing<//>
      <span class="links">
        ${trouble.scheduled && html`<a class="link" href="#orders">Standing orders</a>`}
        ${trouble.run && html`<a class="link" href=${link(["traces", trouble.run])}>Trace</a>`}
      </span>
    </header>
    <p class="title"><${Text} inline markdown=${trouble.title} /></p>
    ${trouble.detail && html`<${Text} markdown=${trouble.detail} />`}
    ${trouble.actions && html`<${Buttons} buttons=${trouble.actions} />`}
  </article>`;
}

/** @param {{permissions: Permission[]}} props */
function Permissions({ permissions }) {
  return html`<details class="card always">
    <summary>Always allowed (${permissions.length})</summary>
    ${permissions.map(({ id, scope, subject }) => html`<div class="permission" key=${id}>
      <div><code>${subject}</code><p class="muted">${scope}</p></div>
      <${Aimed} run=${() => post("forget", { id })}>Forget<//>
    </div>`)}
  </details>`;
}
