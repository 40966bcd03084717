// A file that is being edited. What was typed outlasts a change of view, a failed save and a newer edit.

import { post, reading } from "../api.js";
import { useData } from "../live.js";
import { useLayoutEffect, useState } from "../ui.js";

/**
 * @typedef {{agent?: string, path: string}} Name
 * @typedef {{text: string, version: string, read_only?: string}} Stored
 * @typedef {{diff: string, merged: string, overlap?: boolean, file: Stored}} Conflict
 * @typedef {object} Copy
 * @property {string} text what is in the editor
 * @property {string} base the file's text when the typing began
 * @property {string} version the file's version then
 * @property {string} [outdated] a version that a save has shown to be past, until the page has read the file again
 * @property {Conflict} [conflict]
 * @typedef {ReturnType<typeof useDocument>} EditedFile
 */

/** @type {Map<string, Copy>} By the file's address. */
const copies = new Map();

addEventListener("beforeunload", (event) => {
  if ([...copies.values()].some((copy) => copy.text !== copy.base)) event.preventDefault();
});

/** @param {Name} name */
function addressOf({ agent = "", path }) {
  return reading("file", { agent, path });
}

/** @param {Name} name */
export function isUnsaved(name) {
  const copy = copies.get(addressOf(name));
  return copy?.text !== copy?.base;
}

/** @param {Name} name */
export function useDocument(name) {
  const address = addressOf(name);
  /** @type {{data?: Stored, error?: string}} */
  const { data: stored, error } = useData(address);
  const [, redraw] = useState({});
  /** @param {Partial<Copy>} changes */
  const update = (changes) => {
    copies.set(address, { text: "", base: "", version: "", ...copies.get(address), conflict: undefined, ...changes });
    redraw({});
  };
  /** @param {Stored} file @param {string} text */
  const rebase = (file, text) => update({ text, base: file.text, version: file.version, outdated: stored?.version });

  const copy = copies.get(address);
  const unsaved = isUnsaved(name);
  const behind = stored !== undefined && stored.version !== copy?.version && stored.version !== copy?.outdated;
  useLayoutEffect(() => {
    if (copy && stored?.version === copy.version) copy.outdated = undefined;
    if (stored && behind && !unsaved) rebase(stored, stored.text);
  });

  return {
    name, error, unsaved,
    text: copy?.text,
    readOnly: stored?.read_only,
    conflict: copy?.conflict,
    /** Set if the file has changed under the typing. */
    behind: behind && unsaved,
    /** @param {string} text */
    type: (text) => update({ text }),
    /** Puts the file as it is now back in the editor. */
    discard: () => update({ text: copy?.base }),
    /** Takes both edits of a conflict into the editor, to be checked and saved. */
    combine: () => copy?.conflict && rebase(copy.conflict.file, copy.conflict.merged),
    async save() {
      const sent = copies.get(address);
      if (!sent || sent.text === sent.base) return;
      const draft = { agent: name.agent, path: name.path, text: sent.text, base: sent.base, version: sent.version };
      const { file, conflict } = (await post("save-file", draft)).data;
      const text = copies.get(address)?.text ?? ""; // The typing may have gone on.
      if (!conflict) rebase(file, text === sent.text ? file.text : text);
      else if (text === sent.text) update({ conflict: { ...conflict, file } });
    },
  };
}
