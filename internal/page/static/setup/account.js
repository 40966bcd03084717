// Connects an account: its address, then its servers and login, and for an app the sign-in.

import { Problem } from "../actions.js";
import { html, useEffect, useState } from "../ui.js";
import { attempt, Choice, Field, Form, Linked, More } from "./form.js";

/** @typedef {import("./form.js").Values} Values */
/** @typedef {import("./form.js").Ends} Ends */
/** @typedef {{oauth: Values, write: boolean} & Record<string, any>} Account */
/** @typedef {{source: string, ways: {title: string, steps: string[], account: Account}[]}} Plan */

/** @param {Ends} props */
export function AccountForm({ onDone, onCancel }) {
  const [plan, setPlan] = useState(/** @type {Plan | null} */ (null));
  if (plan) return html`<${Login} plan=${plan} onDone=${onDone} onCancel=${onCancel} />`;
  /** @param {Values} values */
  const submit = async ({ address = "" }) => setPlan(await attempt("setup_find", { address: address.trim() }));
  return html`<${Form} action="Find its servers" submit=${submit} onCancel=${onCancel}>
    <${Field} label="Mail address" name="address" inputmode="email" placeholder="ann@example.com" required
      hint="An address that is connected already gets a new login." />
  <//>`;
}

/**
 * withValues puts a form's values in an account. The app's are named "oauth.KEY".
 * @param {Account} account
 * @param {Values} values
 */
function withValues(account, { way: _, write, password = "", ...values }) {
  /** @type {Account} */
  const filled = { ...account, oauth: { ...account.oauth }, password, write: Boolean(write) };
  for (const [name, value] of Object.entries(values)) {
    if (name.startsWith("oauth.")) filled.oauth[name.slice("oauth.".length)] = value.trim();
    else filled[name] = value.trim();
  }
  return filled;
}

/** @param {Ends & {plan: Plan}} props */
function Login({ plan, onDone, onCancel }) {
  const [chosen, choose] = useState(0);
  const [signIn, setSignIn] = useState(/** @type {{link?: string, error?: string}} */ ({}));
  const way = plan.ways[chosen];
  if (!way) return null;
  const { account } = way;
  const byApp = Boolean(account.oauth.provider);
  const titles = plan.ways.map(({ title }) => title);
  /** @param {Values} values */
  const submit = async (values) => {
    setSignIn({});
    const done = await attempt("setup_account", withValues(account, values));
    if (done.link) setSignIn({ link: done.link });
    else onDone(done);
  };
  // The form stays during a sign-in, so that a refusal finds it as it was.
  return html`<div hidden=${Boolean(signIn.link)}>
    <${Form} action=${byApp ? "Sign in" : "Try it and save"} submit=${submit} onCancel=${onCancel}>
      <p tabindex="-1"><b>${account.address}</b><br />${plan.source}</p>
      ${titles.length > 1 &&
        html`<${Choice} label="How to log in" name="way" options=${titles} chosen=${chosen} choose=${choose} />`}
      <div class="stack" key=${chosen}>
        ${way.steps.length > 0 && html`<ol>${way.steps.map((step) => html`<li><${Linked} text=${step} /></li>`)}</ol>`}
        <${Servers} account=${account} />
        <${byApp ? AppLogin : PasswordLogin} account=${account} />
        <label class="tick">
          <input type="checkbox" name="write" defaultChecked=${account.write} />
          Vigil may write: sort mail, change events, and send mail that I approve
        </label>
        <${RareSettings} account=${account} />
      </div>
      <${Problem} error=${signIn.error} />
    <//>
  </div>
  ${signIn.link && html`<${SignIn} link=${signIn.link} onDone=${onDone}
    back=${(/** @type {string} */ error) => setSignIn({ error })} />`}`;
}

/** @param {{account: Account}} props */
function Servers({ account }) {
  const microsoft = account.oauth.provider === "microsoft";
  const hint = microsoft
    ? "The calendar goes through Microsoft Graph, and so does sending."
    : "Leave out any that you do not want.";
  return html`<fieldset class="stack">
    <legend>The login goes to these servers</legend>
    <${Field} label="Mail server (IMAP)" name="imap" value=${account.imap} />
    ${(!microsoft || account.smtp) &&
      html`<${Field} label="Sending server (SMTP)" name="smtp" value=${account.smtp} />`}
    ${!microsoft && html`<${Field} label="Calendar address (CalDAV)" name="caldav" value=${account.caldav} />`}
    <p class="muted">${hint}</p>
  </fieldset>`;
}

/** @param {{account: Account}} props */
function AppLogin({ account: { oauth: app } }) {
  const further = app.provider === "microsoft"
    ? html`<${Field} label="Tenant id" name="oauth.tenant" value=${app.tenant}
        hint="Only for an app of one organisation." />`
    : html`<${Field} label="Client secret" name="oauth.client_secret" secret
        hint=${app.client_id && "Leave it empty to keep the saved one."} />`;
  return html`
    <${Field} label="Client id" name="oauth.client_id" value=${app.client_id} required />
    ${further}`;
}

/** @param {{account: Account}} props */
function PasswordLogin({ account }) {
  return html`
    <${Field} label="Login name" name="username" value=${account.username || account.address} />
    <${Field} label="Login name for the calendar" name="calendar_user" value=${account.calendar_user}
      hint="Only if it differs." />
    <${Field} label="Password" name="password" secret required />`;
}

/** @param {{account: Account}} props */
function RareSettings({ account }) {
  const app = account.oauth;
  return html`<${More}>
    <${Field} label="A certificate file to trust" name="ca_file" value=${account.ca_file} />
    ${app.provider && html`
      <${Field} label="Where the browser signs in" name="oauth.auth_url" value=${app.auth_url} />
      <${Field} label="Where tokens come from" name="oauth.token_url" value=${app.token_url} />`}
    ${app.provider === "microsoft" &&
      html`<${Field} label="Address of Microsoft Graph" name="oauth.graph_url" value=${app.graph_url} />`}
  <//>`;
}

/** @param {{link: string, onDone: Ends["onDone"], back: (error?: string) => void}} props */
function SignIn({ link, onDone, back }) {
  useEffect(() => {
    let open = true;
    const wait = async () => {
      while (open) {
        const done = await attempt("setup_await", { link });
        if (open && !done.link) return onDone(done);
      }
    };
    wait().catch((error) => open && back(error.message));
    return () => {
      open = false;
    };
  }, [link]);
  /** @param {Values} values */
  const submit = ({ pasted }) => attempt("setup_paste", { link, pasted });
  return html`<${Form} action="Use this address" submit=${submit} onCancel=${() => back()}>
    <div class="actions">
      <a class="button" href=${link} target="_blank" rel="noreferrer">Open the sign-in</a>
      <span class="muted">This page goes on when you have finished there.</span>
    </div>
    <${Field} label="If it ends at a page that does not load, paste that page's address" name="pasted" required />
  <//>`;
}
