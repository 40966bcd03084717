// Draws one message. Its Markdown was parsed by the daemon, and arrives as a tree of tags and text.

import { Aimed, Problem } from "../actions.js";
import { path, post } from "../api.js";
import { useConnection, useData } from "../live.js";
import { Request, requestKey } from "../needs/request.js";
import { link } from "../route.js";
import { useChanged, useHeight } from "../standing.js";
import { Text, textOf } from "../text.js";
import { moment } from "../time.js";
import { html, Icon, useMemo } from "../ui.js";
import { editDraft } from "./draft.js";
import { takeBack } from "./sending.js";

/**
 * @typedef {import("./history.js").Message} Message
 * @typedef {import("../needs/request.js").RequestData} RequestData
 */

const quoteLength = 200;
const unsentLength = 5000;

export const paperclip =
  "M20 11.5l-8 8a5 5 0 0 1-7-7l8.5-8.5a3.3 3.3 0 0 1 4.7 4.7l-8.5 8.5a1.7 1.7 0 0 1-2.4-2.4l7.7-7.7";

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1 << 20 ? `${Math.round(bytes / 1024)} KiB` : `${Number((bytes / (1 << 20)).toFixed(1))} MiB`;
}

/** press says nothing if it works, as the chat then shows the outcome. @param {number} message @param {string} data */
export async function press(message, data) {
  const answer = await post("chat/press", { message, data });
  if (!answer.settled) throw new Error(answer.text);
}

/** @param {{file: import("./history.js").StoredFile}} props */
function Attachment({ file }) {
  if (!file.kept) return html`<p class="muted">${file.name} is no longer kept.</p>`;
  const address = path`api/chat/files/${file.id}`;
  return html`
    ${file.sound && html`<audio controls preload="none" src=${address} aria-label=${file.name} />`}
    <a class="file" href=${address} download=${file.name}>
      ${file.picture && html`<img src=${address} alt="" loading="lazy" />`}
      <span>
        <${Icon} path=${paperclip} /><b class="clipped">${file.name}</b><span class="muted">${size(file.size)}</span>
      </span>
    </a>`;
}

/** An open request is drawn from the same list as in Needs you. @param {{asked: RequestData}} props */
function Asked({ asked }) {
  /** @type {RequestData[]} */
  const open = useData(asked.outcome ? null : "needs").data?.open ?? [];
  const current = open.find((request) => requestKey(request) === requestKey(asked));
  return html`<${Request} request=${current ?? asked} linked=${!asked.run} />`;
}

/** @param {{message: Message}} props */
function Said({ message }) {
  const height = useHeight(useChanged(message.outcome));
  return html`<div class="bubble" ...${height}>
    ${message.label && html`<${Text} inline class="label clipped" markdown=${message.label} />`}
    ${message.quote && html`<p class="quote clipped">${message.quote}</p>`}
    ${message.body && html`<${Text} parts=${message.body} />`}
    ${message.files?.map((file) => html`<${Attachment} key=${file.id} file=${file} />`)}
    ${message.buttons && html`<div class="actions">
      ${message.buttons.map(({ label, data }) => html`
        <${Aimed} key=${data} run=${() => press(message.id, data)}>${label}<//>`)}
    </div>`}
    ${message.outcome && html`<p class="outcome">${message.outcome}</p>`}
  </div>`;
}

/** Its children join its footer. @param {{message: Message, children?: import("../ui.js").Children}} props */
export function Bubble({ message, children }) {
  // A message that has not changed is not drawn again while another streams.
  return useMemo(() => {
    const { id, at, by_owner: own, request, body } = message;
    const run = message.run ?? request?.run;
    const quote = request ? request.title : textOf(body);
    const reply = () => editDraft({ replyTo: { id, quote: quote.slice(0, quoteLength) } });
    return html`<article class="message ${own ? "own" : "vigil"}" data-id=${id} aria-label=${own ? "You" : "Vigil"}>
      ${request ? html`<${Asked} asked=${request} />` : html`<${Said} message=${message} />`}
      <footer>
        ${at && !request && html`<time datetime=${at}>${moment(at)}</time>`}
        ${run && html`<a class="link" href=${link(["traces", run])}>Trace</a>`}
        ${quote && !own && html`<button type="button" onClick=${reply}>Reply</button>`}
        ${children}
      </footer>
    </article>`;
  }, [message, children]);
}

/** Preview is an answer that is still being written. @param {{message: Message}} props */
export function Preview({ message }) {
  return html`<article class="message vigil preview" aria-label="Vigil">
    <div class="bubble"><${Text} parts=${message.body ?? []} /></div>
  </article>`;
}

/** @param {import("./sending.js").Unsent} message @param {boolean} live */
function stateOf({ withdrawing, withdrawn, refusal, stored, inBox }, live) {
  if (inBox) return "Moved to the box";
  if (withdrawn) return "Taken back, and not sent";
  if (withdrawing) return live ? "Taking it back…" : "Will be taken back, unless Vigil has it already";
  if (refusal || stored) return "";
  return live ? "Sending…" : "Will be sent when Vigil is back";
}

/** @param {{message: import("./sending.js").Unsent}} props */
export function Unsent({ message }) {
  const live = useConnection() === "live";
  const { key, text, files, replyTo, refusal, withdrawing, stored, inBox } = message;
  return html`<article class="message own ${inBox ? "moved" : "unsent"}" aria-label="You">
    <div class="bubble">
      ${replyTo && html`<p class="quote clipped">${replyTo.quote}</p>`}
      <div class="prose" dir="auto"><p>${text.slice(0, unsentLength)}</p></div>
      ${files.map((file) => html`<p>${file.name}</p>`)}
      <${Problem} error=${refusal && !withdrawing && `Not sent: ${refusal}`} />
    </div>
    <footer>
      <span>${stateOf(message, live)}</span>
      ${!withdrawing && !stored && !inBox && html`<button type="button" onClick=${() => takeBack(key)}>Edit</button>`}
    </footer>
  </article>`;
}
