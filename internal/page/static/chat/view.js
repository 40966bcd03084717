// Chat: the conversation with Vigil, in the channel "web".

import { Action, Problem } from "../actions.js";
import { useConnection } from "../live.js";
import { link } from "../route.js";
import { html, useEffect } from "../ui.js";
import { Composer } from "./composer.js";
import { editDraft } from "./draft.js";
import { useChat, useUnread } from "./history.js";
import { Bubble, Preview, Unsent } from "./message.js";
import { showEnd, useScroll, wantedMessage } from "./scroll.js";
import { Found, SearchBox } from "./search.js";
import { send, useSending, useUnsent } from "./sending.js";
import { Work } from "./work.js";

const examples = [
  "What can you do?",
  "Remind me in 20 minutes to stretch",
  "Every weekday at 7:30, send me the weather",
];

/** @type {import("./history.js").Update} Until the chat has been read, only what waits to be sent is shown. */
const empty = { messages: [], revision: 0, read: 0 };

function Welcome() {
  /** @param {string} text */
  const start = (text) => {
    editDraft({ text });
    document.querySelector("textarea")?.focus();
  };
  return html`<div class="welcome">
    <p class="title">Write to Vigil as you would to a person</p>
    <p class="muted">Answers, reminders and reports wait here while the page is closed.</p>
    ${examples.map((text) => html`<button type="button" onClick=${() => start(text)}>${text}</button>`)}
  </div>`;
}

/** @param {ReturnType<typeof useChat>} props */
function History({ chat, error, showEarlier }) {
  const live = useConnection() === "live";
  const { messages, earlier, preview, typing } = chat ?? empty;
  const unsent = useUnsent(messages);
  const { pane, onScroll, away, toEnd } = useScroll(chat ?? empty);
  const oldest = messages[0]?.id ?? 0;
  useEffect(() => {
    if (earlier && (wantedMessage() ?? oldest) < oldest) showEarlier().catch(() => {}); // The button is still there.
  }, [oldest]);
  return html`
    <div class="history scrolls" ref=${pane} onScroll=${onScroll} tabindex="0" role="region" aria-label="Messages">
      <div class="column">
        ${earlier && html`<${Action} class="earlier" run=${showEarlier}>Earlier messages<//>`}
        ${chat && messages.length + unsent.length === 0 && html`<${Welcome} />`}
        ${chat && html`<div role="log" class="stack">
          ${messages.map((message) => html`<${Bubble} key=${message.id} message=${message} />`)}
        </div>`}
        ${unsent.map((message) => html`<${Unsent} key=${message.key} message=${message} />`)}
        ${live && preview && html`<${Preview} message=${preview} />`}
        ${live && typing && !preview && html`
          <p class="typing" role="img" aria-label="Vigil is working"><span /><span /><span /></p>`}
        ${live && html`<${Problem} error=${error} />`}
      </div>
    </div>
    <${Work} chat=${chat}>
      ${away && html`<button type="button" class="latest" aria-label="Latest" title="Latest" onClick=${toEnd}>
        ↓
      </button>`}
    <//>`;
}

function showWhatWasSent() {
  location.hash = link(["chat"]);
  showEnd();
}

async function startAfresh() {
  send({ text: "/new" });
  showWhatWasSent();
}

/** @param {{route: import("../route.js").Route}} props */
function Page({ route }) {
  const history = useChat();
  const query = route.query.get("q") ?? "";
  return html`
    <div class="tools">
      <${SearchBox} query=${query} />
      <${Action} run=${startAfresh}>New conversation<//>
    </div>
    ${query && html`<${Found} query=${query} /><${Work} chat=${history.chat} />`}
    ${!query && html`<${History} ...${history} />`}
    <div class="foot"><${Composer} onSend=${showWhatWasSent} /></div>`;
}

/** The navigation calls this in every view, so what waits is sent whichever of them is open. */
function useCount() {
  useSending();
  return useUnread();
}

/** @type {import("../views.js").View} */
export const chat = { name: "chat", title: "Chat", icon: "M4 5h16v11H10l-4 4v-4H4z", Page, useCount };
