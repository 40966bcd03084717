// Finds messages by their words. What is looked for lives in the address, so that Back returns to it.

import { Problem } from "../actions.js";
import { path } from "../api.js";
import { plural } from "../format.js";
import { useData } from "../live.js";
import { link } from "../route.js";
import { html, useLayoutEffect, useState } from "../ui.js";
import { Bubble } from "./message.js";
import { goTo } from "./scroll.js";

/** @param {{query: string}} props */
export function SearchBox({ query }) {
  const [words, setWords] = useState(query);
  useLayoutEffect(() => setWords(query), [query]);
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    location.hash = link(["chat"], new URLSearchParams(words.trim() ? { q: words.trim() } : {}));
  };
  /** @param {{currentTarget: HTMLInputElement}} event */
  const onInput = (event) => setWords(event.currentTarget.value);
  return html`<form role="search" onSubmit=${submit}>
    <input type="search" aria-label="Search the chat" placeholder="Search" value=${words} onInput=${onInput} />
  </form>`;
}

/** @param {{query: string}} props */
export function Found({ query }) {
  /** @type {{data?: {messages: import("./history.js").Message[], earlier?: boolean}, error?: string}} */
  const { data, error } = useData(path`chat/search?q=${query}`);
  const count = data && `${data.earlier ? "The latest " : ""}${plural(data.messages.length, "message")}`;
  return html`<div class="history found scrolls" tabindex="0" role="region" aria-label="Messages found">
    <div class="column">
      <p class="actions">
        <span role="status">${count && `${count} with “${query}”`}</span>
        <a class="link" href=${link(["chat"])}>Back to the chat</a>
      </p>
      <${Problem} error=${error} />
      ${data?.messages.toReversed().map((message) => html`<${Bubble} key=${message.id} message=${message}>
        <a class="link" href=${link(["chat"])} onClick=${() => goTo(message.id)}>Show in chat</a>
      <//>`)}
    </div>
  </div>`;
}
