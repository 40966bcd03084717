// The frame: navigation, how the daemon is doing, and the view that the address names.

import { Toasts } from "./actions.js";
import { facts, plural } from "./format.js";
import { render } from "./lib/preact.js";
import { connect, useConnection, useData } from "./live.js";
import { link, useRoute } from "./route.js";
import { SignOut } from "./signin/signout.js";
import { moment, setZone } from "./time.js";
import { html, Icon } from "./ui.js";
import { views } from "./views.js";

/** @type {Partial<Record<import("./live.js").Connection, string>>} */
const banners = {
  down: "Vigil is not running. Start it with `vigil run`, and its open work goes on.",
  silent: "Vigil is not answering. This is the last that the page heard.",
  lost: "Vigil cannot be reached. The page keeps trying. An address that `vigil dashboard` printed ends with that command.",
};

function Frame() {
  const route = useRoute();
  const connection = useConnection();
  const banner = banners[connection];
  const { data: status, error } = useData("status", { background: true });
  setZone(status?.zone);
  if (!status && !error && connection !== "lost" && connection !== "silent") return null;
  const [first] = views;
  const view = views.find(({ name }) => name === route.view) ?? first;
  return html`
    <header id="bar">
      <h1><img src="icon.svg" alt="" width="24" height="24" />Vigil</h1>
      <nav aria-label="Views">${views.map((each) => html`<${Tab} key=${each.name} view=${each} current=${each === view} />`)}</nav>
      <${Health} />
      <${SignOut} />
    </header>
    ${banner && html`<p id="banner" role="alert">${banner}</p>`}
    <main id=${view.name} key=${view.name} aria-label=${view.title}><${view.Page} route=${route} /></main>
    <${Toasts} />`;
}

/** @param {{view: import("./views.js").View, current: boolean}} props */
function Tab({ view, current }) {
  const count = view.useCount?.() ?? 0;
  return html`<a href=${link([view.name])} aria-current=${current ? "page" : undefined}>
    <${Icon} path=${view.icon} /><span>${view.title}</span>${count > 0 && html`<b class="count">${count}</b>`}
  </a>`;
}

function Health() {
  const connection = useConnection();
  const { data: status } = useData("status");
  if (connection === "connecting" || (connection === "live" && !status)) return null;
  if (connection !== "live") return html`<span id="health" class="chip failed"><span class="dot" />${connection === "down" ? "Not running" : "No answer"}</span>`;
  /** @type {{name: string, problem?: string}[]} */
  const parts = status.parts;
  /** @type {typeof parts} */
  const models = status.failing_models ?? [];
  const failing = [...models.map((model) => `model ${model.name}`), ...parts.filter((part) => part.problem).map((part) => part.name)];
  const backup = status.backup ? `backup ${moment(status.backup.made)}` : "";
  return html`<a id="health" class="chip ${failing.length > 0 ? "failed" : "done"}" href="#needs" title=${backup}>
    <span class="dot" />
    <span class="clipped">${facts(failing.length > 0 ? `Failing: ${failing.join(", ")}` : "Running", plural(status.open_runs, "open run"), backup)}</span>
  </a>`;
}

connect();
render(html`<${Frame} />`, document.body);
