// What can be done with one order.

import { Action } from "../actions.js";
import { html, useState } from "../ui.js";
import { Opener } from "./form.js";
import { PauseForm, Plans } from "./pauses.js";
import { usePress } from "./press.js";
import { ChangeButton, ChangeForm } from "./revise.js";

/**
 * Each button keeps its place whatever the order's state, and all that can grow is below them.
 * @param {{order: import("./view.js").Standing}} props
 */
export function Controls({ order }) {
  const { id, ended } = order;
  const [removing, setRemoving] = useState(false);
  const run = usePress(order);
  const resumes = order.can_resume;
  const pause = `orders/${order.origin}/pause`;
  /** @param {MouseEvent} event */
  const toggleRemoving = (event) => event.detail < 2 && setRemoving(!removing);
  return html`<div class="controls stack">
    <div class="actions">
      <${Action} run=${run({ action: "run", id })}>Run now<//>
      <${Action} run=${run({ action: "skip", id, at: order.next })} disabled=${!order.can_skip}>Skip next<//>
      <${Action} class="toggle" run=${run({ action: resumes ? "resume" : "pause", id })} disabled=${ended && !resumes}>
        ${resumes ? "Resume" : "Pause"}
      <//>
      <${Opener} name=${pause}>Plan a pause<//>
      <${ChangeButton} order=${order} />
      <button class="toggle removal ${removing ? "" : "danger"}" onClick=${toggleRemoving}>
        ${removing ? "Keep it" : "Remove"}
      </button>
    </div>
    ${removing && html`<${Action} class="danger removal" run=${run({ action: "remove", id })}>
      ${order.line ? "Remove from HEARTBEAT.md" : "Remove for good"}
    <//>`}
    <${PauseForm} name=${pause} id=${id} />
    <${ChangeForm} order=${order} />
    <${Plans} planned=${order.planned} />
  </div>`;
}
