// The forms for a model, a bot, the endpoint and a key.

import { capitalized } from "../format.js";
import { html, useState } from "../ui.js";
import { attempt, Choice, Field, Form, Linked, More } from "./form.js";

/** @typedef {import("./form.js").Values} Values */
/** @typedef {import("./view.js").Overview} Overview */
/** @typedef {import("./form.js").Ends & {overview: Overview}} Props */

/** @param {Props} props */
export function ModelForm({ overview: { providers, items }, onDone, onCancel }) {
  const withKey = providers.findIndex(({ key }) => key);
  const [chosen, choose] = useState(Math.max(0, withKey));
  const provider = providers[chosen];
  if (!provider) return null;
  /** @param {Values} values @param {string} [button] */
  const submit = async (values, button) => {
    const answers = button === "find" ? { timezone: values.timezone } : values;
    onDone(await attempt("setup_model", answers));
  };
  const find = html`<button data-does="find" formnovalidate>Find one on this machine</button>`;
  const names = providers.map(({ name }) => name);
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return html`<${Form} action="Try it and save" submit=${submit} onCancel=${onCancel} more=${find}>
    <${Choice} label="Provider" name="provider" options=${names} chosen=${chosen} choose=${choose} />
    <${ProviderFields} key=${provider.name} provider=${provider} />
    ${items.length === 0 &&
      html`<${Field} label="Time zone" name="timezone" value=${zone} hint="Reminders and events go by it." />`}
  <//>`;
}

/** @param {{provider: import("./view.js").Provider}} props */
function ProviderFields({ provider }) {
  const keyHint = provider.key
    ? `Leave it empty to use ${provider.key.slice(2, -1)}, which is set.`
    : "It is saved on Vigil's machine, and never shown again.";
  const needsKey = !provider.key && !provider.asks_url;
  return html`<div class="stack">
    ${provider.asks_url &&
      html`<${Field} label="Address of its OpenAI-compatible API" name="base_url" value=${provider.base_url}
        required />`}
    ${provider.asks_key && html`<${Field} label="API key" name="key" secret required=${needsKey} hint=${keyHint} />`}
    <${Field} label="Model" name="model" value=${provider.model} required />
  </div>`;
}

/** BotForm starts at a platform that has no bot, since saving replaces one. @param {Props} props */
export function BotForm({ overview: { platforms, items }, onDone, onCancel }) {
  const taken = items.filter(({ kind }) => kind === "bot").map(({ name }) => name);
  const names = platforms.map(({ name }) => name);
  const firstFree = names.findIndex((name) => !taken.includes(name));
  const [chosen, choose] = useState(Math.max(0, firstFree));
  const platform = platforms[chosen];
  if (!platform) return null;
  /** @param {Values} values */
  const submit = async ({ platform, ...values }) => onDone(await attempt("setup_bot", { platform, values }));
  return html`<${Form} action="Try it and save" submit=${submit} onCancel=${onCancel}>
    <${Choice} label="Platform" name="platform" options=${names} chosen=${chosen} choose=${choose} />
    ${taken.includes(platform.name) && html`<p class="muted">This replaces the bot that you have there.</p>`}
    <${PlatformFields} key=${platform.name} platform=${platform} />
  <//>`;
}

/** @param {{platform: import("./view.js").Platform}} props */
function PlatformFields({ platform: { help, fields } }) {
  const required = fields
    .filter(({ question }) => question)
    .map(({ key, question, secret }) => html`<${Field} label=${question} name=${key} secret=${secret} required />`);
  const optional = fields
    .filter(({ question }) => !question)
    .map(({ key, help, secret }) => html`<${Field} label=${capitalized(help)} name=${key} secret=${secret} />`);
  return html`<div class="stack">
    <p class="lines"><${Linked} text=${help} /></p>
    ${required}
    ${optional.length > 0 && html`<${More}>${optional}<//>`}
  </div>`;
}

function newEndpointKey() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(20))];
  return `vigil-${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/** EndpointForm makes the key itself, since no secret comes out of Vigil. @param {Props} props */
export function EndpointForm({ overview: { items }, onDone, onCancel }) {
  const [key] = useState(newEndpointKey);
  /** @param {Values} values */
  const submit = async (values) => onDone(await attempt("setup_api", values));
  const isOn = items.some(({ kind }) => kind === "api");
  return html`<${Form} action="Save" submit=${submit} onCancel=${onCancel}>
    ${isOn && html`<p class="muted">This replaces the address and the key that your apps have now.</p>`}
    <${Field} label="API key for your apps: copy it now" name="key" value=${key} required
      hint="It is never shown again. Whoever has it can do all that you can." />
    <${Field} label="Address to listen on" name="listen" value="127.0.0.1:8790" required
      hint="This one is for apps on Vigil's machine. For one in Docker or elsewhere, give 0.0.0.0:8790." />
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
    <${More}>
      <${Field} label="The header in which pages are fetched with it" name="header"
        placeholder="Authorization: Bearer" />
    <//>
  <//>`;
}
