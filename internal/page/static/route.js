// What is on show lives in the address, as #VIEW/PART/PART?QUERY, so that Back and a bookmark work.

import { useLayoutEffect, useState } from "./ui.js";

/** @typedef {{view: string, parts: string[], query: URLSearchParams}} Route */

/** @param {string} part */
function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** @returns {Route} */
function current() {
  const [address = "", ...query] = location.hash.slice(1).split("?");
  const [view = "", ...parts] = address.split("/").filter(Boolean).map(decode);
  return { view, parts, query: new URLSearchParams(query.join("?")) };
}

/** link(["traces", id]) is an address within the page. @param {string[]} parts @param {URLSearchParams} [query] */
export function link(parts, query) {
  return `#${parts.map(encodeURIComponent).join("/")}${query?.size ? `?${query}` : ""}`;
}

export function useRoute() {
  const [route, setRoute] = useState(current);
  useLayoutEffect(() => {
    const follow = () => setRoute(current());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
