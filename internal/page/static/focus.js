// Keeps the keyboard's place on the page, and the navigation within reach.

export function focusNavigation() {
  /** @type {HTMLElement | null} */
  const tab = document.querySelector("#views [aria-current]");
  tab?.focus();
}

/** Escape leads to the navigation. If the view has a use for it, such as closing a menu, the second press does. */
function escapeToNavigation() {
  let again = false;
  addEventListener("keydown", (event) => {
    const escaping = event.key === "Escape" && !event.isComposing;
    if (escaping && (again || !event.defaultPrevented)) focusNavigation();
    again = escaping;
  });
}

/** When what has the focus is removed, what stood around it takes over. Another button would be pressed unseen. */
function outliveRemoval() {
  /** @type {EventTarget[]} */
  let path = [];
  addEventListener("focusin", (event) => {
    path = event.composedPath();
  });
  new MutationObserver(() => {
    const heir = path.find((each) => each instanceof HTMLElement && each.isConnected);
    if (heir === path[0] || !(heir instanceof HTMLElement) || document.activeElement !== document.body) return;
    if (!heir.hasAttribute("tabindex")) heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true });
}

export function keepFocus() {
  escapeToNavigation();
  outliveRemoval();
}
