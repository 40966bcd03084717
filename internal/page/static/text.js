// Draws all text that may hold Markdown, from models and from Vigil itself.
//
// The server parses it (markup.Tree) into tags and text, so no string ever becomes markup here, and nothing is
// loaded from elsewhere.

import { ask } from "./api.js";
import { h } from "./lib/preact.js";
import { html, useLayoutEffect, useRef, useState } from "./ui.js";

/**
 * A markup.Node.
 * @typedef {{tag?: string, text?: string, children?: Part[], link?: string, start?: number, align?: string}} Part
 * @typedef {import("./ui.js").Children} Children
 */

const plainTags = new Set(["p", "blockquote", "ul", "li", "hr", "code", "em", "strong", "s", "tr"]);
const headingTags = new Set(["h3", "h4", "h5"]);
const blockTags = new Set(["p", "h3", "h4", "h5", "pre", "td", "th"]);
/** A line of words with no mark in it needs no parser. */
const onlyWords = /^\p{L}[\p{L}\p{N} .,;'"’?!()-]*$/u;
const maxRemembered = 500;

/**
 * Text draws Markdown. Give it `parts` where the server has parsed the text already, or else `markdown`, which
 * takes one request the first time that it is seen. Any other property, such as `class`, goes to its element.
 *
 * With `inline` it is a span without blocks, links or buttons, which fits in a heading, a link or a clipped row.
 * @param {{parts?: Part[], markdown?: string, inline?: boolean, class?: string} & Record<string, unknown>} props
 */
export function Text({ parts, markdown = "", inline = false, class: classes = "", ...rest }) {
  const parsed = useParsed(parts ? "" : markdown);
  const ready = parts ?? parsed;
  // Until it is parsed, the source holds the text's place, unseen.
  /** @type {string[]} */
  const outline = [];
  const content = (ready ?? asWritten(markdown)).map((part) => (inline ? drawInline(part) : draw(part, outline)));
  const look = `${inline ? "phrase" : "prose"} ${ready ? "" : "unparsed"} ${classes}`;
  return h(inline ? "span" : "div", { class: look, dir: "auto", ...rest }, content);
}

/** textOf gives the words of some parts. @param {Part[]} [parts] @returns {string} */
export function textOf(parts = []) {
  return parts.map((part) => (part.text ?? "") + textOf(part.children) + (part.tag === "p" ? " " : "")).join("");
}

/** @param {string} text @returns {Part[]} */
function asWritten(text) {
  return text ? [{ tag: "p", children: [{ text }] }] : [];
}

/** @type {Map<string, Part[]>} */
const remembered = new Map();

/** @param {string} markdown */
function known(markdown) {
  return !markdown || onlyWords.test(markdown) ? asWritten(markdown) : remembered.get(markdown);
}

/** parse never fails: with the server away, the text is shown as it was written. @param {string} markdown */
export async function parse(markdown) {
  /** @type {Part[] | undefined} */
  const parts = known(markdown) ?? (await ask("markdown", markdown).catch(() => undefined));
  if (!parts) return asWritten(markdown);
  if (remembered.size >= maxRemembered) remembered.clear();
  remembered.set(markdown, parts);
  return parts;
}

/** useParsed keeps the last text on show while a changed one is parsed. @param {string} markdown */
function useParsed(markdown) {
  const [latest, setLatest] = useState(() => known(markdown));
  useLayoutEffect(() => {
    let wanted = true;
    parse(markdown).then((parts) => wanted && setLatest(parts));
    return () => {
      wanted = false;
    };
  }, [markdown]);
  return known(markdown) ?? latest;
}

/**
 * A heading looks as large as it was written, but its level skips none, so that a screen reader can follow.
 * @param {string} tag @param {Children} words @param {string[]} outline the headings that this one may stand under
 */
function drawHeading(tag, words, outline) {
  while ((outline.at(-1) ?? "") >= tag) outline.pop();
  outline.push(tag);
  return h(`h${outline.length + 1}`, { class: tag === "h3" ? "name large" : "name" }, words);
}

/** @param {Part} part @param {string[]} outline @returns {Children} */
function draw(part, outline) {
  const { tag = "", children = [] } = part;
  const inside = children.map((child) => draw(child, outline));
  if (headingTags.has(tag)) return drawHeading(tag, inside, outline);
  if (plainTags.has(tag)) return h(tag, null, inside);
  if (tag === "pre") return html`<${Code} text=${textOf(children)} />`;
  if (tag === "ol") return html`<ol start=${part.start ?? 0}>${inside}</ol>`;
  if (tag === "td" || tag === "th") return h(tag, { class: part.align }, inside);
  if (tag === "table") return html`<div class="wide" tabindex="0"><table>${inside}</table></div>`;
  if (tag === "a") return drawLink(part, inside);
  return part.text ?? inside;
}

/** @param {Part} part @returns {Children} */
function drawInline({ tag = "", text, children = [] }) {
  const inside = children.map(drawInline);
  if (["code", "em", "strong", "s"].includes(tag)) return h(tag, null, inside);
  return text ?? [inside, blockTags.has(tag) && " "];
}

/**
 * A link opens only when it is pressed. The server has put its host after it, unless the label names that.
 * @param {Part} part @param {Children} label
 */
function drawLink({ link = "" }, label) {
  if (!/^https?:\/\//i.test(link)) return label;
  return html`<a class="link" href=${link} title=${link} target="_blank" rel="noopener noreferrer">${label}</a>`;
}

/** Code is a block of text that is shown exactly as it is, with a button to copy it. @param {{text: string}} props */
function Code({ text }) {
  const block = useRef(/** @type {HTMLElement | null} */ (null));
  const [label, setLabel] = useState("Copy");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setLabel("Copied");
    } catch {
      // A page on plain HTTP has no clipboard.
      if (block.current) getSelection()?.selectAllChildren(block.current);
      setLabel("Selected");
    }
  };
  return html`<div class="code">
    <button type="button" class="quiet" aria-live="polite" onClick=${copy} onBlur=${() => setLabel("Copy")}>
      ${label}
    </button>
    <pre ref=${block} dir="ltr">${text}</pre>
  </div>`;
}

/**
 * Plain draws a line that is no Markdown, such as an error or a schedule. Only its `backticks` mean something.
 * @param {{text?: string} & Record<string, unknown>} props
 */
export function Plain({ text = "", ...rest }) {
  return html`<${Text} inline parts=${plainParts(text)} ...${rest} />`;
}

/** @param {string} text @returns {Part[]} */
export function plainParts(text) {
  const pieces = text.split(/`([^`]+)`/);
  return pieces.map((piece, i) => (i % 2 ? { tag: "code", children: [{ text: piece }] } : { text: piece }));
}
