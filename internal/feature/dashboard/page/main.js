// Keeps the page up to date. What is selected lives in the address, as #TRACE or #TRACE/RUN/CALL.

import { get, stop } from "./api.js";
import { el, show } from "./dom.js";
import { drawHealth } from "./health.js";
import { drawHeartbeat } from "./heartbeat.js";
import { drawList } from "./list.js";
import { drawSpan } from "./span.js";
import { drawDays, drawTasks } from "./usage.js";
import { drawWaterfall, moveClock } from "./waterfall.js";

const problems = new Map();

// settled is the selection on show if its trace has ended, and so need not be read again.
let settled = null;

// attempt shows a job's failure until that job next succeeds.
async function attempt(job) {
  await job().then(() => problems.delete(job.name), (error) => problems.set(job.name, error.message));
  const banner = document.getElementById("problem");
  banner.textContent = [...new Set(problems.values())].join("\n");
  banner.hidden = problems.size === 0;
}

async function stopRuns(ids) {
  await attempt(async function stopping() {
    await Promise.all(ids.map(stop));
  });
  await attempt(refreshTraces);
  setTimeout(() => problems.delete("stopping"), 5000);
}

// With nothing selected, the page follows the latest trace.
async function refreshTraces() {
  const selection = location.hash;
  const traces = await get("traces");
  const [chosen, run, call] = selection.slice(1).split("/");
  const id = chosen || traces[0]?.id;
  show("traces", [traces, id], () => drawList(traces, id));
  if (!id) return show("waterfall", null, () => el("p.empty", "Each chat turn, heartbeat and job will appear here as it runs."));

  if (settled === id + selection) return;
  const [trace, spans] = await Promise.all([get("traces", id), run && get("spans", run)]);
  if (selection !== location.hash) return;
  const spanID = call ? `${run}/${call}` : run;
  const span = spans && [spans, ...(spans.spans ?? [])].find((s) => s.id === spanID);
  show("waterfall", [trace, spanID], () => drawWaterfall(trace, spanID, stopRuns));
  show("span", span ?? null, () => drawSpan(span, stopRuns));
  moveClock();
  settled = traces.some((listed) => listed.id === id && listed.end) ? id + selection : null;
}

async function refreshHealth() {
  const status = await get("status");
  delete status.goroutines; // It changes all the time, and is not shown.
  show("health", status, () => drawHealth(status));
}

async function refreshHeartbeat() {
  const overview = await get("heartbeat");
  show("heartbeat", overview, () => drawHeartbeat(overview));
}

async function refreshUsage() {
  const usage = await get("usage");
  show("days", usage, () => drawDays(usage));
  show("tasks", usage, () => drawTasks(usage));
}

// A page that nobody can see asks nothing, and one whose answers come slowly asks less often.
async function repeat(job, ms) {
  const began = performance.now();
  if (!document.hidden) await attempt(job);
  const wait = Math.max(ms, Math.min(5 * (performance.now() - began), 10_000));
  setTimeout(repeat, document.hidden ? 500 : wait, job, ms);
}

addEventListener("hashchange", async () => {
  await attempt(refreshTraces);
  document.getElementById(location.hash.includes("/") ? "span" : "waterfall").scrollIntoView({ block: "nearest" });
});
repeat(refreshTraces, 1000);
repeat(refreshHealth, 2000);
repeat(refreshHeartbeat, 5000);
repeat(refreshUsage, 5000);
setInterval(moveClock, 100);
