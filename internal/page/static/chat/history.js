// Keeps the chat's messages: the latest page, what has changed since, and the earlier pages that were asked for.

import { get, path, post } from "../api.js";
import { useData } from "../live.js";
import { useEffect, useLayoutEffect, useState } from "../ui.js";

/**
 * @typedef {import("../text.js").Part} Part
 * @typedef {{id: number, name: string, size: number, kept: boolean, picture?: boolean, sound?: boolean}} StoredFile
 * @typedef {object} Message
 * @property {number} id 0 for the preview
 * @property {string} [key]
 * @property {string} [at]
 * @property {boolean} [by_owner]
 * @property {string} [run]
 * @property {string} [label]
 * @property {import("../needs/request.js").RequestData} [request]
 * @property {Part[]} [body]
 * @property {string} [quote]
 * @property {StoredFile[]} [files]
 * @property {{label: string, data: string}[]} [buttons]
 * @property {string} [outcome]
 * @typedef {{id: string, label: string, status: string}} Job
 * @typedef {object} Update
 * @property {Message[]} messages
 * @property {number} revision
 * @property {number} read
 * @property {boolean} [earlier]
 * @property {boolean} [reset]
 * @property {Message} [preview]
 * @property {boolean} [typing]
 * @property {Job[]} [jobs]
 */

/** @type {Update | undefined} What was loaded outlasts a look at another view, so that the reader's place can. */
let loaded;

/** @param {Message[]} known @param {Message[]} news */
function merge(known, news) {
  if (news.length === 0) return known;
  const byID = new Map([...known, ...news].map((message) => [message.id, message]));
  return [...byID.values()].sort((a, b) => a.id - b.id);
}

/** @param {Update | undefined} chat @param {Update} update @returns {Update} */
function apply(chat, update) {
  if (!chat || update.reset) return update;
  const oldest = chat.earlier ? (chat.messages[0]?.id ?? 0) : 0; // A change to what is not loaded would leave a gap.
  const news = update.messages.filter(({ id }) => id >= oldest);
  return { ...update, earlier: chat.earlier, messages: merge(chat.messages, news) };
}

/** useChat gives the chat, which is undefined until it has been read. */
export function useChat() {
  const [chat, setChat] = useState(loaded);
  loaded = chat;
  const { data: update, error } = useData(path`chat/updates?revision=${chat?.revision ?? 0}`);
  useLayoutEffect(() => {
    if (update) setChat((known) => apply(known, update));
  }, [update]);
  useMarkRead(chat && (chat.messages.at(-1)?.id ?? 0));
  const showEarlier = async () => {
    const page = await get(path`chat/messages?before=${chat?.messages[0]?.id ?? 0}`);
    setChat((known) => known && { ...known, earlier: page.earlier, messages: merge(known.messages, page.messages) });
  };
  return { chat, error, showEarlier };
}

/** @returns {number} */
export function useUnread() {
  return useData("chat/unread", { background: true }).data?.count ?? 0;
}

/**
 * Tells Vigil that somebody is looking, which also brings over the reports that wait in the terminal.
 * @param {number | undefined} latest
 */
function useMarkRead(latest) {
  const unread = useUnread();
  useEffect(() => {
    if (latest === undefined) return undefined;
    // If it fails, the next message marks this one too.
    const mark = () => document.hidden || post("chat/read", { message: latest }).catch(() => {});
    mark();
    document.addEventListener("visibilitychange", mark);
    return () => document.removeEventListener("visibilitychange", mark);
  }, [latest, unread]);
}
