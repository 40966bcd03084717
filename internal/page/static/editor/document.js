// A file that is being edited. What was typed outlasts a reload, a closed tab, a failed save and a newer edit.

import { post, reading } from "../api.js";
import { useData } from "../live.js";
import { keep, kept, useKeptUnder } from "../typed.js";
import { useLayoutEffect, useState } from "../ui.js";

/**
 * @typedef {{agent?: string, path: string}} Name
 * @typedef {{text: string, version: string, read_only?: string}} Stored
 * @typedef {{diff: string, merged: string, overlap?: boolean, file: Stored}} Conflict
 * @typedef {object} Draft an edit that is not saved
 * @property {string} text what is in the editor
 * @property {string} base the file's text when the typing began
 * @property {string} version the file's version then
 * @typedef {object} Notes what this tab knows of a file, beside its draft
 * @property {string} [key] which file
 * @property {Stored} [answered] the file as a save gave it
 * @property {Stored} [outdated] the reading that `answered` stands in for, until the next one
 * @property {Conflict} [conflict]
 * @property {string} [conflicting] the text that met the conflict
 * @property {Draft} [discarded]
 * @typedef {ReturnType<typeof useDocument>} EditedFile
 */

/** @param {Name} name */
function keyOf({ agent = "", path }) {
  return `editor/${agent}/${path}`;
}

/** @param {Name} name */
export function isUnsaved(name) {
  return kept(keyOf(name)) !== undefined;
}

/** @param {Name} name */
export function useDocument(name) {
  const key = keyOf(name);
  useKeptUnder("editor/");
  /** @type {{data?: Stored, error?: string}} */
  const { data: read, error } = useData(reading("file", { agent: name.agent ?? "", path: name.path }));
  const [anyNotes, setNotes] = useState(/** @type {Notes} */ ({}));
  const notes = anyNotes.key === key ? anyNotes : {};
  /** @param {Notes} more */
  const note = (more) => setNotes({ ...notes, ...more, key });
  const stored = notes.answered && notes.outdated === read ? notes.answered : read;
  /** @type {Draft | undefined} */
  const draft = kept(key);
  const conflict = draft && draft.text === notes.conflicting ? notes.conflict : undefined;

  /** @param {string} text @param {Stored} file the one that the text was typed over */
  const setDraft = (text, file) =>
    keep(key, text === file.text ? undefined : { text, base: file.text, version: file.version });
  const landed = draft !== undefined && draft.text === stored?.text && draft.version !== stored.version;
  useLayoutEffect(() => {
    if (landed) keep(key, undefined); // It was saved, although no answer came.
  }, [landed, key]);

  return {
    name, error, conflict,
    unsaved: draft !== undefined,
    text: draft?.text ?? stored?.text,
    readOnly: stored?.read_only,
    /** Set if the file has changed under the typing. */
    behind: Boolean(draft && stored && draft.version !== stored.version),
    canRestore: !draft && notes.discarded !== undefined,
    /** @param {string} text */
    type(text) {
      const file = draft ? { text: draft.base, version: draft.version } : stored;
      if (file) setDraft(text, file);
    },
    /** Puts the file as it is now back in the editor. */
    discard() {
      note({ discarded: draft });
      keep(key, undefined);
    },
    /** Undoes discard. */
    restore: () => keep(key, notes.discarded),
    /** Takes both edits of a conflict into the editor, to be checked and saved. */
    combine() {
      note({ conflict: undefined });
      if (conflict) setDraft(conflict.merged, conflict.file);
    },
    async save() {
      /** @type {Draft | undefined} */
      const sent = kept(key);
      if (!sent) return;
      const { file, conflict: met } = (await post("save-file", { agent: name.agent, path: name.path, ...sent })).data;
      const found = met && { conflict: { ...met, file }, conflicting: sent.text };
      setNotes({ key, answered: file, outdated: read, ...found });
      const text = kept(key)?.text ?? sent.text; // The typing may have gone on.
      if (!met) setDraft(text === sent.text ? file.text : text, file);
    },
  };
}
