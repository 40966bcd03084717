// The frame's Sign out button. `vigil dashboard` has no session, and so shows none.

import { Action } from "../actions.js";
import { get, post } from "../api.js";
import { html, Icon, useEffect, useState } from "../ui.js";

export function SignOut() {
  const [signedIn, setSignedIn] = useState(false);
  useEffect(() => {
    get("session").then((session) => setSignedIn(Boolean(session)), () => {});
  }, []);
  if (!signedIn) return null;
  const signOut = () => post("signout").then(() => location.replace("../"));
  return html`<${Action} id="signout" class="quiet" title="Sign out" aria-label="Sign out" run=${signOut}>
    <${Icon} path="M9 4H5v16h4M15 8l4 4-4 4M19 12H9" />
  <//>`;
}
