// The frame: the top bar, the navigation, and the view that the address names.

import { Toasts } from "./actions.js";
import { focusNavigation, keepFocus } from "./focus.js";
import { Health } from "./health.js";
import { render } from "./lib/preact.js";
import { connect, useConnection, useData } from "./live.js";
import { link, useRoute } from "./route.js";
import { SignOut } from "./signin/signout.js";
import { keepSteady } from "./steady.js";
import { setZone } from "./time.js";
import { html, Icon, useLayoutEffect, useRef } from "./ui.js";
import { views } from "./views.js";

/** @typedef {import("./views.js").View} View */

function Frame() {
  const route = useRoute();
  const away = ["lost", "silent"].includes(useConnection());
  /** @type {{data?: import("./health.js").Status, error?: string}} */
  const { data: status, error } = useData("status", { background: true });
  setZone(status?.zone);
  if (!status && !error && !away) return null; // No time is drawn before the zone is known.
  const view = views.find(({ name }) => name === route.view);
  return html`
    <header id="bar">
      <h1><img src="icon.svg" alt="" width="24" height="24" /><span>Vigil</span></h1>
      <${Toasts} />
      <${Health} status=${status} />
      <${SignOut} />
    </header>
    <nav id="views" aria-label="Views">
      ${views.map((each) => html`<${Tab} key=${each.name} view=${each} current=${each === view} />`)}
    </nav>
    ${view ? html`<${Main} key=${view.name} view=${view} route=${route} />` : html`<${FirstView} />`}
    <footer><button id="skip" type="button" onClick=${focusNavigation}>To the navigation (Esc)</button></footer>`;
}

/** With no view in the address, the page opens on what waits, or else on the chat. With no config, on Set-up. */
function FirstView() {
  const { data, error } = useData("needs");
  useLayoutEffect(() => {
    if (error) location.replace("#setup");
    else if (data) location.replace(data.open.length + data.troubles.length > 0 ? "#needs" : "#chat");
  }, [data, error]);
  return html`<main />`;
}

/** @param {{view: View, route: import("./route.js").Route}} props */
function Main({ view, route }) {
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    // Whoever has chosen a view goes on in it, unless it has placed the focus itself.
    if (document.activeElement?.closest("#views")) main.current?.focus({ preventScroll: true });
  }, []);
  return html`<main ref=${main} id=${view.name} aria-label=${view.title} tabindex="0">
    <${view.Page} route=${route} />
  </main>`;
}

/** @param {{view: View, current: boolean}} props */
function Tab({ view, current }) {
  const count = view.useCount?.() ?? 0;
  return html`<a href=${link([view.name])} aria-current=${current ? "page" : undefined}>
    <${Icon} path=${view.icon} /><span>${view.title}</span>${count > 0 && html`<b class="count">${count}</b>`}
  </a>`;
}

keepSteady();
keepFocus();
connect();
render(html`<${Frame} />`, document.body);
