// The search field and the filters. They live in the address's query.

import { html, useEffect, useLayoutEffect, useRef, useState } from "../ui.js";

/** How long typing rests before the search is made, in milliseconds. */
const typingPause = 200;

const outcomes = [["", "Any status"], ["failed", "Failed or refused"], ["stopped", "Stopped"], ["done", "Done"]];
const kinds = [
  ["", "Any kind"], ["turn", "Chat"], ["heartbeat", "Heartbeat"], ["job", "Job"], ["compact", "Summary"],
  ["interpret", "Interpretation"],
];

/** searchOf is the request for the server. @param {URLSearchParams} query */
export function searchOf(query) {
  const { q, kind, agent, outcome, below, until } = Object.fromEntries(query);
  return { q, kind, agent, outcome, until, below: Number(below) || undefined };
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

/** @param {{target: HTMLInputElement}} event */
function choose({ target }) {
  setFilter(target.name, target.value);
}

/** @param {{query: URLSearchParams, words: Words, agents: string[]}} props */
export function Filters({ query, words, agents }) {
  /** @param {string} name @param {string} label @param {string[][]} options */
  const menu = (name, label, options) => html`
    <select name=${name} aria-label=${label} value=${query.get(name) ?? ""} onChange=${choose}>
      ${options.map(([value, caption]) => html`<option key=${value} value=${value}>${caption}</option>`)}
    </select>`;
  return html`<div class="filters" role="search">
    <input type="search" aria-label="Search traces" placeholder="Search words, commands, ids"
      value=${words.text} onInput=${words.type} />
    ${menu("outcome", "Status", outcomes)}
    ${menu("kind", "Kind", kinds)}
    ${menu("agent", "Agent", [["", "Any agent"], ...agents.map((agent) => [agent, agent])])}
    <${LastDay} day=${query.get("until") ?? ""} />
  </div>`;
}

/** @typedef {{text: string, unsearched: boolean, type: (event: {target: HTMLInputElement}) => void}} Words */

/**
 * useWords holds the search field's text, which is unsearched until typing rests.
 * @param {URLSearchParams} query @returns {Words}
 */
export function useWords(query) {
  const searched = query.get("q") ?? "";
  const [text, setText] = useState(searched);
  const typing = useRef(0);
  useLayoutEffect(() => {
    if (!typing.current) setText(searched);
  }, [query, searched]);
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
  return { text, unsearched: text !== searched, type };
}

/**
 * The field is set only when the address changes, since any other redraw would wipe a date that is half typed.
 * It has no default value, to which a picker's Clear would go back.
 * @param {{day: string}} props
 */
function LastDay({ day }) {
  const field = useRef(/** @type {HTMLInputElement | null} */ (null));
  useLayoutEffect(() => {
    if (field.current && field.current.value !== day) field.current.value = day;
  }, [day]);
  const label = "Up to this day";
  return html`<input ref=${field} type="date" name="until" max="9999-12-31" aria-label=${label} title=${label}
    onChange=${choose} />`;
}
