// Asks the server. Paths are relative, so they carry whatever prefix the page's own address has.

/** How long an answer may take, in milliseconds. A frozen daemon gives none. */
const patience = 30_000;

/** An error that the server gave, or with status 0, that it gave no answer. */
export class ApiError extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** path`chat/files/${id}` escapes each value. @param {TemplateStringsArray} parts @param {(string | number)[]} values */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** reading is the route of an operation that only reads, for get and useData. @param {string} op @param {object} args */
export function reading(op, args) {
  return `${op}?${new URLSearchParams({ args: JSON.stringify(args) })}`;
}

/** The page leaves only once, so that whoever stays for an unsaved edit can copy it in peace. */
let signedOut = false;

/** @param {string} route @param {RequestInit} init @returns {Promise<any>} */
async function request(route, init) {
  const response = await fetch(`api/${route}`, { signal: AbortSignal.timeout(patience), ...init }).catch(() => {
    throw new ApiError("Vigil did not answer.", 0);
  });
  if (response.status === 401 && !signedOut) {
    signedOut = true;
    location.replace(`../${location.hash}`); // The root says how to sign in.
  }
  if (!response.ok) throw new ApiError((await response.text()).trim(), response.status);
  return response.status === 204 ? null : response.json();
}

/** @param {string} route */
export function get(route) {
  return request(route, {});
}

/**
 * ask sends a value as JSON to a route that changes nothing. An operation answers with its `text` and its `data`.
 * @param {string} route @param {unknown} [value] @param {number} [wait] how long it may take, in milliseconds
 */
export function ask(route, value, wait = patience) {
  return request(route, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(value), signal: AbortSignal.timeout(wait) });
}

/** post is ask, and then has the page read its data again. @param {string} route @param {unknown} [value] @param {number} [wait] */
export async function post(route, value, wait) {
  try {
    return await ask(route, value, wait);
  } finally {
    dispatchEvent(new Event("posted"));
  }
}

/** postForm sends files, which may take long on a phone. @param {string} route @param {FormData} form */
export function postForm(route, form) {
  return request(route, { method: "POST", body: form, signal: AbortSignal.timeout(form.has("file") ? 20 * patience : patience) });
}
