// What the owner has sent and the daemon does not have yet. It is tried in order until it is stored or refused.
// Each message has a key, so trying again cannot double it. Its text outlasts a reload; its files do not.

import { ApiError, postForm } from "../api.js";
import { useLayoutEffect, useState } from "../ui.js";

/**
 * @typedef {object} Unsent
 * @property {string} key
 * @property {string} text
 * @property {number} replyTo
 * @property {File[]} files
 * @property {"sending" | "waiting" | "stored"} state "stored" lasts until the history shows it
 * @property {string} [refusal]
 */

const storageKey = "vigil-unsent";
const retryAfter = 1500;

/** @type {Unsent[]} */
let unsent = JSON.parse(sessionStorage.getItem(storageKey) ?? "[]");
let working = false;
/** @type {(unsent: Unsent[]) => void} */
let show = () => {};

/** @param {Unsent[]} next */
function setUnsent(next) {
  unsent = next;
  const lost = "Its files were lost when the page was loaded again.";
  const kept = next.filter(({ state }) => state !== "stored").map((each) => (each.files.length > 0 ? { ...each, files: [], refusal: lost } : each));
  sessionStorage.setItem(storageKey, JSON.stringify(kept));
  show(next);
}

/** @param {Unsent} message @returns {Promise<Partial<Unsent>>} */
async function attempt({ key, text, replyTo, files }) {
  const form = new FormData();
  form.set("key", key);
  form.set("text", text);
  form.set("reply_to", String(replyTo));
  for (const file of files) {
    // A file that has been moved since it was chosen would fail like a daemon that is away, and for ever.
    const data = await file.arrayBuffer().catch(() => null);
    if (!data) return { refusal: `${file.name} cannot be read. Attach it again.` };
    form.append("file", new Blob([data], { type: file.type }), file.name);
  }
  try {
    await postForm("chat/messages", form);
    return { state: "stored" };
  } catch (error) {
    if (!(error instanceof ApiError) || error.status < 400 || error.status >= 500) return { state: "waiting" };
    return { refusal: error.status === 413 ? "The proxy in front of Vigil takes nothing this large." : error.message };
  }
}

async function work() {
  if (working) return;
  working = true;
  for (;;) {
    const next = unsent.find(({ state, refusal }) => state !== "stored" && !refusal);
    if (!next) break;
    const outcome = await attempt(next);
    setUnsent(unsent.map((each) => (each.key === next.key ? { ...each, ...outcome } : each)));
    if (outcome.state === "waiting") await new Promise((resolve) => setTimeout(resolve, retryAfter));
  }
  working = false;
}

/** @param {Pick<Unsent, "text" | "replyTo" | "files">} message */
export function send(message) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-"); // randomUUID is missing on plain HTTP.
  setUnsent([...unsent, { ...message, key, state: "sending" }]);
  work();
}

/** @param {string} key */
export function discard(key) {
  setUnsent(unsent.filter((each) => each.key !== key));
}

/** useUnsent gives those that the history does not show yet. @param {import("./history.js").Message[]} messages */
export function useUnsent(messages) {
  const [, redraw] = useState(unsent);
  useLayoutEffect(() => {
    show = redraw;
    return () => {
      show = () => {};
      unsent = unsent.filter(({ state }) => state !== "stored");
    };
  }, []);
  const missing = unsent.filter(({ key }) => !messages.some((message) => message.key === key));
  useLayoutEffect(() => {
    if (missing.length < unsent.length) setUnsent(unsent.filter(({ key }) => !messages.some((message) => message.key === key)));
  });
  return missing;
}

work();
