// Draws one message. Its Markdown was parsed by the daemon, and arrives as a tree of tags and text.

import { Action } from "../actions.js";
import { path, post } from "../api.js";
import { link } from "../route.js";
import { Text } from "../text.js";
import { moment } from "../time.js";
import { html, Icon, useMemo } from "../ui.js";

/** @typedef {import("./history.js").Message} Message */

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1 << 20 ? `${Math.round(bytes / 1024)} KiB` : `${Number((bytes / (1 << 20)).toFixed(1))} MiB`;
}

export const paperclip = "M20 11.5l-8 8a5 5 0 0 1-7-7l8.5-8.5a3.3 3.3 0 0 1 4.7 4.7l-8.5 8.5a1.7 1.7 0 0 1-2.4-2.4l7.7-7.7";

/** @param {{file: import("./history.js").StoredFile}} props */
function Attachment({ file }) {
  if (!file.kept) return html`<p class="muted">${file.name} is no longer kept.</p>`;
  const address = path`api/chat/files/${file.id}`;
  return html`<a class="file" href=${address} download=${file.name}>
    ${file.picture && html`<img src=${address} alt="" loading="lazy" />`}
    <span><${Icon} path=${paperclip} /><b class="clipped">${file.name}</b><span class="muted">${size(file.size)}</span></span>
  </a>`;
}

/** @param {{message: Message, onReply?: (message: Message) => void}} props */
export function Bubble({ message, onReply }) {
  // A message that has not changed is not drawn again while another streams.
  return useMemo(() => {
    /** @param {string} data */
    const press = async (data) => {
      const answer = await post("chat/press", { message: message.id, data });
      return answer.settled && message.id ? null : answer; // A settled answer takes the place of the buttons.
    };
    return html`<article class="message ${message.by_owner ? "own" : "vigil"}" aria-label=${message.by_owner ? "You" : "Vigil"}>
      <div class="bubble">
        ${message.quote && html`<p class="quote clipped">${message.quote}</p>`}
        ${message.body && html`<${Text} parts=${message.body} />`}
        ${message.files?.map((file) => html`<${Attachment} key=${file.id} file=${file} />`)}
        ${message.buttons && html`<div class="actions">
          ${message.buttons.map(({ label, data }) => html`<${Action} key=${data} run=${() => press(data)}>${label}<//>`)}
        </div>`}
        ${message.outcome && html`<p class="outcome">${message.outcome}</p>`}
      </div>
      <footer>
        ${message.at && html`<time datetime=${message.at}>${moment(message.at)}</time>`}
        ${message.run && html`<a class="link" href=${link(["traces", message.run])}>Trace</a>`}
        ${onReply && message.body && !message.by_owner && html`<button type="button" onClick=${() => onReply(message)}>Reply</button>`}
      </footer>
    </article>`;
  }, [message, onReply]);
}
