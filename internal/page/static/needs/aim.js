// Knows where the mouse is, and whether it went to a button or the button came to it.

import { Action, toast } from "../actions.js";
import { html } from "../ui.js";

/** @type {{x: number, y: number} | undefined} A finger has no place between its taps. */
let mouse;
/** @type {Element | undefined} The button that the mouse last entered by moving. */
let aimedAt;

/** @param {Element | null} element */
export function isUnderMouse(element) {
  if (!element || !mouse) return false;
  const { left, right, top, bottom } = element.getBoundingClientRect();
  return mouse.x >= left && mouse.x < right && mouse.y >= top && mouse.y < bottom;
}

function aimedButtons() {
  return [...document.querySelectorAll("[data-aimed]")];
}

addEventListener("pointermove", ({ pointerType, clientX, clientY }) => {
  const before = aimedButtons().find(isUnderMouse);
  mouse = pointerType === "touch" ? undefined : { x: clientX, y: clientY };
  const after = aimedButtons().find(isUnderMouse);
  if (after !== before) aimedAt = after;
}, { capture: true });

document.documentElement.addEventListener("pointerleave", () => {
  mouse = undefined;
});

/** @param {MouseEvent} event */
function refuseUnlessAimed(event) {
  const button = /** @type {Element} */ (event.currentTarget);
  if (event.detail !== 1 || button === aimedAt || !isUnderMouse(button)) return;
  event.stopImmediatePropagation();
  aimedAt = button;
  toast("That button had moved under the pointer, so nothing was done. Read it, and press again.", true);
}

/**
 * Aimed is an Action for what must not be pressed unread. If it has come to lie under a resting mouse, however long
 * ago, the first click only says so. Give it a key that changes with its meaning.
 * @param {Parameters<typeof Action>[0]} props
 */
export function Aimed(props) {
  return html`<${Action} data-aimed onClickCapture=${refuseUnlessAimed} ...${props} />`;
}
