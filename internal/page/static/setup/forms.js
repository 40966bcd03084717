// The forms for a model, a bot and a key.

import { html, useState } from "../ui.js";
import { attempt, Choice, Field, Form, Linked, More } from "./form.js";

/** @typedef {import("./form.js").Values} Values */
/** @typedef {import("./form.js").Ends & {overview: import("./view.js").Overview}} Props */

/** @param {Props} props */
export function ModelForm({ overview: { providers, items }, onDone, onCancel }) {
  const [chosen, choose] = useState(Math.max(0, providers.findIndex(({ key }) => key)));
  const provider = providers[chosen];
  if (!provider) return null;
  /** @param {Values} values @param {string} [button] */
  const submit = async (values, button) => onDone(await attempt("setup_model", button === "find" ? { timezone: values.timezone } : values));
  const keyHint = provider.key ? `Leave it empty to use ${provider.key.slice(2, -1)}, which is set.` : "It is saved on Vigil's machine, and never shown again.";
  return html`<${Form} action="Try it and save" submit=${submit} onCancel=${onCancel} more=${html`<button data-does="find" formnovalidate>Find one on this machine</button>`}>
    <${Choice} label="Provider" name="provider" options=${providers.map(({ name }) => name)} chosen=${chosen} choose=${choose} />
    <div class="stack" key=${provider.name}>
      ${provider.asks_url && html`<${Field} label="Address of its OpenAI-compatible API" name="base_url" value=${provider.base_url} required />`}
      ${provider.asks_key && html`<${Field} label="API key" name="key" secret required=${!provider.key && !provider.asks_url} hint=${keyHint} />`}
      <${Field} label="Model" name="model" value=${provider.model} required />
    </div>
    ${items.length === 0 && html`<${Field} label="Time zone" name="timezone" value=${Intl.DateTimeFormat().resolvedOptions().timeZone} hint="Reminders and events go by it." />`}
  <//>`;
}

/** @param {Props} props */
export function BotForm({ overview: { platforms }, onDone, onCancel }) {
  const [chosen, choose] = useState(0);
  const platform = platforms[chosen];
  if (!platform) return null;
  /** @param {Values} values */
  const submit = async ({ platform, ...values }) => onDone(await attempt("setup_bot", { platform, values }));
  /** @param {boolean} required */
  const fields = (required) => platform.fields.filter(({ question }) => Boolean(question) === required)
    .map(({ key, question, help, secret }) => html`<${Field} label=${question || help} name=${key} secret=${secret} required=${required} />`);
  return html`<${Form} action="Try it and save" submit=${submit} onCancel=${onCancel}>
    <${Choice} label="Platform" name="platform" options=${platforms.map(({ name }) => name)} chosen=${chosen} choose=${choose} />
    <div class="stack" key=${platform.name}>
      <p class="lines"><${Linked} text=${platform.help} /></p>
      ${fields(true)}
      ${fields(false).length > 0 && html`<${More}>${fields(false)}<//>`}
    </div>
  <//>`;
}

/** @param {Props} props */
export function KeyForm({ onDone, onCancel }) {
  /** @param {Values} values */
  const submit = async (values) => onDone(await attempt("setup_key", values));
  return html`<${Form} action="Save" submit=${submit} onCancel=${onCancel}>
    <${Field} label="Name" name="name" placeholder="TODOIST_TOKEN" required />
    <${Field} label="Hosts that may get it" name="hosts" placeholder="api.todoist.com" required />
    <${Field} label="Value" name="value" secret required hint="The model never sees it, and it is never shown again." />
    <${More}><${Field} label="The header in which pages are fetched with it" name="header" placeholder="Authorization: Bearer" /><//>
  <//>`;
}
