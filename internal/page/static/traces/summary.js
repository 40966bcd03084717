// A whole trace in words.

import { count, facts, money, plural, tokens } from "../format.js";

/**
 * @typedef {{id: string, kind: string, agent: string, label: string, chat: string, outcome: string, start: string, end?: string,
 *   runs: number, failed_runs: number, stopped_runs?: number, usage: import("../format.js").Usage, cost?: number}} Summary
 */

/** An open trace is not called running while the daemon is not heard from. @param {Summary} trace @param {boolean} live */
export function statusOf({ outcome, runs, failed_runs: failed, stopped_runs: stopped = 0 }, live) {
  if (outcome === "waiting") return { status: outcome, words: "waiting for you" };
  if (!live && ["running", "queued"].includes(outcome)) return { status: "queued", words: "interrupted" };
  const some = { failed, stopped }[outcome];
  return { status: outcome, words: some && some < runs ? `${some} of ${runs} ${outcome}` : outcome };
}

/** @param {Summary} trace */
export function sizeOf({ kind, runs, usage, cost }) {
  return facts(kind === "turn" ? "chat" : kind, runs > 1 && plural(runs, "run"), `${count(tokens(usage))} tokens`, cost && `cost ${money(cost)}`);
}
