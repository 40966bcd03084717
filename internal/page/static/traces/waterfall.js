// A tree of spans, as bars on a line of time. The style sheet places them, from milliseconds since its start.

import { count, duration, facts, tokens } from "../format.js";
import { Text } from "../text.js";
import { html, Icon, useLayoutEffect, useRedraw, useRef, useState } from "../ui.js";
import { SpanDetail } from "./span.js";

/**
 * @typedef {import("../format.js").Usage} Usage
 * @typedef {{
 *   id: string, operation: "invoke_agent" | "chat" | "execute_tool", name: string, label?: string, status: string,
 *   start: string, end?: string, usage?: Usage, kind?: string, steps?: number, cost?: number,
 *   branch?: {runs: number, usage: Usage, cost?: number}, refused_by?: string, exposed_by?: string, reached?: string,
 *   held?: boolean, error?: string, input?: string, output?: string, spans?: Span[]
 * }} Span
 */

/** In a tree of more rows than this, the runs under the root start folded. */
const large = 40;

/**
 * treeOf draws a call that started one run as that run, which says all that the call would.
 * @param {Span[]} [spans] @returns {Span[]}
 */
export function treeOf(spans = []) {
  return spans.map((span) => {
    const shown = (span.operation === "execute_tool" && span.spans?.length === 1 && span.spans[0]) || span;
    return { ...shown, spans: treeOf(shown.spans) };
  });
}

/** @param {Span[]} [spans] @returns {Span[]} */
export function everySpan(spans = []) {
  return spans.flatMap((span) => [span, ...everySpan(span.spans)]);
}

/** @param {Span} span @param {Span[]} tree */
function isChildRun(span, tree) {
  return span.operation === "invoke_agent" && !tree.includes(span);
}

/**
 * useFolds decides once for each span whether it starts folded, so that a tree which grows does not fold under its
 * reader. A new selection unfolds the way to it.
 * @param {Span[]} tree @param {string} selected
 */
function useFolds(tree, selected) {
  const [folded] = useState(() => /** @type {Map<string, boolean>} */ (new Map()));
  const redraw = useRedraw();
  const revealed = useRef("");
  const spans = everySpan(tree);
  for (const span of spans) {
    if (!folded.has(span.id)) folded.set(span.id, spans.length > large && isChildRun(span, tree));
  }
  /** @param {Span} span @returns {boolean} */
  const reveal = (span) => {
    const within = span.spans?.some(reveal) ?? false;
    if (within) folded.set(span.id, false);
    return within || span.id === selected;
  };
  if (revealed.current !== selected && (!selected || tree.some(reveal))) revealed.current = selected;
  /** @param {Span[]} which @param {boolean} fold */
  const setFolded = (which, fold) => {
    for (const span of which) folded.set(span.id, fold);
    redraw();
  };
  return { folded, setFolded };
}

/**
 * @param {{tree: Span[], start: number, end: number, live: boolean, selected: string,
 *   linkTo: (span: string) => string}} props
 */
export function Waterfall({ tree, start, end, live, selected, linkTo }) {
  const { folded, setFolded } = useFolds(tree, selected);
  const children = everySpan(tree).filter((span) => isChildRun(span, tree));
  /** @param {Span[] | undefined} spans @param {number} depth @returns {import("../ui.js").Children[]} */
  const rows = (spans, depth) => (spans ?? []).flatMap((span) => [
    html`<${Row} key=${span.id} span=${span} depth=${depth} start=${start} now=${end} live=${live}
      isSelected=${span.id === selected} href=${linkTo(span.id === selected ? "" : span.id)}
      folded=${folded.get(span.id)} toggle=${() => setFolded([span], !folded.get(span.id))} />`,
    ...(folded.get(span.id) ? [] : rows(span.spans, depth + 1)),
  ]);
  return html`<div class="rows" style=${{ "--total": Math.max(1, end - start) }}>
    ${children.length > 1 && html`<p key="folds" class="folds">
      <button class="quiet" onClick=${() => setFolded(children, true)}>Fold all</button>
      <button class="quiet" onClick=${() => setFolded(everySpan(tree), false)}>Unfold all</button>
    </p>`}
    ${rows(tree, 0)}
  </div>`;
}

/**
 * @param {{span: Span, depth: number, start: number, now: number, live: boolean, isSelected: boolean, href: string,
 *   folded: boolean, toggle: () => void}} props
 */
function Row({ span, depth, start, now, live, isSelected, href, folded, toggle }) {
  const row = useRef(/** @type {HTMLElement | null} */ (null));
  const reveal = () => row.current?.scrollIntoView({ block: "nearest" });
  useLayoutEffect(() => {
    if (isSelected) reveal();
  }, [isSelected]);
  const [from, to] = [Date.parse(span.start), span.end ? Date.parse(span.end) : now];
  const status = !live && span.status === "running" ? "interrupted" : span.status;
  const remark = remarkOn(span, status, folded);
  const place = { "--depth": depth, "--from": from - start, "--to": to - start };
  return html`<div class="span ${isSelected ? "selected" : ""}" ref=${row} style=${place}>
    ${Boolean(span.spans?.length) && html`
      <button class="fold" aria-expanded=${!folded} aria-label="Steps of ${span.label || span.name}" onClick=${toggle}>
        <${Icon} path="M9 6l6 6-6 6" />
      </button>`}
    <a class="row ${span.operation} ${status}" href=${href} aria-current=${isSelected}>
      <span class="name clipped">
        <b>${span.operation === "chat" ? "model" : span.name}</b>
        ${remark && html`<em>${remark}</em>`}
        <span class="muted">${labelOf(span)}</span>
      </span>
      <span class="track"><span class="bar" /></span>
      <span class="took muted">${duration(to - from)}</span>
    </a>
    ${isSelected && html`<${SpanDetail} id=${span.id} onLoad=${reveal} />`}
  </div>`;
}

/** A run is labelled with what it was asked, and a call or a command with its exact words. @param {Span} span */
function labelOf({ operation, kind, name, label, usage }) {
  if (operation === "chat") return facts(name, `${count(tokens(usage))} tokens`);
  return operation === "invoke_agent" && kind !== "command" ? html`<${Text} inline markdown=${label} />` : label;
}

/** remarkOn says what is out of the ordinary. @param {Span} span @param {string} status @param {boolean} folded */
function remarkOn(span, status, folded) {
  if (span.held) return "held for approval";
  if (span.refused_by) return `refused by ${span.refused_by}`;
  if (status !== "done") return status;
  const hidden = folded ? everySpan(span.spans).filter((inner) => inner.status === "failed").length : 0;
  return hidden > 0 ? `${hidden} failed within` : "";
}
