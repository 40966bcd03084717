// All that waits for the owner, and all that is failing.

import { Action, Problem } from "../actions.js";
import { post } from "../api.js";
import { useConnection, useData } from "../live.js";
import { link } from "../route.js";
import { Badge, html, Icon, useEffect } from "../ui.js";
import { Buttons, Request } from "./request.js";

/**
 * @typedef {{key: string, title: string, detail: string, run?: string, scheduled?: boolean, actions?: import("./request.js").Button[]}} TroubleData
 * @typedef {{id: string, scope: string, subject: string}} Permission
 * @typedef {{open: import("./request.js").RequestData[], troubles: TroubleData[], always_allowed: Permission[]}} Needs
 */

/** @type {import("../views.js").View} */
export const needs = { name: "needs", title: "Needs you", icon: "M6 9a6 6 0 0 1 12 0c0 6 2 7 2 8H4c0-1 2-2 2-8M10 21h4", Page, useCount };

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

function Page() {
  /** @type {{data?: Needs, error?: string}} */
  const { data, error } = useData("needs");
  if (!data) return html`<${Problem} error=${error} />`;
  // Requests come first, the oldest on top, so that what arrives moves no button.
  const keys = [...data.open.map((request) => request.id), ...data.troubles.map((trouble) => trouble.key)];
  /** @param {string} key */
  const above = (key) => keys.slice(0, keys.indexOf(key)).join();
  return html`<div class="stack">
    <${Problem} error=${error} />
    ${keys.length === 0 && html`<${AllClear} />`}
    ${data.open.map((request) => html`<${Request} key=${request.id} request=${request} above=${above(request.id)} linked />`)}
    ${data.troubles.map((trouble) => html`<${Trouble} key=${trouble.key} trouble=${trouble} above=${above(trouble.key)} />`)}
    ${data.always_allowed.length > 0 && html`<${Permissions} key="always" permissions=${data.always_allowed} />`}
  </div>`;
}

function AllClear() {
  /** @type {{name: string}[]} */
  const parts = useData("status").data?.parts ?? [];
  const live = useConnection() === "live";
  return html`<section class="card clear ${live ? "done" : "queued"}">
    <${Icon} path="M5 13l4.5 4.5L19 7" />
    <h3>Nothing needs you</h3>
    <p class="muted">Approvals, questions, held changes and failures appear here.</p>
    ${live && html`<p class="actions">${parts.map((part) => html`<span class="chip" key=${part.name}><span class="dot" />${part.name}</span>`)}</p>`}
  </section>`;
}

/** @param {{trouble: TroubleData, above: string}} props */
function Trouble({ trouble, above }) {
  return html`<article class="card need failed">
    <header>
      <${Badge} status="failed">Failing<//>
      <span class="links">
        ${trouble.scheduled && html`<a class="link" href="#orders">Standing orders</a>`}
        ${trouble.run && html`<a class="link" href=${link(["traces", trouble.run])}>Trace</a>`}
      </span>
    </header>
    <h3>${trouble.title}</h3>
    ${trouble.detail && html`<p class="said">${trouble.detail}</p>`}
    ${trouble.actions && html`<${Buttons} buttons=${trouble.actions} above=${above} />`}
  </article>`;
}

/** @param {{permissions: Permission[]}} props */
function Permissions({ permissions }) {
  return html`<details class="card always">
    <summary>Always allowed (${permissions.length})</summary>
    ${permissions.map(({ id, scope, subject }) => html`<div class="permission" key=${id}>
      <div><code>${subject}</code><p class="muted">${scope}</p></div>
      <${Action} run=${() => post("forget", { id })}>Forget<//>
    </div>`)}
  </details>`;
}
