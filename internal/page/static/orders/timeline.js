// The days across the top, and under them each order's runs and pauses.

import { clock, datePart, when } from "../time.js";
import { html } from "../ui.js";

/** @param {{days: string[]}} props */
export function Days({ days }) {
  return html`<div class="days" aria-hidden="true"><div>
    ${days.slice(0, -1).map((day, i) => html`
      <span key=${day} class=${i === 0 ? "today" : ""}>
        ${datePart(day, { weekday: "short" })} <b>${Number(day.slice(8, 10))}</b>
      </span>`)}
  </div></div>`;
}

/**
 * share is how far along the track a time lies, from 0 to 1. Each day is as wide, even one of 23 hours.
 * @param {number[]} days @param {number} time
 */
function share(days, time) {
  const day = Math.min(Math.max(days.findLastIndex((start) => start <= time), 0), days.length - 2);
  const [start = 0, end = 1] = days.slice(day);
  return Math.min(Math.max((day + (time - start) / (end - start)) / (days.length - 1), 0), 1);
}

/** @param {{order: import("./view.js").Standing, days: string[], now: number}} props */
export function Track({ order, days, now }) {
  const [starts, today = ""] = [days.map(Date.parse), days[0]];
  /** @param {import("./view.js").Span} span */
  const place = ({ from, until }) => ({
    "--from": share(starts, Date.parse(from)),
    "--until": share(starts, Date.parse(until)),
  });
  /** @param {import("./view.js").Span} span */
  const words = ({ from, until }) => when(from, today) + (from === until ? "" : ` to ${when(until, today)}`);
  const { due, pauses } = order;
  // A time is written beside its mark where each day has room for it.
  const labelled = due.every(({ from, until }, i) => from === until && !due[i - 1]?.from.startsWith(from.slice(0, 10)));
  const spoken = due.length > 0 ? `Runs ${due.slice(0, 8).map(words).join(", ")}` : "No run is due this week";
  const scale = { "--days": days.length - 1, "--now": share(starts, now) };
  return html`<div class="track" role="img" aria-label=${spoken} style=${scale}>
    ${pauses.map((span) => html`<span class="pause" style=${place(span)} title="Does not run ${words(span)}" />`)}
    ${due.map((span) => html`
      <span class="due ${clock(span.from) > "13" ? "late" : ""}" style=${place(span)} title=${words(span)}>
        ${labelled && html`<small>${clock(span.from)}</small>`}
      </span>`)}
  </div>`;
}
