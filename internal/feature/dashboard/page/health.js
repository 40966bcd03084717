// The daemon and its channels.

import { el } from "./dom.js";
import { facts, moment, plural } from "./format.js";

export function drawHealth(status) {
  return [
    chip(status.running ? `up since ${moment(status.started)}` : "Vigil is not running", status.running),
    status.parts.map((part) => chip(part.problem ? `${part.name}: ${part.problem}` : part.name, !part.problem)),
    el("span.muted", facts(plural(status.open_runs, "open run"), status.waiting_messages && `${plural(status.waiting_messages, "message")} to send`)),
  ];
}

function chip(text, well) {
  return el(`span.chip.${well ? "done" : "failed"}`, el("span.dot"), text);
}
