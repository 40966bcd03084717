// What the page and the sign-in both know of the browser's storage.

/** The database in which typed.js keeps what a person has typed. */
export const typedDatabase = "vigil-typed";

/** forgetTyped leaves nothing to read for whoever has the browser after a sign-out. */
export function forgetTyped() {
  indexedDB.deleteDatabase(typedDatabase);
}
