// Agents: who may start whom, and the rights that each chain leaves.

import { Problem } from "../actions.js";
import { facts } from "../format.js";
import { useData } from "../live.js";
import { html, useState } from "../ui.js";
import { Rights } from "./rights.js";

/**
 * @typedef {{
 *   agent: string, description?: string, model: string, awaited?: boolean, tools: string[], withheld?: string[],
 *   credentials?: string[], workspace: string, unrestricted?: boolean, read_paths?: string[], write_paths?: string[],
 *   deny_paths?: string[], network?: boolean, approval: "never" | "auto" | "always", children?: number[],
 *   barred?: string
 * }} Node
 * @typedef {{starts: {label: string, node: number}[], nodes: Node[], tools: string[],
 *   unreachable?: {agent: string, advice: string}[], cut?: boolean}} Graph
 * @typedef {string[]} Chain a start's label, and then the agents that it leads through
 */

/** A tree opens in full if it has no more leaves than this. */
const fewLeaves = 8;

/** @type {import("../views.js").View} */
export const agents = {
  name: "agents", title: "Agents", icon: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4", Page,
};

function Page() {
  /** @type {{data?: Graph, error?: string}} */
  const { data: graph, error } = useData("agents");
  const [picked, pick] = useState(/** @type {Chain | undefined} */ (undefined));
  const [first] = graph?.starts ?? [];
  if (!graph || !first) return html`<${Problem} error=${error} />`;
  const chain = picked && nodeAt(graph, picked) ? picked : [first.label, graph.nodes[first.node]?.agent ?? ""];
  return html`
    <div class="stack">
      <${Problem} error=${error} />
      ${graph.unreachable?.map(({ agent, advice }) => html`
        <p key=${agent} class="remark waiting"><b>Nothing can start ${agent}.</b> ${advice}</p>`)}
      ${graph.starts.map(({ label, node }) => html`<section key=${label} class="card">
        <h2>${label}</h2>
        <div class="tree"><ul>
          <${Branch} graph=${graph} index=${node} above=${[label]} chosen=${chain} pick=${pick}
            inFull=${leaves(graph, node) <= fewLeaves} />
        </ul></div>
      </section>`)}
      ${graph.cut && html`<p class="remark waiting">There are too many chains, so the deepest are left out.</p>`}
      <p class="legend muted">
        Each square is a tool: <span class="pip held" /> may use it <span class="pip withheld" /> withheld on the way
        <span class="pip" /> not its own
      </p>
    </div>
    <${Rights} graph=${graph} node=${nodeAt(graph, chain)} chain=${chain} picked=${picked !== undefined}
      close=${() => pick(undefined)} />`;
}

/**
 * nodeAt follows names, which unlike indexes outlast a change of the config.
 * @param {Graph} graph @param {Chain} chain
 */
function nodeAt({ starts, nodes }, [label, ...names]) {
  let choices = starts.filter((start) => start.label === label).map((start) => start.node);
  /** @type {Node | undefined} */
  let node;
  for (const name of names) {
    node = choices.map((index) => nodes[index]).find((each) => each?.agent === name);
    choices = node?.children ?? [];
  }
  return node;
}

/**
 * leaves counts no further than it takes to know that they are not few.
 * @param {Graph} graph @param {number} index @returns {number}
 */
function leaves(graph, index) {
  const children = graph.nodes[index]?.children;
  return children?.reduce((sum, child) => (sum > fewLeaves ? sum : sum + leaves(graph, child)), 0) ?? 1;
}

/**
 * @param {{graph: Graph, index: number, above: Chain, chosen: Chain, pick: (chain: Chain) => void,
 *   inFull: boolean}} props
 */
function Branch({ graph, index, above, chosen, pick, inFull }) {
  const [open, setOpen] = useState(inFull || above.length === 1);
  const node = graph.nodes[index];
  if (!node) return null;
  const { agent, tools, withheld, children } = node;
  const chain = [...above, agent];
  const onPath = chain.every((name, i) => name === chosen[i]);
  /** @param {string} tool */
  const pip = (tool) => html`
    <span class="pip ${tools.includes(tool) ? "held" : ""} ${withheld?.includes(tool) ? "withheld" : ""}" />`;
  return html`<li class=${onPath ? "on-path" : ""}>
    <div class="box">
      <button class="agent" aria-pressed=${onPath && chain.length === chosen.length}
        title=${chain.slice(1).join(" starts ")} onClick=${() => pick(chain)}>
        <b class="clipped">${agent}</b>
        <span class="muted">${facts(node.awaited && "awaited", `${tools.length} of ${graph.tools.length}`)}</span>
        <span class="pips">${graph.tools.slice(0, 60).map(pip)}</span>
      </button>
      ${children && html`
        <button class="fold" aria-expanded=${open} aria-label="Whom ${agent} may start" onClick=${() => setOpen(!open)}>
          ${open ? "−" : `+${children.length}`}
        </button>`}
    </div>
    ${open && children && html`<ul>${children.map((child) => html`
      <${Branch} key=${graph.nodes[child]?.agent} graph=${graph} index=${child} above=${chain} chosen=${chosen}
        pick=${pick} inFull=${inFull} />`)}</ul>`}
  </li>`;
}
