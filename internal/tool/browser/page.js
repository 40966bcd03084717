// This runs in an isolated world: it shares the page's elements, but the page can neither see nor change it.
(globalThis.vigil ??= (() => {
  /**
   * El is any element. The script asks for the properties of several kinds, and expects them to be missing on others.
   * @typedef {{getRootNode(): Document} & HTMLInputElement & Pick<HTMLSelectElement, "options" | "selectedOptions"> & Pick<HTMLAnchorElement, "href" | "target">
   *   & Pick<HTMLLabelElement, "control"> & Pick<HTMLDetailsElement, "open"> & Pick<HTMLSlotElement, "assignedNodes">
   *   & Pick<HTMLIFrameElement, "contentDocument">} El
   */
  const MAX_TEXT = 2_000_000, MAX_OPTIONS = 40;
  const ROLES = new Set(["button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "menuitemcheckbox",
    "menuitemradio", "option", "combobox", "treeitem"]);
  const SKIPPED = new Set(["script", "style", "noscript", "template", "head", "svg", "datalist"]);
  const CONTROLS = "a[href],button,input,select,textarea,summary,[role=button],[role=link],[contenteditable]";
  const BUTTONS = new Set(["submit", "button", "reset", "image"]);
  const numbers = new WeakMap(), elements = new Map(), holdsKey = new WeakSet();

  /** @param {unknown} text */
  const tidy = (text) => String(text ?? "").replace(/\s+/g, " ").trim();
  /** @param {El} el */
  const styleOf = (el) => (el.ownerDocument.defaultView ?? window).getComputedStyle(el);
  /** @param {El} el */
  const leadsAway = (el) => el.localName === "a" && /^https?:/.test(el.href) && !el.getAttribute("href")?.startsWith("#");
  /** @param {El} el */
  const childrenOf = (el) => el.shadowRoot?.childNodes ?? (el.localName === "slot" && el.assignedNodes().length ? el.assignedNodes() : el.childNodes);

  /** @param {El} el @param {CSSStyleDeclaration} style @param {boolean} inControl */
  function kindOf(el, style, inControl) {
    const tag = el.localName, role = el.getAttribute("role") ?? "";
    if (tag === "input") return BUTTONS.has(el.type) ? "button" : ["checkbox", "radio", "password", "file"].includes(el.type) ? el.type : "field";
    if (tag === "textarea" || el.isContentEditable && !el.parentElement?.isContentEditable) return "field";
    if (tag === "select") return "select";
    if (tag === "button" || tag === "summary") return "button";
    if (tag === "a" && el.hasAttribute("href")) return "link";
    if (ROLES.has(role)) return role;
    const looksClickable = style.cursor === "pointer" || el.hasAttribute("onclick");
    return looksClickable && !inControl && !el.control && !el.querySelector(CONTROLS) ? "button" : "";
  }

  /** @param {El} el */
  function labelOf(el) {
    const named = (el.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => el.getRootNode().getElementById(id)?.textContent ?? "");
    return [el.getAttribute("aria-label"), named.join(" "), el.labels?.[0]?.innerText, el.getAttribute("placeholder"),
      el.getAttribute("title"), el.getAttribute("alt"), el.querySelector("title")?.textContent, el.getAttribute("name")].map(tidy).find(Boolean) ?? "";
  }

  /** @param {El} el @param {string} kind */
  function stateOf(el, kind) {
    let state = "";
    if (kind === "select") {
      const options = [...el.options].map((o) => tidy(o.text));
      state = ` = ${JSON.stringify([...el.selectedOptions].map((o) => tidy(o.text)).join(", "))} of: ${options.slice(0, MAX_OPTIONS).join(" | ")}`;
      if (options.length > MAX_OPTIONS) state += ` | and ${options.length - MAX_OPTIONS} more`;
    } else if (kind === "field" || kind === "password") {
      const value = el.value ?? el.innerText;
      if (el.localName === "input" && !["text", "password"].includes(el.type)) state = ` (${el.type})`;
      if (value) state += kind === "password" || holdsKey.has(el) ? " (filled in)" : ` = "${value}"`;
    }
    if (el.checked || ["aria-checked", "aria-selected", "aria-pressed"].some((a) => el.getAttribute(a) === "true")) state += " (on)";
    if (el.disabled || el.getAttribute("aria-disabled") === "true") state += " (disabled)";
    if (leadsAway(el) && el.href.length <= 200) state += ` <${el.href}>`;
    return state;
  }

  // read returns the visible text. An element keeps its number while it lives, and new ones are numbered from next.
  /** @param {number} next */
  function read(next) {
    const out = /** @type {string[]} */ ([]), links = /** @type {number[]} */ ([]);
    let size = 0;
    /** @param {string} text */
    const put = (text) => { out.push(text); size += text.length; };
    /** @param {El} el @param {CSSStyleDeclaration} style @param {boolean} inControl */
    const walk = (el, style, inControl) => {
      const closed = el.localName === "details" && !el.open;
      for (const node of childrenOf(el)) {
        if (size > MAX_TEXT) return;
        if (closed && /** @type {El} */ (node).localName !== "summary") continue;
        if (node.nodeType === Node.ELEMENT_NODE) visit(/** @type {El} */ (node), inControl);
        else if (node.nodeType === Node.TEXT_NODE && style.visibility === "visible") {
          const { data } = /** @type {Text} */ (node);
          put(style.whiteSpace.startsWith("pre") ? data : data.replace(/\s+/g, " "));
        }
      }
    };
    /** @param {El} el @param {CSSStyleDeclaration} style @param {string} kind */
    const control = (el, style, kind) => {
      if (!numbers.has(el)) { numbers.set(el, next); elements.set(next++, new WeakRef(el)); }
      if (leadsAway(el)) links.push(numbers.get(el));
      const start = out.length;
      if (el.localName === "input") put(kind === "button" ? el.value || labelOf(el) || el.type : "");
      else if (kind !== "field" && kind !== "select") walk(el, style, true);
      const label = tidy(out.splice(start).join("")) || labelOf(el);
      put(` [${numbers.get(el)} ${kind}${label && `: ${label}`}${stateOf(el, kind)}] `);
    };
    /** @param {El} el @param {boolean} inControl */
    const visit = (el, inControl) => {
      const tag = el.localName;
      if (SKIPPED.has(tag)) return;
      const style = styleOf(el), shown = style.visibility === "visible";
      // Styled checkboxes are often hidden behind their labels.
      const behindLabel = ["checkbox", "radio"].includes(el.type) && el.labels?.[0]?.checkVisibility();
      if (style.display === "none" && !behindLabel) return;
      const kind = shown || behindLabel ? kindOf(el, style, inControl) : "";
      const edge = style.display === "table-cell" ? " " : tag === "br" || !/^(inline|contents|none)/.test(style.display) ? "\n" : "";
      put(edge);
      if (/^h[1-6]$/.test(tag) && !inControl) put(`${"#".repeat(Number(tag[1]))} `);
      if (kind) control(el, style, kind);
      else if (tag === "img") put(shown && tidy(el.alt) ? ` (image: ${tidy(el.alt)}) ` : "");
      else if (tag !== "iframe" && tag !== "frame") walk(el, style, inControl);
      else if (el.contentDocument?.documentElement) visit(/** @type {El} */ (el.contentDocument.documentElement), false);
      else if (shown && el.clientHeight > 10) put(`\n(frame from another site, not shown: ${tidy(el.title)} <${el.src}>)\n`);
      put(style.display === "table-cell" ? " |" : edge);
    };
    if (document.documentElement) visit(/** @type {El} */ (document.documentElement), false);
    const text = out.join("").split("\n").map((line) => line.replace(/ +/g, " ").trim()).filter(Boolean).join("\n");
    return { url: location.href, origin: self.origin, title: tidy(document.title).toWellFormed(), next, links,
      text: (text.slice(0, MAX_TEXT) + (size > MAX_TEXT ? "\n[The rest of the page is too long to show.]" : "")).toWellFormed() };
  }

  /** @param {number} number @returns {El} */
  function find(number) {
    const el = elements.get(number)?.deref();
    if (!el?.isConnected) throw `element ${number} is not on the page now; read the page again`;
    if (el.disabled) throw `element ${number} is disabled`;
    if (el.type === "file") throw "the browser cannot upload files";
    if (el.form) el.form.target = "_self";
    el.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    return el;
  }

  // aim returns where the mouse has to click. What the mouse would miss is clicked here, and null is returned.
  /** @param {number} number */
  function aim(number) {
    const el = find(number), box = el.getClientRects()[0];
    if (el.localName === "select") throw "to choose an option, type its text";
    if (el.target === "_blank") el.target = "_self";
    const x = box?.left + box?.width / 2, y = box?.top + box?.height / 2;
    if (box && el.ownerDocument === document && el.contains(el.getRootNode().elementFromPoint(x, y))) return { x, y };
    el.click();
    return null;
  }

  // fill replaces what a field holds. The text goes to this document alone, wherever the page moves the focus.
  /** @param {number} number @param {string} text @param {boolean} isKey @param {string} origin */
  function fill(number, text, isKey, origin) {
    const el = find(number), kind = kindOf(el, styleOf(el), false), doc = el.ownerDocument;
    if (doc.defaultView?.origin !== origin) throw "the page has changed; read it again";
    if (isKey && el.localName !== "input") throw "a key goes only into a field of one line";
    if (el.readOnly) throw `element ${number} is read-only`;
    el.focus();
    if (kind === "select") {
      const wanted = tidy(text).toLowerCase(), options = [...el.options].filter((o) => !o.disabled);
      const option = options.find((o) => tidy(o.text).toLowerCase() === wanted) ?? options.find((o) => o.value === text);
      if (!option) throw `there is no such option; there are: ${options.map((o) => tidy(o.text)).join(" | ").slice(0, 4000)}`;
      option.selected = true;
    } else if (kind !== "field" && kind !== "password") {
      throw `element ${number} takes no text; click it`;
    } else {
      if (isKey) {
        holdsKey.add(el);
        el.style.setProperty("-webkit-text-security", "disc", "important");
      }
      if (el.isContentEditable) doc.getSelection()?.selectAllChildren(el); else el.select();
      const typable = !/^(date|time|month|week|color|range)/.test(el.type);
      if (typable && el.getRootNode().activeElement === el && doc.execCommand(text ? "insertText" : "delete", false, text)) return;
      if (el.isContentEditable) el.textContent = text; else el.value = text;
      if (text && el.value === "") throw `a field of type ${el.type} does not take that; write dates like 2030-12-31 and times like 14:30`;
    }
    for (const name of ["input", "change"]) el.dispatchEvent(new Event(name, { bubbles: true }));
  }

  // save downloads what the browser would rather show, such as a picture.
  function save() {
    if (document.contentType === "text/html") return;
    const link = /** @type {HTMLAnchorElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "a"));
    link.href = location.href;
    link.download = "";
    link.click();
  }

  const source = () => ({ url: location.href, html: document.documentElement.outerHTML.slice(0, 5_000_000).toWellFormed() });
  return { read, aim, fill, save, source };
})())
