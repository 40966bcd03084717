// Keeps a press on what it was meant for, although the page redraws by itself. Lists stand still (standing.js), and
// this is for whatever moves all the same.
//
// New data waits while a person reaches for something. If a button comes or moves all the same, it takes no click
// until they can have seen it there. That holds for each button that acts, which is one that has aria-busy.
// An Aimed button also takes no click if it came to the mouse, however long ago, until the person has been told.

import { toast } from "./actions.js";
import { sleep } from "./time.js";

/** How long it takes to notice a change and hold back a click, in milliseconds. */
const reaction = 500;
/** A pointer that keeps moving, or a button that is held, delays new data no longer than these. */
const longestReach = 1500;
const longestPress = 5000;

let pressed = false;
let reachingUntil = 0;
let scrollingUntil = 0;

/** untouched waits until a redraw would pull nothing from under the pointer. */
export async function untouched() {
  const began = performance.now();
  for (let now = began; now < began + longestPress; now = performance.now()) {
    if (!pressed && now >= Math.min(reachingUntil, began + longestReach)) return;
    await sleep(20);
  }
}

/** @type {WeakMap<Element, {x: number, y: number, label: string | null, timer?: number}>} */
const places = new WeakMap();

/** survey marks each button that has come into sight, left its place or changed its words as `data-settling`. */
function survey() {
  const byHand = performance.now() < scrollingUntil;
  for (const button of document.querySelectorAll("button[aria-busy]")) {
    const { left, right, top, bottom } = button.getBoundingClientRect();
    const place = { x: (left + right) / 2, y: (top + bottom) / 2, label: button.textContent };
    const was = places.get(button);
    if (!button.contains(document.elementFromPoint(place.x, place.y))) {
      places.delete(button);
      continue;
    }
    if (was?.label === place.label && left < was.x && was.x < right && top < was.y && was.y < bottom) continue;
    clearTimeout(was?.timer);
    button.toggleAttribute("data-settling", !byHand);
    const timer = setTimeout(() => button.removeAttribute("data-settling"), reaction);
    places.set(button, { ...place, timer });
  }
}

let planned = false;

function surveyBeforePaint() {
  if (planned) return;
  planned = true;
  requestAnimationFrame(() => {
    planned = false;
    survey();
  });
}

/** @type {{x: number, y: number} | undefined} A finger has no place between its taps. */
let mouse;
/** @type {Element | undefined} The Aimed button that the mouse last entered by moving. */
let aimedAt;

/** @param {Element | null} element */
function isUnderMouse(element) {
  if (!element || !mouse) return false;
  const { left, right, top, bottom } = element.getBoundingClientRect();
  return mouse.x >= left && mouse.x < right && mouse.y >= top && mouse.y < bottom;
}

/** @param {PointerEvent} event */
function followPointer({ target, pointerType, clientX, clientY }) {
  if (target instanceof Element && target.closest("a, button, summary")) reachingUntil = performance.now() + reaction;
  const buttons = [...document.querySelectorAll("[data-aimed]")];
  const before = buttons.find(isUnderMouse);
  mouse = pointerType === "touch" ? undefined : { x: clientX, y: clientY };
  const after = buttons.find(isUnderMouse);
  if (after !== before) aimedAt = after;
}

/** surprise says how a button came to be where it is, if that may not have been seen. @param {Element} button */
function surprise(button) {
  if (button.hasAttribute("data-settling")) return "had just moved";
  const cameToMouse = button.hasAttribute("data-aimed") && button !== aimedAt && isUnderMouse(button);
  return cameToMouse ? "had moved under the pointer" : "";
}

/** A click from the keyboard has no count, and goes to the focus wherever that has moved. @param {MouseEvent} event */
function refuseIfMoved(event) {
  if (event.detail === 0 || !(event.target instanceof Element)) return;
  survey();
  const button = event.target.closest("button");
  const how = button && surprise(button);
  if (!how) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.detail > 1 || button.ariaBusy === "true") return; // The press before this one counts.
  aimedAt = button;
  toast(`That button ${how}, so nothing was done. Read it, and press again.`, true);
}

function scrollByHand() {
  scrollingUntil = performance.now() + 200;
}

export function keepSteady() {
  const early = { capture: true, passive: true };
  addEventListener("pointermove", followPointer, early);
  document.documentElement.addEventListener("pointerleave", () => {
    mouse = undefined;
  });
  addEventListener("pointerdown", () => {
    pressed = true;
  }, early);
  // The click follows in the same task, so it comes before any data that has waited.
  const release = () => {
    pressed = false;
    reachingUntil = 0;
  };
  for (const type of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(type, release, early);
  addEventListener("blur", release);

  // What a person scrolls to is no surprise to them. A flick scrolls on after the finger has left.
  for (const type of ["wheel", "touchmove"]) addEventListener(type, scrollByHand, early);
  addEventListener("scroll", () => performance.now() < scrollingUntil && scrollByHand(), early);

  for (const type of ["scroll", "resize", "load", "toggle"]) addEventListener(type, surveyBeforePaint, early);
  new MutationObserver(surveyBeforePaint)
    .observe(document.body, { subtree: true, childList: true, characterData: true, attributeFilter: ["class"] });
  addEventListener("click", refuseIfMoved, { capture: true });
}
