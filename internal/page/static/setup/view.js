// Set-up: what Vigil is connected to, how each is doing, and the forms that add more.

import { Action, Problem } from "../actions.js";
import { post } from "../api.js";
import { send } from "../chat/sending.js";
import { useConnection, useData } from "../live.js";
import { link } from "../route.js";
import { useChanged, useHeight } from "../standing.js";
import { Badge, html, useLayoutEffect, useRef, useState } from "../ui.js";
import { AccountForm } from "./account.js";
import { attempt, Linked } from "./form.js";
import { BotForm, EndpointForm, KeyForm, ModelForm } from "./forms.js";

/**
 * @typedef {{kind: string, name: string, detail?: string, works?: boolean}} Item
 * @typedef {{name: string, asks_url: boolean, base_url: string, asks_key: boolean, key: string, model: string}}
 *   Provider
 * @typedef {{key: string, question: string, help: string, secret: boolean}} Setting
 * @typedef {{name: string, help: string, fields: Setting[]}} Platform
 * @typedef {{items: Item[], providers: Provider[], platforms: Platform[]}} Overview
 */

/** @type {import("../views.js").View} */
export const setup = { name: "setup", title: "Set-up", icon: "M4 7h9m4 0h3M4 17h3m4 0h9M15 4v6M9 14v6", Page };

const sections = [
  { kind: "model", title: "Model", add: "Change the model", Form: ModelForm },
  {
    kind: "account",
    title: "Mail and calendar",
    add: "Connect an account",
    Form: AccountForm,
    empty: "Gmail, Outlook, iCloud, Fastmail, Nextcloud or any other.",
  },
  {
    kind: "bot",
    title: "Bots",
    add: "Add a bot",
    Form: BotForm,
    empty: "With a bot, Vigil reaches you in a chat app.",
  },
  {
    kind: "api",
    title: "Other apps",
    add: "Make a key for apps",
    Form: EndpointForm,
    empty: "Open WebUI, Home Assistant or a phone's shortcut can talk to Vigil as if it were OpenAI.",
  },
  {
    kind: "key",
    title: "Keys",
    add: "Add a key",
    Form: KeyForm,
    empty: "Commands and skills use a key without seeing it.",
  },
];

function Page() {
  /** @type {{data?: Overview, error?: string}} */
  const { data: overview, error } = useData("setup");
  const [checked, setChecked] = useState(/** @type {Item[]} */ ([]));
  if (!overview) return html`<${Problem} error=${error} />`;
  if (overview.items.length === 0) return html`<${Start} key="start" overview=${overview} />`;
  const working = checked.filter(({ works }) => works).length;
  const summary = checked.length > 0
    ? `${working} of ${checked.length} work.`
    : "It logs in to each, and asks each model one small thing.";
  return html`
    <${Start} key="start" overview=${overview} />
    <${Problem} error=${error} />
    ${sections.map((section) => html`<${Section} key=${section.kind} section=${section} overview=${overview}
      checked=${checked} onSaved=${() => setChecked([])} />`)}
    <div class="actions">
      <${Action} run=${async () => setChecked(await attempt("setup_check"))}>Check them all<//>
      <span class="muted" role="status">${summary}</span>
    </div>`;
}

/** The first form's card keeps its size once the model is saved. @param {{overview: Overview}} props */
function Start({ overview }) {
  const first = overview.items.length === 0;
  const saved = useChanged(first) && !first;
  const height = useHeight(saved, { grow: true });
  if (first) {
    return html`<section class="first card stack" ...${height}>
      <h2 class="name">Welcome. Which model shall Vigil think with?</h2>
      <p class="muted">Vigil tries it with one small request, and saves nothing unless it answers.</p>
      <${ModelForm} overview=${overview} onDone=${() => {}} />
    </section>`;
  }
  return html`<section class="card stack" ...${height}>
    <${FirstSteps} hasAccount=${overview.items.some(({ kind }) => kind === "account")} />
    ${saved && html`<p class="remark done saved" role="status">The model answers, and is saved.</p>`}
  </section>`;
}

/** @param {{hasAccount: boolean}} props */
function FirstSteps({ hasAccount }) {
  const question = hasAccount ? "What is in my inbox?" : "What can you do for me?";
  const steps = [question, "Every weekday at 7:30 send me a briefing"].map((text) => {
    const say = () => send({ text });
    return html`<a class="button" href=${link(["chat"])} onClick=${say}>${text}</a>`;
  });
  return html`
    <h2 class="name">Try it</h2>
    <p class="muted">Ask a question, or give a standing order. Either goes to the chat.</p>
    <div class="actions">${steps}</div>`;
}

/** @param {{section: typeof sections[number], overview: Overview, checked: Item[], onSaved: () => void}} props */
function Section({ section, overview, checked, onSaved }) {
  const [state, setState] = useState(/** @type {{open?: boolean, saved?: boolean, text?: string}} */ ({}));
  const opener = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    if (state.open === false) opener.current?.focus({ preventScroll: state.saved });
  }, [state.open]);
  // A form that is saved leaves its room to what it has to say, so that no other button comes under its own.
  const room = useHeight(Boolean(state.saved), { grow: true });
  const items = overview.items
    .filter(({ kind }) => kind === section.kind)
    .map((item) => checked.find(({ kind, name }) => kind === item.kind && name === item.name) ?? item);
  /** @param {import("./form.js").Done} done */
  const onDone = ({ text }) => {
    setState({ open: false, saved: true, text: text || "Saved." });
    onSaved();
  };
  const pair = async () => setState({ ...state, text: (await post("pair", { owner: true })).text });
  const form = html`<${section.Form} overview=${overview} onDone=${onDone}
    onCancel=${() => setState({ open: false })} />`;
  const actions = html`<div class="actions">
    ${section.kind === "bot" && items.length > 0 &&
      html`<${Action} class="primary" run=${pair}>Get a code to pair with a bot<//>`}
    <button ref=${opener} type="button" onClick=${() => setState({ open: true })}>${section.add}</button>
  </div>`;
  return html`<section class="card stack" aria-label=${section.title}>
    <h2 class="name">${section.title}</h2>
    ${items.length === 0 && html`<p class="muted">${section.empty}</p>`}
    ${items.map((item) => html`<${Row} item=${item} />`)}
    <div hidden=${!state.open && !state.text} ...${room}>
      <div class="said" role="status" hidden=${!state.text}>
        <p class="remark done lines"><${Linked} text=${state.text ?? ""} /></p>
      </div>
      ${state.open && form}
    </div>
    ${!state.open && actions}
  </section>`;
}

/** @typedef {{name: string, problem?: string}} Part */

/**
 * withHealth adds what the daemon has found by using an item, unless the item's own check has failed.
 * @param {Item} item
 * @param {{parts?: Part[], failing_models?: Part[]} | undefined} status
 */
function withHealth(item, status) {
  const seen = item.kind === "model"
    ? status?.failing_models?.find(({ name }) => `model ${name}` === item.name)
    : status?.parts?.find(({ name }) => ["bot", "api"].includes(item.kind) && name === item.name);
  if (!seen || item.works === false) return item;
  return { ...item, works: !seen.problem, detail: seen.problem || item.detail };
}

/** @param {{item: Item}} props */
function Row({ item }) {
  const live = useConnection() === "live";
  const { data: status } = useData(live ? "status" : null);
  const { works, detail } = withHealth(item, status);
  const badge = works === undefined
    ? html`<${Badge} status="queued">Saved<//>`
    : html`<${Badge} status=${works ? "done" : "failed"}>${works ? "Works" : "Fails"}<//>`;
  return html`<div class="item">
    <div><b>${item.name}</b>${detail && html`<p class="muted">${detail}</p>`}</div>
    ${badge}
  </div>`;
}
