// What every view draws with. A value in html`…` becomes text or a property, and never markup.

import { useState } from "./lib/hooks.js";
import htm from "./lib/htm.js";
import { h } from "./lib/preact.js";

export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "./lib/hooks.js";

export const html = htm.bind(h);

/** @typedef {import("./lib/preact.js").ComponentChildren} Children */

/** @param {{path: string}} props */
export function Icon({ path }) {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${path} /></svg>`;
}

/** @param {{status: string, children?: Children}} props */
export function Badge({ status, children }) {
  return html`<span class="badge ${status}">${children ?? status}</span>`;
}

/** useRedraw gives a function that draws a component again. It is the same at each drawing. @returns {() => void} */
export function useRedraw() {
  const [, setCount] = useState(0);
  return useState(() => () => setCount((n) => n + 1))[0];
}
