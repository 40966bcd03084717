// What can be done with one order.
//
// No button turns into another action, however slowly it is pressed twice. Its place shows what it has done,
// and the next or opposite action stands below.

import { Action } from "../actions.js";
import { newKey } from "../api.js";
import { when } from "../time.js";
import { html, useState } from "../ui.js";
import { Opener } from "./form.js";
import { PauseForm, Plans } from "./pauses.js";
import { press, Spendable, usePress } from "./press.js";
import { ChangeButton, ChangeForm } from "./revise.js";

/**
 * @typedef {import("./view.js").Standing} Standing
 * @typedef {{action: "run" | "skip", key: string, again?: boolean, done?: string, at?: string}} Slot
 *   The place of a button that acts once. `at` is the time that it has skipped.
 */

/** @type {Record<string, string>} */
const ran = { started: "Started", sent: "Sent", "looking for a change": "Looking" };

const captions = { run: ["Run now", "Run again"], skip: ["Skip next", "Skip another"] };

/** @param {{order: Standing}} props */
export function Controls({ order }) {
  const { id, ended, planned = [] } = order;
  const [removing, setRemoving] = useState(false);
  const { first, again, takeBack } = useSlots(order);
  const run = usePress(order);
  const pause = `orders/${order.origin}/pause`;
  const revival = order.can_revive ? [{ id, ended }] : [];
  const removal = order.line ? "Remove from HEARTBEAT.md" : "Remove for good";
  return html`<div class="controls stack" inert=${order.gone}>
    <div class="actions">
      ${first}
      <${Spendable} run=${run({ action: "pause", id })} disabled=${ended}
        done=${planned.some(({ lasts }) => lasts) && "Paused"}>Pause<//>
      <${Opener} name=${pause}>Plan a pause<//>
      <${ChangeButton} order=${order} />
      <button class="removal danger" aria-expanded=${removing} onClick=${() => setRemoving(true)}>Remove</button>
    </div>
    ${again.length > 0 && html`<div class="actions">${again}</div>`}
    ${removing && html`<div class="actions removal">
      <${Action} class="danger" run=${run({ action: "remove", id })}>
        ${order.gone ? "Removed" : removal}
      <//>
      <button onClick=${() => setRemoving(false)}>Keep it</button>
    </div>`}
    <${PauseForm} name=${pause} id=${id} />
    <${ChangeForm} order=${order} />
    <${Plans} planned=${[...planned, ...revival]} onTakenBack=${takeBack} />
  </div>`;
}

/** useSlots gives the buttons that run and skip. Each press adds a fresh one to `again`. @param {Standing} order */
function useSlots(order) {
  /** @param {Slot["action"]} action @returns {Slot} */
  const fresh = (action) => ({ action, key: newKey() });
  const [slots, setSlots] = useState(() => [fresh("run"), fresh("skip")]);
  /** @param {Slot} slot */
  const spend = async ({ action, key, again }) => {
    const at = action === "skip" ? order.next : undefined;
    // After a skip, the next time on show may still be the old one. The server knows the new one.
    const { text, outcome = "" } = await press(key, { action, id: order.id, at: again ? undefined : at });
    const done = at ? "Skipped" : (ran[outcome] ?? "Not run");
    const next = { ...fresh(action), again: true };
    setSlots((old) => [...old.map((slot) => (slot.key === key ? { ...slot, done, at } : slot)), next]);
    return { text };
  };
  /** @param {import("./view.js").Planned} plan */
  const takeBack = ({ skip, start = "", until = "" }) => {
    /** @param {Slot} slot */
    const isUndone = ({ at = "" }) => skip && Date.parse(start) <= Date.parse(at) && Date.parse(at) < Date.parse(until);
    setSlots((old) => old.map((slot) => (isUndone(slot) ? { ...slot, done: "Taken back" } : slot)));
  };
  /** @param {Slot} slot */
  const draw = (slot) => {
    const skips = slot.action === "skip";
    const at = slot.at ?? order.next;
    return html`<${Spendable} key=${slot.key} class=${slot.again ? "wide" : ""} run=${() => spend(slot)}
      done=${slot.done} disabled=${skips && !order.can_skip} title=${skips && at ? when(at) : undefined}>
      ${captions[slot.action][slot.again ? 1 : 0]}
    <//>`;
  };
  return { first: slots.slice(0, 2).map(draw), again: slots.slice(2).map(draw), takeBack };
}
