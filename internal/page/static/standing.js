// Keeps things where a person has seen them. A finger does not hover, so nothing here asks where it is or when:
// what has ended keeps its place and size until the view is left or cleared, and what is new goes to the end.

import { useRedraw, useRef } from "./ui.js";

/**
 * useStanding gives all the items that there have been, in the order in which they came. One that is `gone` is as it
 * was last seen. `clear` forgets those.
 * @template T
 * @param {T[]} items @param {(item: T) => string} keyOf
 */
export function useStanding(items, keyOf) {
  const seen = useRef(/** @type {Map<string, T>} */ (new Map())).current;
  const redraw = useRedraw();
  const present = new Set(items.map(keyOf));
  for (const item of items) seen.set(keyOf(item), item);
  const clear = () => {
    for (const key of seen.keys()) if (!present.has(key)) seen.delete(key);
    redraw();
  };
  return { standing: [...seen].map(([key, item]) => ({ key, item, gone: !present.has(key) })), clear };
}

/**
 * useHeight gives the properties for an element that, while `keep` holds, has the height that it had before.
 * What no longer fits scrolls, unless it may `grow`.
 * @param {boolean} keep
 */
export function useHeight(keep, { grow = false } = {}) {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const height = useRef(0);
  height.current = keep ? height.current || (ref.current?.getBoundingClientRect().height ?? 0) : 0;
  const size = `${height.current}px`;
  const kept = grow ? { minHeight: size } : { height: size, overflowY: "auto" };
  return { ref, style: height.current ? kept : undefined };
}

/** useChanged is true once a value is not what it was at first. @param {unknown} value */
export function useChanged(value) {
  return useRef(value).current !== value;
}
