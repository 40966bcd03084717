// What the owner is writing. All tabs share it.

import { newKey } from "../api.js";
import { keep, kept, useKeptUnder } from "../typed.js";

/**
 * @typedef {object} Draft
 * @property {string} key new at each change, so that two tabs which send the same draft send one message
 * @property {string} text
 * @property {File[]} files
 * @property {{id: number, quote: string}} [replyTo]
 */

const wordsKey = "chat/draft/words";
const filesKey = "chat/draft/files";

/** @returns {Draft} */
export function currentDraft() {
  return { key: newKey(), text: "", ...kept(wordsKey), files: kept(filesKey) ?? [] };
}

export function useDraft() {
  useKeptUnder("chat/draft/");
  return currentDraft();
}

/** @param {Partial<Draft>} change */
export function editDraft(change) {
  const { text, replyTo, files } = { ...currentDraft(), ...change };
  if (change.files) keep(filesKey, files.length > 0 ? files : undefined);
  keep(wordsKey, text || replyTo || files.length > 0 ? { key: newKey(), text, replyTo } : undefined);
}
