// Keeps the page's data current. One stream says when something has changed, and what is on show is then read again.

import { ApiError, get } from "./api.js";
import { untouched } from "./steady.js";
import { sleep } from "./time.js";
import { useEffect, useLayoutEffect, useRedraw, useRef } from "./ui.js";

/**
 * How the page stands with the daemon: "down" if it is not running, "silent" if it has stopped answering,
 * and "lost" if the page's own server cannot be reached.
 * @typedef {"connecting" | "live" | "down" | "silent" | "lost"} Connection
 */

/** The daemon sends an event every two seconds. */
const silence = 7000;
const reconnectAfter = 1000;

/** @type {Connection} */
let connection = "connecting";
let heardAt = Date.now();

/** @type {Set<() => void>} */
const connectionUsers = new Set();

/** A route that is on show, with its latest answer. */
class Source {
  /** @type {Map<() => void, boolean>} Each user's redraw, and whether it needs the data in a hidden tab too. */
  users = new Map();
  /** @type {{data?: any, error?: string}} */
  state = {};
  stale = true;
  reading = false;
  failed = false;
  /** Ends the pause after the present read. */
  hurry = () => {};

  /** @param {string} route */
  constructor(route) {
    this.route = route;
  }

  get wanted() {
    return [...this.users.values()].some((background) => background || !document.hidden);
  }

  /** One read goes on at a time, and slow answers are asked for less often. */
  async refresh() {
    if (this.reading) return;
    this.reading = true;
    while (this.stale && this.wanted) {
      this.stale = false;
      const began = performance.now();
      const hurried = new Promise((resolve) => {
        this.hurry = () => resolve(undefined);
      });
      await this.read();
      await Promise.race([hurried, sleep(Math.min(50 + 3 * (performance.now() - began), 2000))]);
    }
    this.reading = false;
  }

  async read() {
    /** @type {typeof this.state} */
    let next;
    try {
      next = { data: await get(this.route) };
      this.failed = false;
    } catch (error) {
      // The frame's banner speaks for a server that is away, and the next beat tries again.
      // A daemon that ends cuts a read off, so what is on show stays until a second read has failed too.
      const once = this.state.data !== undefined && !this.failed;
      const away = once || (error instanceof ApiError && error.status === 0);
      this.failed = true;
      next = { data: this.state.data, error: away ? undefined : /** @type {Error} */ (error).message };
      if (away) unanswered.add(this);
    }
    if (JSON.stringify(next) === JSON.stringify(this.state)) return;
    await untouched();
    this.state = next;
    for (const redraw of this.users.keys()) redraw();
  }
}

/** @type {Map<string, Source>} */
const sources = new Map();
/** @type {Set<Source>} */
const unanswered = new Set();

/** @param {Iterable<Source>} which */
function readAgain(which) {
  for (const source of which) {
    source.stale = true;
    source.refresh();
  }
  unanswered.clear();
}

/**
 * useData gives a route's JSON, and draws again when that changes. Data is undefined until the first answer,
 * and stays when a later read fails. With no route, nothing is read.
 * @param {string | null | undefined} route
 * @param {{background?: boolean, keep?: boolean}} [options] background keeps it current in a hidden tab too,
 *   and keep gives the last route's data, marked as outdated, until a new route has answered
 * @returns {{data?: any, error?: string, outdated?: boolean}}
 */
export function useData(route, { background = false, keep = false } = {}) {
  const last = useRef(undefined);
  const redraw = useRedraw();
  useLayoutEffect(() => {
    if (!route) return undefined;
    const source = sources.get(route) ?? new Source(route);
    sources.set(route, source);
    source.users.set(redraw, background);
    source.refresh();
    return () => {
      source.users.delete(redraw);
      if (source.users.size === 0) sources.delete(route);
    };
  }, [route, background, redraw]);
  const state = (route && sources.get(route)?.state) || {};
  last.current = state.data ?? last.current;
  return keep ? { ...state, data: last.current, outdated: state.data === undefined } : state;
}

export function useConnection() {
  const redraw = useRedraw();
  useLayoutEffect(() => {
    connectionUsers.add(redraw);
    return () => connectionUsers.delete(redraw);
  }, [redraw]);
  return connection;
}

/**
 * useNow gives the time, and draws again every so many milliseconds, unless that is 0.
 * The clock stands still while the daemon is not heard from.
 * @param {number} every
 */
export function useNow(every) {
  const redraw = useRedraw();
  const live = useConnection() === "live";
  useEffect(() => {
    if (!every || !live) return undefined;
    const timer = setInterval(() => document.hidden || redraw(), every);
    return () => clearInterval(timer);
  }, [every, live, redraw]);
  return live ? Date.now() : heardAt;
}

/** @param {Connection} next */
function setConnection(next) {
  if (next === connection) return;
  if (connection !== "connecting" && (next === "live" || next === "down")) readAgain(sources.values());
  connection = next;
  for (const redraw of connectionUsers) redraw();
}

/**
 * A browser opens six connections to a host, so tabs share one stream: the tab with the lowest rank passes its
 * events on. One that has heard nothing from it for takeOverAfter opens its own.
 */
const tabs = new BroadcastChannel(location.pathname);
const rank = Math.random();
const takeOverAfter = 3000;
/** @type {EventSource | undefined} */
let stream;
let watchdog = 0;

function closeStream() {
  stream?.close();
  stream = undefined;
}

/** EventSource gives up for good at a proxy's error page, so the page reconnects by itself. @param {Connection} why */
function retry(why) {
  closeStream();
  clearTimeout(watchdog);
  setConnection(why);
  watchdog = setTimeout(listen, reconnectAfter);
}

/** @param {string} event */
function hear(event) {
  clearTimeout(watchdog);
  watchdog = stream ? setTimeout(retry, silence, "silent") : setTimeout(listen, takeOverAfter);
  if (event !== "down") heardAt = Date.now();
  setConnection(event === "down" ? "down" : "live");
  readAgain(event === "change" ? sources.values() : unanswered);
}

function listen() {
  stream = new EventSource("api/changes");
  watchdog = setTimeout(retry, silence, "silent");
  stream.onopen = () => connection === "live" && readAgain(sources.values()); // What changed while no tab listened.
  stream.onerror = () => {
    retry("lost");
    get("session").catch(() => {}); // A stream does not tell why it failed, and a 401 here leads to the sign-in.
  };
  stream.onmessage = ({ data: event }) => {
    tabs.postMessage({ from: rank, event });
    hear(event);
  };
}

export function connect() {
  tabs.onmessage = ({ data: { from, event } }) => {
    if (from < rank) closeStream();
    hear(event);
  };
  // What a person has done is drawn at once. Later, it would move what they have turned to.
  addEventListener("posted", () => {
    for (const source of sources.values()) source.hurry();
    readAgain(sources.values());
  });
  document.addEventListener("visibilitychange", () => document.hidden || readAgain(sources.values()));
  listen();
}
