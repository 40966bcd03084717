// Decides what part of the history is in view. The chat follows what comes while the reader is at the end, but it
// stops at the start of a long answer, and never moves a button that the reader may be about to press.

import { useLayoutEffect, useRef, useState } from "../ui.js";

/** How near the end the reader has to be for the chat to follow, and the room above an answer's start, in pixels. */
const nearEnd = 40;
const margin = 8;

/** The reader's place, which outlasts a look at another view. */
const place = {
  following: true,
  /** While not following, this message stays `offset` pixels below the top. */
  anchor: 0,
  offset: 0,
  /** The latest message that the chat has had, and the first of Vigil's that came with it. */
  latest: 0,
  start: 0,
  /** Whether a button that acts has been in view since the reader last asked for the end. */
  offered: false,
};

/** goTo has the history open at a message. @param {number} id */
export function goTo(id) {
  Object.assign(place, { following: false, anchor: id, offset: margin });
}

/** wantedMessage is the id of a message that has to be loaded for the place to be shown, if there is one. */
export function wantedMessage() {
  return place.following ? undefined : place.anchor;
}

/** @param {HTMLElement} pane @param {string} selector */
function all(pane, selector) {
  return /** @type {HTMLElement[]} */ ([...pane.querySelectorAll(selector)]);
}

/** @param {HTMLElement} pane */
function endOf(pane) {
  return Math.max(0, /** @type {HTMLElement} */ (pane.firstElementChild).offsetHeight - pane.clientHeight);
}

/** buttonsFrom gives the buttons that act, from the top of the view on. @param {HTMLElement} pane */
function buttonsFrom(pane) {
  const { top } = pane.getBoundingClientRect();
  return all(pane, "[data-aimed]").filter((button) => button.getBoundingClientRect().bottom > top);
}

/** @param {HTMLElement} pane @param {Element} element */
function isBelow(pane, element) {
  return element.getBoundingClientRect().top >= pane.getBoundingClientRect().bottom;
}

/**
 * isHeld is true if following would move a button that the reader may want, or put one where another was seen.
 * What the owner has just written is shown in any case, and a lone request that they have written past may scroll away.
 * @param {HTMLElement} pane
 */
function isHeld(pane) {
  const own = all(pane, ".own").at(-1);
  if (!place.offered || (own && isBelow(pane, own))) return false;
  const asking = [...new Set(buttonsFrom(pane).map((button) => button.closest("[data-id]")))];
  const lastOwn = own?.getBoundingClientRect().top ?? -Infinity;
  return asking.length > 1 || asking.some((message) => message && message.getBoundingClientRect().top > lastOwn);
}

/** @param {HTMLElement} pane */
function noteButtons(pane) {
  place.offered ||= buttonsFrom(pane).some((button) => !isBelow(pane, button));
}

/** followedTop is the end, unless that would push the start of what is new out of view. @param {HTMLElement} pane */
function followedTop(pane) {
  const [fresh] = [...all(pane, ".preview"), ...all(pane, `[data-id="${place.start}"]`)];
  const start = fresh ? fresh.offsetTop - margin : Infinity;
  return start >= Math.floor(pane.scrollTop) ? Math.min(start, endOf(pane)) : endOf(pane);
}

/** @param {HTMLElement} pane */
function dropAnchor(pane) {
  const messages = all(pane, "[data-id]");
  const first = messages.findLast((message) => message.offsetTop <= pane.scrollTop + margin) ?? messages[0];
  place.anchor = Number(first?.dataset.id ?? 0);
  place.offset = (first?.offsetTop ?? 0) - pane.scrollTop;
}

/** @param {HTMLElement} pane */
function arrange(pane) {
  if (!place.following) {
    for (const anchor of all(pane, `[data-id="${place.anchor}"]`)) pane.scrollTo(0, anchor.offsetTop - place.offset);
  } else if (!isHeld(pane)) {
    pane.scrollTo(0, followedTop(pane));
    place.following = endOf(pane) - pane.scrollTop < nearEnd;
    dropAnchor(pane);
  }
}

/**
 * rewrap is for a new width, as when a phone is turned. Every button has moved then, so none is held in its place,
 * and a history that has become shorter must not leave the view empty.
 * @param {HTMLElement} pane
 */
function rewrap(pane) {
  place.offered = false;
  const [anchor] = all(pane, `[data-id="${place.anchor}"]`);
  if (anchor) place.offset = Math.max(place.offset, anchor.offsetTop - endOf(pane));
}

/**
 * noteNews finds where the new messages begin. At first those are the unread, or else the last.
 * @param {import("./history.js").Update} chat
 */
function noteNews({ messages, read }) {
  const latest = messages.at(-1)?.id ?? 0;
  if (latest === place.latest) return;
  const known = place.latest || Math.min(read, latest - 1);
  const lastOwn = messages.findLast((message) => message.by_owner)?.id ?? 0;
  place.start = messages.find(({ id }) => id > Math.max(known, lastOwn))?.id ?? 0;
  place.latest = latest;
}

/** @param {import("./history.js").Update} chat */
export function useScroll(chat) {
  const pane = useRef(/** @type {HTMLElement | null} */ (null));
  /** Where the pane was last seen, which tells the reader's scrolling from ours. */
  const top = useRef(0);
  const [away, setAway] = useState(false);
  /** @param {(pane: HTMLElement) => void} change */
  const update = (change) => {
    if (!pane.current) return;
    change(pane.current);
    noteButtons(pane.current);
    top.current = pane.current.scrollTop;
    pane.current.style.setProperty("--top", `${top.current}px`);
    setAway(endOf(pane.current) - top.current >= nearEnd);
  };
  const onScroll = () => update((pane) => {
    if (pane.scrollTop === top.current) return;
    place.following = endOf(pane) - pane.scrollTop < nearEnd;
    dropAnchor(pane);
  });
  const toEnd = () => update((pane) => {
    Object.assign(place, { following: true, start: 0, offered: false });
    pane.scrollTo(0, endOf(pane));
  });
  noteNews(chat);
  useLayoutEffect(() => {
    place.offered = false;
    let width = pane.current?.clientWidth;
    const resized = new ResizeObserver(() => update((pane) => {
      const isRewrapped = pane.clientWidth !== width;
      width = pane.clientWidth;
      if (isRewrapped) rewrap(pane);
      arrange(pane);
    }));
    for (const node of [pane.current, pane.current?.firstElementChild]) if (node) resized.observe(node);
    addEventListener("chat-sent", toEnd);
    return () => {
      resized.disconnect();
      removeEventListener("chat-sent", toEnd);
    };
  }, []);
  return { pane, onScroll, away, toEnd };
}

/** showEnd is for when the owner has written, whether the history is on show or not. */
export function showEnd() {
  Object.assign(place, { following: true, start: 0, offered: false });
  dispatchEvent(new Event("chat-sent"));
}
