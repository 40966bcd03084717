// A whole trace in words.

import { count, facts, money, plural, tokens } from "../format.js";
import { Text } from "../text.js";
import { html } from "../ui.js";

/**
 * @typedef {{
 *   id: string, kind: string, agent: string, label: string, chat: string, outcome: string, start: string, end?: string,
 *   runs: number, failed_runs: number, stopped_runs?: number, failed_calls?: number, failure?: string,
 *   retries?: {run: string, problem: string}[], usage: import("../format.js").Usage, cost?: number
 * }} Summary
 */

/**
 * An open trace is not called running while the daemon is not heard from.
 * @param {Summary} trace @param {boolean} live
 */
export function statusOf(trace, live) {
  const { outcome, runs, failed_runs: failed, stopped_runs: stopped = 0, failed_calls: calls = 0 } = trace;
  if (outcome === "waiting") return { status: outcome, words: "waiting for you" };
  if (!live && ["running", "queued"].includes(outcome)) return { status: "queued", words: "interrupted" };
  if (trace.retries) return { status: "stopped", words: "waiting for a model" };
  if (outcome === "failed" && failed === 0) return { status: outcome, words: `${plural(calls, "call")} failed` };
  const some = { failed, stopped }[outcome];
  return { status: outcome, words: some && some < runs ? `${some} of ${runs} ${outcome}` : outcome };
}

/** @param {Summary} trace */
export function sizeOf({ kind, runs, usage, cost }) {
  const name = kind === "turn" ? "chat" : kind;
  return facts(name, runs > 1 && plural(runs, "run"), `${count(tokens(usage))} tokens`, cost && `cost ${money(cost)}`);
}

/** @param {{trace: Summary}} props */
export function Title({ trace }) {
  return html`<${Text} inline markdown=${trace.label || "No words"} />`;
}
