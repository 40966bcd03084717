// HEARTBEAT.md in the editor, beside how each line would be read if it were saved.

import { Problem } from "../actions.js";
import { ask } from "../api.js";
import { useDocument } from "../editor/document.js";
import { Editor } from "../editor/editor.js";
import { facts, plural } from "../format.js";
import { useConnection } from "../live.js";
import { Plain } from "../text.js";
import { when } from "../time.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../ui.js";

/**
 * @typedef {{
 *   line: number, last: number, kind: "task" | "heading" | "note" | "unused" | "ignored",
 *   orders?: import("./view.js").Order[], interpreted?: string, default?: boolean, problems?: string[],
 *   doubted?: boolean
 * }} Passage
 * @typedef {{passages: Passage[], asks_model?: boolean, calls_per_day: number}} Draft
 */

/** How long typing has to pause, in milliseconds, before the text is read again. */
const typingPause = 200;

/** @type {Record<Passage["kind"], string>} */
const meanings = {
  task: "Task", heading: "Heading", note: "A note that tasks heed", unused: "Does not run", ignored: "Ignored",
};

const example = "- Every weekday at 7:30 send me the weather";
const howToBegin = "Write a list with one task in each item. Begin or end it with when it should run.";
const doubt = "This seems to state a time, which is not followed. " +
  "If it is a schedule, end the line with it in parentheses, like (every day at 08:00).";

/**
 * useDraft gives the latest reading, with the lines that it is of.
 * @param {string | undefined} text @param {boolean} [interpreting]
 */
function useDraft(text, interpreting) {
  const [state, setState] = useState(/** @type {{draft?: Draft, lines?: string[], error?: string}} */ ({}));
  const connection = useConnection();
  useEffect(() => {
    if (text === undefined) return undefined;
    let wanted = true;
    const timer = setTimeout(() => ask("draft", { text }).then((answer) => answer.data).then(
      (draft) => wanted && setState({ draft, lines: text.split("\n") }),
      (error) => wanted && setState((old) => ({ ...old, error: error.message }))), typingPause);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [text, interpreting, connection]);
  return state;
}

/** @param {Passage} passage */
function statusOf({ kind, problems, doubted }) {
  if (problems || kind === "unused") return "failed";
  if (doubted) return "waiting";
  return kind === "task" ? "running" : "";
}

/** @param {{week?: import("./view.js").Week, line: number}} props */
export function TasksEditor({ week, line }) {
  const file = useDocument({ path: "HEARTBEAT.md" });
  const { draft, lines = [], error } = useDraft(file.text, week?.interpreting);
  const [caret, setCaret] = useState(0);
  const [target, setTarget] = useState({ line });
  /** @type {string[]} */
  const marks = [];
  for (const passage of draft?.passages ?? []) {
    for (let n = passage.line; n <= passage.last; n++) marks[n] = statusOf(passage);
  }
  const tasks = draft?.passages.filter((passage) => passage.orders).length ?? 0;
  const calls = Math.round(draft?.calls_per_day ?? 0);
  const size = facts(plural(tasks, "task"), calls > 0 && `at least ${plural(calls, "model call")} a day`);
  const reads = week?.interpreting ? "The model is reading the file" : "Once it is saved, the model reads the file";
  return html`<div class="editing">
    <${Editor} file=${file} marks=${marks} target=${target} onCaret=${setCaret} placeholder=${example}>
      <a class="link" href="#orders">Orders</a><span class="muted">/</span>
    <//>
    <section class="card reading" aria-label="How it is read">
      <header><h2>How it is read</h2><span class="muted">${draft && size}</span></header>
      <div class="scrolls">
        <${Problem} error=${error} />
        ${week?.file_off && html`
          <p class="remark stopped">HEARTBEAT.md is off (heartbeat.enabled), so none of this runs.</p>`}
        ${(draft?.asks_model || week?.interpreting) && html`
          <p class="remark running">${reads}, and may understand more of it.</p>`}
        ${draft?.passages.map((passage) => html`
          <${Read} key=${passage.line} passage=${passage} source=${lines[passage.line - 1]} today=${week?.days[0]}
            current=${passage.line <= caret && caret <= passage.last}
            onClick=${() => setTarget({ line: passage.line })} />`)}
        ${draft?.passages.length === 0 && html`<p class="empty">${howToBegin}</p>`}
      </div>
    </section>
  </div>`;
}

/** @param {{passage: Passage, source?: string, today?: string, current: boolean, onClick: () => void}} props */
function Read({ passage, source, today, current, onClick }) {
  const row = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    if (current) row.current?.scrollIntoView({ block: "nearest" });
  }, [current]);
  const { orders, interpreted } = passage;
  const look = `passage ${passage.kind} ${statusOf(passage)}`;
  /** @param {import("./view.js").Order} order */
  const state = ({ next, paused, skipped, notes = [] }) => facts(
    passage.default && "as it states no time",
    paused ? "paused" : skipped && "skipped",
    next && today && `next ${when(next, today)}`,
    ...notes,
  );
  return html`<button ref=${row} class=${look} aria-current=${current} onClick=${onClick}>
    <span class="number">${passage.line}${passage.last > passage.line && `–${passage.last}`}</span>
    <span class="source clipped">${orders?.[0]?.text ?? source}</span>
    ${!orders && html`<span class="meaning muted">${meanings[passage.kind]}</span>`}
    ${orders?.map((order) => html`<span class="schedule">
      <b><${Plain} text=${order.when} /></b> <span class="muted">${state(order)}</span>
    </span>`)}
    ${interpreted && html`<span class="muted">Read by the model from “${interpreted}”</span>`}
    ${passage.problems?.map((problem) => html`<${Plain} class="fault" text=${problem} />`)}
    ${passage.doubted && html`<span class="fault">${doubt}</span>`}
  </button>`;
}
