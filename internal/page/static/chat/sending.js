// What the owner has sent and the daemon does not have yet. It is tried in order until it is stored or refused, by
// whichever tabs are open. The daemon knows each message by its key, so no try and no tab can double it.

import { toast } from "../actions.js";
import { ApiError, ask, newKey, postForm } from "../api.js";
import { useConnection } from "../live.js";
import { sleep } from "../time.js";
import { keep, kept, keptUnder, useKeptUnder } from "../typed.js";
import { useEffect, useLayoutEffect } from "../ui.js";
import { currentDraft, editDraft } from "./draft.js";

/**
 * @typedef {import("./draft.js").Draft} Draft
 * @typedef {object} Progress
 * @property {boolean} [tried] the daemon may have it, even if it has not said so
 * @property {boolean} [withdrawing] the owner wants it back, and the daemon has yet to say whether it can be had
 * @property {boolean} [withdrawn] it will never be sent, and waits for the message box to be free
 * @property {boolean} [inBox] it has become the draft
 * @property {string} [refusal]
 * @property {boolean} [stored]
 * @typedef {Draft & Progress & {at: number}} Unsent
 */

/** A message and its progress are kept apart, so that its files are written once. */
const prefix = "chat/unsent/";
const messages = `${prefix}message/`;
const progress = `${prefix}progress/`;
const retryAfter = 1500;

let live = false;
let working = false;
/**
 * While the chat is on show, these keep their places although they have left the queue: until the history has them,
 * or, if they have become the draft, until the owner sends again.
 * @type {Unsent[] | undefined}
 */
let left;

/** @returns {Unsent[]} */
function queue() {
  const all = keptUnder(messages).map(([, message]) => ({ ...message, ...kept(progress + message.key) }));
  return all.sort((a, b) => a.at - b.at);
}

/** @param {string} key */
function find(key) {
  return queue().find((message) => message.key === key);
}

/** @param {string} key @param {Progress} change */
async function note(key, change) {
  if (find(key)) await keep(progress + key, { ...kept(progress + key), ...change });
}

/** @param {string} key */
function forget(key) {
  keep(messages + key, undefined);
  keep(progress + key, undefined);
}

/** @param {Partial<Draft> & {text: string}} message */
export function send({ key = newKey(), text, files = [], replyTo }) {
  left = left?.filter(({ inBox }) => !inBox);
  keep(messages + key, { key, text, files, replyTo, at: Date.now() });
}

/** @param {string} key */
function arrived(key) {
  const message = find(key);
  if (!message) return;
  if (message.withdrawing) toast("Too late to edit that message: Vigil has it already.", true);
  left?.push({ ...message, withdrawing: false, stored: true });
  forget(key);
}

/** returnToDraft never joins a message to another that is being written. @param {string} key */
function returnToDraft(key) {
  const message = find(key);
  if (!message) return;
  const draft = currentDraft();
  if (draft.text.trim() || draft.files.length > 0) {
    note(key, { withdrawing: false, withdrawn: true });
    toast("To edit it, first send or clear what is in the box.");
    return;
  }
  left?.push({ ...message, withdrawing: false, inBox: true });
  forget(key);
  editDraft({ text: message.text, files: message.files, replyTo: message.replyTo });
}

/** takeBack puts a message into the draft again, but only once it is sure never to arrive. @param {string} key */
export async function takeBack(key) {
  const message = find(key);
  if (message?.withdrawn || (!live && !message?.tried)) {
    returnToDraft(key);
    return;
  }
  await note(key, { withdrawing: true });
  await withdraw(key).catch(() => {}); // It stays marked, and work asks again.
}

/** @param {string} key */
async function withdraw(key) {
  const answer = await ask("chat/withdraw", { key });
  if (!find(key)?.withdrawing) return; // Another try has had its answer first.
  if (answer.too_late) arrived(key);
  else returnToDraft(key);
}

/** deliver throws if it is worth another try. @param {Unsent} message */
async function deliver({ key, text, replyTo, files }) {
  const form = new FormData();
  form.set("key", key);
  form.set("text", text);
  form.set("reply_to", String(replyTo?.id ?? 0));
  for (const file of files) {
    // A file that has been moved since it was chosen would fail like a daemon that is away, and for ever.
    const data = await file.arrayBuffer().catch(() => null);
    if (!data) return note(key, { refusal: `${file.name} cannot be read. Attach it again.` });
    form.append("file", new Blob([data], { type: file.type }), file.name);
  }
  await note(key, { tried: true });
  const now = find(key);
  if (!now || now.withdrawing || now.withdrawn) return undefined;
  try {
    await postForm("chat/messages", form);
    return arrived(key);
  } catch (error) {
    if (!(error instanceof ApiError) || ![400, 413, 422].includes(error.status)) throw error;
    return note(key, { refusal: error.message });
  }
}

function nextDue() {
  return queue().find(({ withdrawing, withdrawn, refusal }) => withdrawing || !(refusal || withdrawn));
}

async function work() {
  if (working) return;
  working = true;
  for (let next = nextDue(); live && next; next = nextDue()) {
    try {
      await (next.withdrawing ? withdraw(next.key) : deliver(next));
    } catch {
      await sleep(retryAfter);
    }
  }
  working = false;
}

/** useSending works through the queue. It tries nothing while the daemon is away, so that all can be taken back. */
export function useSending() {
  live = useConnection() === "live";
  useKeptUnder(prefix);
  useEffect(() => {
    work();
  });
}

/** useUnsent gives those that the history does not show yet. @param {import("./history.js").Message[]} history */
export function useUnsent(history) {
  useKeptUnder(prefix);
  useLayoutEffect(() => {
    left = [];
    return () => {
      left = undefined;
    };
  }, []);
  const shown = new Set(history.map(({ key }) => key));
  useLayoutEffect(() => {
    for (const { key } of queue()) if (shown.has(key)) arrived(key);
    left = left?.filter(({ key }) => !shown.has(key));
  });
  return [...(left ?? []), ...queue()].filter(({ key }) => !shown.has(key)).sort((a, b) => a.at - b.at);
}
