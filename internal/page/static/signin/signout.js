// The frame's Sign out button. `vigil dashboard` has no session, and so shows none.

import { Action } from "../actions.js";
import { get, leave, post } from "../api.js";
import { keptUnder } from "../typed.js";
import { html, Icon, useEffect, useState } from "../ui.js";

async function signOut() {
  const unsent = keptUnder("").length > 0;
  if (unsent && !confirm("Signing out deletes what you have typed here and not sent or saved. Sign out?")) return;
  await post("signout");
  leave();
}

export function SignOut() {
  const [signedIn, setSignedIn] = useState(false);
  useEffect(() => {
    get("session").then((session) => setSignedIn(Boolean(session)), () => {});
  }, []);
  if (!signedIn) return null;
  return html`<${Action} id="signout" class="quiet" title="Sign out" aria-label="Sign out" run=${signOut}>
    <${Icon} path="M9 4H5v16h4M15 8l4 4-4 4M19 12H9" />
  <//>`;
}
