// Decides what part of the history is in view. The chat follows what comes while the reader is at the end, but it
// stops at the start of a long answer, and never moves a button that the reader may be about to press.

import { isUnderMouse } from "../steady.js";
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

/**
 * isHeld is true while the mouse is on a button, or while those of a request that came after the owner's last message
 * are in view.
 * @param {HTMLElement} pane
 */
function isHeld(pane) {
  const view = pane.getBoundingClientRect();
  const lastOwn = all(pane, ".own").at(-1)?.getBoundingClientRect().top ?? -Infinity;
  return all(pane, "[data-aimed]:not([data-settling])").some((button) => {
    const { top, height } = button.getBoundingClientRect();
    const inView = top + height / 2 > view.top && top + height / 2 < view.bottom;
    return inView && (isUnderMouse(button) || (button.closest(".need") && top > lastOwn));
  });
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
    Object.assign(place, { following: true, start: 0 });
    pane.scrollTo(0, endOf(pane));
  });
  noteNews(chat);
  useLayoutEffect(() => {
    const resized = new ResizeObserver(() => update(arrange));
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
  Object.assign(place, { following: true, start: 0 });
  dispatchEvent(new Event("chat-sent"));
}
