// The search field and the filters. They live in the address's query.

import { html, useEffect, useRef, useState } from "../ui.js";

/** How long typing rests before the search is made, in milliseconds. */
const typingPause = 200;

const outcomes = [["", "Any status"], ["failed", "Failed"], ["stopped", "Stopped"], ["done", "Done"]];
const kinds = [["", "Any kind"], ["turn", "Chat"], ["heartbeat", "Heartbeat"], ["job", "Job"], ["compact", "Summary"], ["interpret", "Interpretation"]];

/** searchOf is the request for the server, which is given the end of the browser's day. @param {URLSearchParams} query */
export function searchOf(query) {
  const { q, kind, agent, outcome, below, until } = Object.fromEntries(query);
  const end = new Date(`${until}T24:00`);
  const before = Number.isNaN(end.getTime()) ? undefined : end.toISOString();
  return { q, kind, agent, outcome, below: Number(below) || undefined, before };
}

/** A change of filter starts at the first page, and is no step for Back. @param {string} name @param {string} value */
function setFilter(name, value) {
  const [address, old] = location.hash.split("?");
  const query = new URLSearchParams(old);
  query.delete("below");
  if (value) query.set(name, value);
  else query.delete(name);
  location.replace(query.size > 0 ? `${address}?${query}` : `${address}`);
}

/** @param {{query: URLSearchParams, agents: string[]}} props */
export function Filters({ query, agents }) {
  const searched = query.get("q") ?? "";
  const [text, setText] = useState(searched);
  const typing = useRef(0);
  useEffect(() => {
    if (!typing.current) setText(searched);
  }, [searched]);
  useEffect(() => () => clearTimeout(typing.current), []);
  /** @param {{target: HTMLInputElement}} event */
  const type = ({ target: { value } }) => {
    setText(value);
    clearTimeout(typing.current);
    typing.current = setTimeout(() => {
      typing.current = 0;
      setFilter("q", value);
    }, typingPause);
  };
  /** @param {{target: HTMLInputElement}} event */
  const choose = ({ target }) => setFilter(target.name, target.value);
  /** @param {string} name @param {string} label @param {string[][]} options */
  const menu = (name, label, options) => html`<select name=${name} aria-label=${label} value=${query.get(name) ?? ""} onChange=${choose}>
    ${options.map(([value, caption]) => html`<option key=${value} value=${value}>${caption}</option>`)}
  </select>`;
  return html`<div class="filters" role="search">
    <input type="search" aria-label="Search traces" placeholder="Search words, commands, ids" value=${text} onInput=${type} />
    ${menu("outcome", "Status", outcomes)}
    ${menu("kind", "Kind", kinds)}
    ${menu("agent", "Agent", [["", "Any agent"], ...agents.map((agent) => [agent, agent])])}
    <input type="date" name="until" aria-label="Up to this day" title="Up to this day" defaultValue=${query.get("until") ?? ""} onChange=${choose} />
  </div>`;
}
