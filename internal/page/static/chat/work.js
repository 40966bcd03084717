// The work in hand: the answer that is being written, and the jobs in the background, each with its Stop.

import { Aimed } from "../actions.js";
import { path, post } from "../api.js";
import { facts, plural } from "../format.js";
import { useData } from "../live.js";
import { link } from "../route.js";
import { useStanding } from "../standing.js";
import { html, useState } from "../ui.js";
import { press } from "./message.js";

/** @typedef {import("./history.js").Job} JobData */

/** @type {Record<string, string>} */
const states = { queued: "Queued", waiting: "Waits for you" };
/** @type {Record<string, string>} */
const endings = { done: "Done", failed: "Failed", stopped: "Stopped" };

/**
 * The bar is always there and each button has a slot of its own, so that work which comes or goes moves nothing.
 * Its children get the last slot.
 * @param {{chat?: import("./history.js").Update, children?: import("../ui.js").Children}} props
 */
export function Work({ chat, children }) {
  const [open, setOpen] = useState(false);
  const jobs = chat?.jobs ?? [];
  const waiting = jobs.filter(({ status }) => status === "waiting").length;
  const count = jobs.length > 0 ? plural(jobs.length, "job") : "No jobs";
  return html`<div class="work">
    ${open && html`<${Jobs} jobs=${jobs} />`}
    <div class="slots">
      <button type="button" class="quiet clipped" aria-expanded=${open} disabled=${!open && jobs.length === 0}
        onClick=${() => setOpen(!open)}>${facts(count, waiting > 0 && `${waiting} waiting`, jobs.at(-1)?.label)}
      </button>
      <div><${StopAnswer} key=${chat?.messages.findLast((message) => message.by_owner)?.id} chat=${chat} /></div>
      <div>${children}</div>
    </div>
  </div>`;
}

/**
 * Once it has been pressed it stays so until the owner writes again, or a second press would stop the next answer.
 * @param {{chat?: import("./history.js").Update}} props
 */
function StopAnswer({ chat }) {
  const [stopped, setStopped] = useState(false);
  const data = chat?.preview?.buttons?.[0]?.data;
  if (stopped) return html`<span class="muted">Stopped</span>`;
  if (!data) return null;
  const stop = async () => {
    await press(0, data);
    setStopped(true);
  };
  return html`<${Aimed} key=${data} class="danger" aria-label="Stop the answer" run=${stop}>Stop<//>`;
}

/** Closing the list clears it of the jobs that have ended. @param {{jobs: JobData[]}} props */
function Jobs({ jobs }) {
  const { standing } = useStanding(jobs, (job) => job.id);
  return html`<ul class="scrolls" aria-label="Work in hand">
    ${standing.map(({ key, item, gone }) => html`<${Job} key=${key} job=${item} ended=${gone} />`)}
  </ul>`;
}

/** @param {{job: JobData, ended: boolean}} props */
function Job({ job, ended }) {
  const status = useData(ended ? path`chat/jobs/${job.id}` : null).data?.status ?? job.status;
  const stop = async () => {
    await post("stop", { id: job.id }); // The row tells what came of it.
  };
  return html`<li class=${status}>
    <span class="dot" />
    <a class="what clipped" href=${link(["traces", job.id])}>${job.label}</a>
    <span class="muted" role="status">${ended ? endings[status] : states[status]}</span>
    <${Aimed} class="danger" aria-label="Stop ${job.label}" disabled=${ended} run=${stop}>Stop<//>
  </li>`;
}
