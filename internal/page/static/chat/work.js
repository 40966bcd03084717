// The work in hand: the answer that is being written, and the jobs in the background, each with its Stop.

import { Aimed } from "../actions.js";
import { post } from "../api.js";
import { link } from "../route.js";
import { Text } from "../text.js";
import { html } from "../ui.js";
import { press } from "./message.js";

/** @type {Record<string, string>} */
const states = { queued: "Queued", waiting: "Waits for you" };

/**
 * The list grows upward from the message box, so that what is added moves no row.
 * @param {{chat: import("./history.js").Update}} props
 */
export function Work({ chat }) {
  const { preview, jobs = [] } = chat;
  const stopAnswer = preview?.buttons?.[0]?.data;
  if (!stopAnswer && jobs.length === 0) return null;
  return html`<ul class="work scrolls" aria-label="Work in hand">
    ${jobs.map((job) => html`<${Job} key=${job.id} job=${job} />`)}
    ${stopAnswer && html`<li key=${stopAnswer} class="running">
      <span class="dot" />
      <span class="what">Answering…</span>
      <${Aimed} class="danger" aria-label="Stop the answer" run=${() => press(0, stopAnswer)}>Stop<//>
    </li>`}
  </ul>`;
}

/** @param {{job: import("./history.js").Job}} props */
function Job({ job }) {
  const stop = async () => {
    await post("stop", { id: job.id });
    return { text: "Stopped." };
  };
  return html`<li class=${job.status}>
    <span class="dot" />
    <a class="what clipped" href=${link(["traces", job.id])}><${Text} inline markdown=${job.label} /></a>
    <span class="muted">${states[job.status]}</span>
    <${Aimed} class="danger" aria-label="Stop ${job.label}" run=${stop}>Stop<//>
  </li>`;
}
