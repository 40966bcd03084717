// Asks the server. Paths are relative, so they carry whatever prefix the page's own address has.

import { forgetTyped } from "./signin/storage.js";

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

/**
 * path`chat/files/${id}` escapes each value.
 * @param {TemplateStringsArray} parts @param {(string | number)[]} values
 */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/**
 * reading is the route of an operation that only reads, for get and useData.
 * @param {string} op @param {object} args
 */
export function reading(op, args) {
  return `${op}?${new URLSearchParams({ args: JSON.stringify(args) })}`;
}

/** newKey names a request, so that the server knows a repeat. randomUUID is missing on plain HTTP. */
export function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

let leaving = false;

/** leave ends the page of a browser that is signed out, once. The root says how to sign in. */
export function leave() {
  if (leaving) return;
  leaving = true;
  forgetTyped();
  location.replace(`../${location.hash}`);
}

function noAnswer() {
  return new ApiError("Vigil did not answer.", 0);
}

/** Vigil's errors are plain text. Anything else is a proxy's page, which is not shown. @param {Response} response */
async function errorOf(response) {
  const { status, headers } = response;
  if (status === 413) return new ApiError("The proxy in front of Vigil takes nothing this large.", status);
  const text = headers.get("Content-Type")?.startsWith("text/plain") && (await response.text()).trim();
  if (text) return new ApiError(text, status);
  if (status >= 500) return noAnswer();
  return new ApiError(`The proxy in front of Vigil refused that (status ${status}).`, status);
}

/** @param {string} route @param {RequestInit} init @returns {Promise<any>} */
async function request(route, init) {
  const response = await fetch(`api/${route}`, { signal: AbortSignal.timeout(patience), ...init }).catch(() => null);
  if (!response) throw noAnswer();
  if (response.status === 401) leave();
  if (!response.ok) throw await errorOf(response);
  if (response.status === 204) return null;
  return response.json().catch(() => Promise.reject(noAnswer())); // It was cut off, or is not from Vigil.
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
  const headers = { "Content-Type": "application/json" };
  return request(route, { method: "POST", headers, body: JSON.stringify(value), signal: AbortSignal.timeout(wait) });
}

/**
 * post is ask, and then has the page read its data again.
 * @param {string} route @param {unknown} [value] @param {number} [wait]
 */
export async function post(route, value, wait) {
  try {
    return await ask(route, value, wait);
  } finally {
    dispatchEvent(new Event("posted"));
  }
}

/** postForm sends files, which may take long on a phone. @param {string} route @param {FormData} form */
export function postForm(route, form) {
  const wait = form.has("file") ? 20 * patience : patience;
  return request(route, { method: "POST", body: form, signal: AbortSignal.timeout(wait) });
}
