// What one agent may use at the end of one chain.

import { Text } from "../text.js";
import { html } from "../ui.js";

const approvals = {
  never: "never ask for approval", auto: "ask where they cannot be confined", always: "always ask for approval",
};

/** @param {string} name */
function code(name) {
  return html`<code>${name}</code>`;
}

/**
 * @param {{graph: import("./view.js").Graph, node: import("./view.js").Node, chain: import("./view.js").Chain,
 *   picked: boolean, close: () => void}} props
 */
export function Rights({ graph, node, chain, picked, close }) {
  const [start, ...names] = chain;
  const children = node.children?.map((index) => graph.nodes[index]) ?? [];
  const starts = node.barred ? `nobody, as ${node.barred}` : children.map((child) => child?.agent).join(", ");
  const commands = `${node.network ? "may use the network" : "have no network"}, and ${approvals[node.approval]}`;
  /** @param {string} title @param {string[]} [paths] */
  const listed = (title, paths) => paths && html`<dt>${title}</dt><dd>${paths.map(code)}</dd>`;
  const look = `card stack scrolls ${picked ? "picked" : ""}`;
  return html`<aside class=${look} aria-label="Rights" aria-live="polite" tabindex="0">
    <header>
      <div><h3>${names.join(" → ")}</h3><p class="muted">${start}</p></div>
      <button class="quiet" aria-label="Close" onClick=${close}>✕</button>
    </header>
    ${node.description && html`<${Text} markdown=${node.description} />`}
    <section class="held">
      <h2>May use</h2>
      <p class="tools">${node.tools.map(code)}${node.tools.length === 0 && "No tool"}</p>
    </section>
    ${node.withheld && html`<section class="withheld">
      <h2>Its own, but withheld on the way</h2>
      <p class="tools">${node.withheld.map(code)}</p>
    </section>`}
    <dl>
      <dt>Starts</dt>
      <dd>${starts}${children[0]?.awaited && ", and has to wait for the answer"}</dd>
      <dt>Model</dt><dd>${node.model}</dd>
      ${listed("Workspace", [node.workspace])}
      ${node.unrestricted && html`<dt>Other files</dt><dd>all that are not denied</dd>`}
      ${listed("Also writes", node.write_paths)}
      ${listed("Also reads", node.read_paths)}
      ${listed("Denied", node.deny_paths)}
      <dt>Commands</dt>
      <dd>${node.tools.includes("exec") ? commands : "none"}</dd>
      ${listed("Keys", node.credentials)}
    </dl>
  </aside>`;
}
