// Keeps what a person has typed and Vigil does not have yet. It outlives a reload and a closed tab, all tabs share
// it, and signing out deletes it.
//
// A value is anything that structuredClone takes, Files included. Each change writes the whole value, so keep
// files under another key than text that changes at every keystroke. A key begins with its view, as in "chat/draft".

import { toast } from "./actions.js";
import { typedDatabase } from "./signin/storage.js";
import { useLayoutEffect, useRedraw } from "./ui.js";

const table = "values";

/** @type {Map<string, any>} All of the database is read before the page is drawn, so that reading never waits. */
const values = new Map();
/** @type {Set<(key: string) => void>} */
const watchers = new Set();
const otherTabs = new BroadcastChannel(typedDatabase);

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function open() {
  const opening = indexedDB.open(typedDatabase);
  opening.onupgradeneeded = () => opening.result.createObjectStore(table, { keyPath: "key" });
  const db = await resultOf(opening);
  db.onversionchange = () => db.close(); // Another tab has signed out.
  for (const { key, value } of await resultOf(db.transaction(table).objectStore(table).getAll())) take(key, value);
  return db;
}

/** @param {string} key @param {unknown} value */
function take(key, value) {
  if (value === undefined) values.delete(key);
  else values.set(key, value);
  for (const watcher of watchers) watcher(key);
}

otherTabs.onmessage = ({ data }) => take(data.key, data.value);
/** A browser may refuse storage. The page then works from memory, and keep says so. */
const database = await open().catch(() => undefined);
let warned = false;

/** @param {string} key @param {unknown} value @returns {Promise<unknown>} */
function write(key, value) {
  return new Promise((resolve, reject) => {
    if (!database) throw new Error("no storage");
    const change = database.transaction(table, "readwrite");
    if (value === undefined) change.objectStore(table).delete(key);
    else change.objectStore(table).put({ key, value });
    change.oncomplete = resolve;
    change.onabort = reject;
    change.commit(); // Or a tab that closes now would take the change with it.
  });
}

/**
 * keep sets a key, or with undefined deletes it. `kept` has the new value at once. The promise ends once it is
 * on disk too, or the person has been told that it is not.
 * @param {string} key @param {unknown} value
 */
export async function keep(key, value) {
  const written = write(key, value);
  take(key, value);
  otherTabs.postMessage({ key, value });
  try {
    await written;
  } catch {
    if (!warned) toast("This browser cannot keep what you type, so leave the tab open until you have sent it.", true);
    warned = true;
  }
}

/** kept gives a key's value, or undefined. @param {string} key */
export function kept(key) {
  return values.get(key);
}

/** keptUnder gives the keys that begin with a prefix, in order, each with its value. @param {string} prefix */
export function keptUnder(prefix) {
  return [...values].filter(([key]) => key.startsWith(prefix)).sort(([a], [b]) => (a < b ? -1 : 1));
}

/**
 * useKeptUnder draws again when this tab or another changes a key that begins with a prefix.
 * A list that several tabs add to should have one key for each item.
 * @param {string} prefix
 */
export function useKeptUnder(prefix) {
  const redraw = useRedraw();
  useLayoutEffect(() => {
    /** @param {string} key */
    const watcher = (key) => key.startsWith(prefix) && redraw();
    watchers.add(watcher);
    return () => watchers.delete(watcher);
  }, [prefix]);
}

/**
 * useKept is useState for what a person types. Setting it to undefined, or to `empty` itself, deletes it.
 * @template T
 * @param {string} key @param {T} empty the value while nothing is kept
 * @returns {[value: T, set: (value: T | undefined) => Promise<void>]}
 */
export function useKept(key, empty) {
  useKeptUnder(key);
  return [kept(key) ?? empty, (value) => keep(key, value === empty ? undefined : value)];
}
