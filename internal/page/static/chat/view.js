// Chat: the conversation with Vigil, in the channel "web".

import { Action, Problem } from "../actions.js";
import { useConnection } from "../live.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../ui.js";
import { Composer, useDraft } from "./composer.js";
import { useChat, useUnread } from "./history.js";
import { Bubble } from "./message.js";
import { discard, useUnsent } from "./sending.js";

/** How near the end, in pixels, the reader has to be for the chat to follow what comes. */
const nearEnd = 40;

const examples = ["What can you do?", "Remind me in 20 minutes to stretch", "Every weekday at 7:30, send me the weather"];

/**
 * useScroll stays at the end while the reader is there, and else leaves what they read in its place.
 * @param {number | undefined} oldest the id of the first message, which changes when earlier ones are put above
 */
function useScroll(oldest) {
  const pane = useRef(/** @type {HTMLElement | null} */ (null));
  const last = useRef({ following: true, top: 0, fromEnd: 0 }).current;
  const [away, setAway] = useState(false);
  const onScroll = () => {
    if (!pane.current) return;
    const { scrollTop, scrollHeight, clientHeight } = pane.current;
    // Only a move upward leaves the end: the text may have grown since the move that this event tells of.
    last.following = scrollHeight - scrollTop - clientHeight < nearEnd || (last.following && scrollTop >= last.top);
    Object.assign(last, { top: scrollTop, fromEnd: scrollHeight - scrollTop });
    setAway(!last.following);
  };
  const toEnd = () => {
    last.following = true;
    pane.current?.scrollTo(0, pane.current.scrollHeight);
    onScroll();
  };
  useLayoutEffect(() => {
    const resized = new ResizeObserver(() => (last.following ? toEnd() : onScroll()));
    for (const node of [pane.current, pane.current?.firstElementChild]) if (node) resized.observe(node);
    return () => resized.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (!last.following) pane.current?.scrollTo(0, pane.current.scrollHeight - last.fromEnd);
  }, [oldest]);
  return { pane, onScroll, away, toEnd };
}

/** @param {{message: import("./sending.js").Unsent, onEdit: () => void}} props */
function Unsent({ message, onEdit }) {
  const away = useConnection() !== "live";
  const waiting = (message.state === "waiting" || (away && message.state === "sending")) && !message.refusal;
  return html`<article class="message own unsent" aria-label="You">
    <div class="bubble">
      <div class="prose" dir="auto"><p>${message.text.slice(0, 5000)}</p></div>
      ${message.files.map((file) => html`<p class="muted">${file.name}</p>`)}
      <${Problem} error=${message.refusal && `Not sent: ${message.refusal}`} />
    </div>
    <footer>
      ${!message.refusal && html`<span>${waiting ? "Will be sent when Vigil is back" : "Sending…"}</span>`}
      ${(waiting || message.refusal) && html`<button type="button" onClick=${onEdit}>Edit</button>`}
    </footer>
  </article>`;
}

/** @param {{edit: import("./composer.js").Edit}} props */
function Welcome({ edit }) {
  /** @param {string} text */
  const start = (text) => {
    edit({ text });
    document.querySelector("textarea")?.focus();
  };
  return html`<div class="welcome">
    <h3>Write to Vigil as you would to a person</h3>
    <p class="muted">Answers, reminders and reports wait here while the page is closed.</p>
    ${examples.map((text) => html`<button type="button" onClick=${() => start(text)}>${text}</button>`)}
  </div>`;
}

function Page() {
  const { chat, error, showEarlier } = useChat();
  const live = useConnection() === "live";
  const messages = chat?.messages ?? [];
  const unsent = useUnsent(messages);
  const [draft, edit] = useDraft();
  const { pane, onScroll, away, toEnd } = useScroll(messages[0]?.id);
  const reply = useMemo(() => (/** @type {import("./history.js").Message} */ replyTo) => edit({ replyTo }), [edit]);
  /** @param {import("./sending.js").Unsent} message */
  const takeBack = ({ key, text, files }) => {
    edit({ text: [text, draft.text].filter(Boolean).join("\n"), files: [...files, ...draft.files] });
    discard(key);
  };
  return html`
    <div class="history scrolls" ref=${pane} onScroll=${onScroll} tabindex="0" role="region" aria-label="Messages">
      <div class="column">
        ${chat?.earlier && html`<${Action} class="earlier" run=${showEarlier}>Earlier messages<//>`}
        ${chat && messages.length + unsent.length === 0 && html`<${Welcome} edit=${edit} />`}
        ${chat && html`<div role="log" class="stack">${messages.map((message) => html`<${Bubble} key=${message.id} message=${message} onReply=${reply} />`)}</div>`}
        ${unsent.map((message) => html`<${Unsent} key=${message.key} message=${message} onEdit=${() => takeBack(message)} />`)}
        ${live && chat?.preview && html`<div class="preview"><${Bubble} message=${chat.preview} /></div>`}
        ${live && chat?.typing && !chat.preview && html`<p class="typing" role="img" aria-label="Vigil is working"><span /><span /><span /></p>`}
        ${live && html`<${Problem} error=${error} />`}
      </div>
    </div>
    <div class="foot">
      ${away && html`<button type="button" class="latest" onClick=${toEnd}>↓ Latest</button>`}
      <${Composer} draft=${draft} edit=${edit} onSend=${toEnd} />
    </div>`;
}

/** @type {import("../views.js").View} */
export const chat = { name: "chat", title: "Chat", icon: "M4 5h16v11H10l-4 4v-4H4z", Page, useCount: useUnread };
