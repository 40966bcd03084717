// What one agent may use at the end of one chain.

import { html } from "../ui.js";

const approvals = { never: "never ask for approval", auto: "ask where they cannot be confined", always: "always ask for approval" };

/** @param {{graph: import("./view.js").Graph, node: import("./view.js").Node, chain: import("./view.js").Chain, picked: boolean, close: () => void}} props */
export function Rights({ graph, node, chain, picked, close }) {
  const [start, ...names] = chain;
  const children = node.children?.map((index) => graph.nodes[index]) ?? [];
  /** @param {string} title @param {string[]} [paths] */
  const listed = (title, paths) => paths && html`<dt>${title}</dt><dd>${paths.map((path) => html`<code>${path}</code>`)}</dd>`;
  return html`<aside class="card stack scrolls ${picked ? "picked" : ""}" aria-label="Rights" aria-live="polite">
    <header>
      <div><h3>${names.join(" → ")}</h3><p class="muted">${start}</p></div>
      <button class="quiet" aria-label="Close" onClick=${close}>✕</button>
    </header>
    ${node.description && html`<p>${node.description}</p>`}
    <section class="held">
      <h2>May use</h2>
      <p class="tools">${node.tools.map((tool) => html`<code>${tool}</code>`)}${node.tools.length === 0 && "No tool"}</p>
    </section>
    ${node.withheld && html`<section class="withheld">
      <h2>Its own, but withheld on the way</h2>
      <p class="tools">${node.withheld.map((tool) => html`<code>${tool}</code>`)}</p>
    </section>`}
    <dl>
      <dt>Starts</dt>
      <dd>${node.barred ? `nobody, as ${node.barred}` : children.map((child) => child?.agent).join(", ")}${children[0]?.awaited && ", and has to wait for the answer"}</dd>
      <dt>Model</dt><dd>${node.model}</dd>
      ${listed("Workspace", [node.workspace])}
      ${node.unrestricted && html`<dt>Other files</dt><dd>all that are not denied</dd>`}
      ${listed("Also writes", node.write_paths)}${listed("Also reads", node.read_paths)}${listed("Denied", node.deny_paths)}
      <dt>Commands</dt>
      <dd>${node.tools.includes("exec") ? `${node.network ? "may use the network" : "have no network"}, and ${approvals[node.approval]}` : "none"}</dd>
      ${listed("Keys", node.credentials)}
    </dl>
  </aside>`;
}
