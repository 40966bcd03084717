// How the daemon is doing. It is said in the top bar, whose height is fixed, so that nothing moves when it changes.

import { facts, plural } from "./format.js";
import { useConnection } from "./live.js";
import { moment } from "./time.js";
import { html } from "./ui.js";

/**
 * @typedef {{name: string, problem?: string}} Part
 * @typedef {{zone: string, parts: Part[], failing_models?: Part[], open_runs: number, backup?: {made: string}}} Status
 */

/** @type {Partial<Record<import("./live.js").Connection, () => import("./ui.js").Children>>} */
const banners = {
  down: () => html`Vigil is not running. Start it with <code>vigil run</code>, and its open work goes on.`,
  silent: () => "Vigil is not answering. This is the last that the page heard.",
  lost: () => html`Vigil cannot be reached, or <code>vigil dashboard</code> has ended. The page keeps trying.`,
};

/** @param {{status?: Status}} props */
export function Health({ status }) {
  const connection = useConnection();
  if (connection === "down" && !status) return null; // There is no config yet, so nothing to run.
  const banner = banners[connection];
  if (banner) return html`<p id="banner" role="alert"><span>${banner()}</span></p>`;
  if (connection === "connecting" || !status) return null;
  const failing = [
    ...(status.failing_models ?? []).map((model) => `model ${model.name}`),
    ...status.parts.filter((part) => part.problem).map((part) => part.name),
  ];
  const state = failing.length > 0 ? `Failing: ${failing.join(", ")}` : "Running";
  const backup = status.backup ? `backup ${moment(status.backup.made)}` : "";
  return html`<a id="health" class="chip ${failing.length > 0 ? "failed" : "done"}" href="#needs" title=${backup}>
    <span class="dot" />
    <span class="clipped">${facts(state, plural(status.open_runs, "open run"), backup)}</span>
  </a>`;
}
