// All that waits for the owner, and all that is failing.

import { Aimed, Problem } from "../actions.js";
import { post } from "../api.js";
import { useConnection, useData } from "../live.js";
import { link } from "../route.js";
import { useChanged, useHeight, useStanding } from "../standing.js";
import { Text } from "../text.js";
import { Badge, html, Icon, useEffect, useState } from "../ui.js";
import { asClosed, Buttons, Request, requestKey } from "./request.js";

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
 * @typedef {object} Needs
 * @property {RequestData[]} open
 * @property {import("./request.js").Outcome[]} [closed]
 * @property {TroubleData[]} troubles
 * @property {Permission[]} always_allowed
 * @typedef {{key: string, request?: RequestData, trouble?: TroubleData}} Card with neither, that of the permissions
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

/** @param {Needs} [needs] @returns {Card[]} */
function cardsOf(needs) {
  if (!needs) return [];
  return [
    ...needs.open.map((request) => ({ key: requestKey(request), request })),
    ...needs.troubles.map((trouble) => ({ key: trouble.key, trouble })),
    ...(needs.always_allowed.length > 0 ? [{ key: "permissions" }] : []),
  ];
}

function Page() {
  /** @type {{data?: Needs, error?: string}} */
  const { data, error } = useData("needs");
  const { standing, clear } = useStanding(cardsOf(data), (card) => card.key);
  if (!data) return html`<${Problem} error=${error} />`;
  const cards = standing.map(({ key, item: { request, trouble }, gone }) => {
    if (trouble) return html`<${Trouble} key=${key} trouble=${trouble} over=${gone} />`;
    if (!request) return html`<${Permissions} key=${key} permissions=${data.always_allowed} />`;
    return html`<${Request} key=${key} request=${gone ? asClosed(request, data.closed) : request} linked />`;
  });
  const count = data.open.length + data.troubles.length;
  // Clear is above the cards, where none can come to stand in its place.
  return html`<div class="stack">
    <p class="tally">
      <span class="muted">${count} open</span>
      <button type="button" class="quiet" disabled=${!standing.some(({ gone }) => gone)} onClick=${clear}>
        Clear the closed
      </button>
    </p>
    ${cards}
    ${count === 0 && html`<${AllClear} />`}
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

/** @param {{trouble: TroubleData, over: boolean}} props */
function Trouble({ trouble, over }) {
  const height = useHeight(useChanged(JSON.stringify([trouble, over])));
  const status = over ? "queued" : "failed";
  return html`<article class="card need ${status}" ...${height}>
    <header>
      <${Badge} status=${status}>${over ? "Over" : "Failing"}<//>
      <span class="links">
        ${trouble.scheduled && html`<a class="link" href="#orders">Standing orders</a>`}
        ${trouble.run && html`<a class="link" href=${link(["traces", trouble.run])}>Trace</a>`}
      </span>
    </header>
    <p class="title"><${Text} inline markdown=${trouble.title} /></p>
    ${trouble.detail && html`<${Text} markdown=${trouble.detail} />`}
    ${trouble.actions && !over && html`<${Buttons} buttons=${trouble.actions} />`}
    ${trouble.actions && over && html`<p class="outcome">No longer failing.</p>`}
  </article>`;
}

/** @param {{permissions: Permission[]}} props */
function Permissions({ permissions }) {
  const [open, setOpen] = useState(false);
  /** @param {{currentTarget: HTMLDetailsElement}} event */
  const onToggle = (event) => setOpen(event.currentTarget.open);
  return html`<details class="card always" onToggle=${onToggle}>
    <summary>Always allowed (${permissions.length})</summary>
    ${open && html`<${PermissionList} permissions=${permissions} />`}
  </details>`;
}

/** @param {{permissions: Permission[]}} props */
function PermissionList({ permissions }) {
  const { standing } = useStanding(permissions, ({ id }) => id);
  const height = useHeight(useChanged(standing.length));
  return html`<div ...${height}>
    ${standing.map(({ item: { id, scope, subject }, gone }) => html`<div class="permission" key=${id}>
      <div><code>${subject}</code><p class="muted">${scope}</p></div>
      <${Aimed} disabled=${gone} run=${() => post("forget", { id })}>${gone ? "Forgotten" : "Forget"}<//>
    </div>`)}
  </div>`;
}
