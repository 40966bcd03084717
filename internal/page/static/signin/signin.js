// The root of the page that the daemon serves. It takes a sign-in link, or sends a signed-in browser to its own path.

import { forgetTyped } from "./storage.js";

/** Unlike a cookie, what localStorage holds is for this port alone. */
const pathKey = "vigil-path";

/** @param {string} id */
function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {"offer" | "help"} what @param {string} problem */
function show(what, problem = "") {
  for (const id of ["offer", "help"]) part(id).hidden = id !== what;
  part("problem").textContent = problem;
  part("problem").hidden = !problem;
  part("accept").focus();
}

/** Only a press uses the code up, since some link previews run scripts. @param {string} code */
async function signIn(code) {
  part("accept").onclick = null;
  const response = await fetch("signin", { method: "POST", body: code }).catch(() => null);
  if (response?.ok) {
    const path = await response.text();
    localStorage.setItem(pathKey, path);
    location.replace(path);
  } else if (response?.status === 403) {
    show("help", `Not signed in: ${await response.text()}`);
  } else {
    part("accept").onclick = () => signIn(code);
    show("offer", "Vigil did not answer. Try again.");
  }
}

async function start() {
  const code = location.hash.match(/^#signin=(\w*)/)?.[1];
  const path = localStorage.getItem(pathKey);
  const session = path ? await fetch(`${path}api/session`).catch(() => null) : null;
  if (path && session?.ok) {
    location.replace(code === undefined ? path + location.hash : path);
    return;
  }
  if (session?.status === 401) forgetTyped();
  if (code) {
    part("accept").onclick = () => signIn(code);
    show("offer");
  } else {
    show("help");
  }
}

addEventListener("hashchange", start);
start();
