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
  const TABLE_PARTS = new Set(["table", "caption", "tr", "td", "th"]);
  // Each piece counts as this much text at least, which keeps the elements within what the converter takes.
  const PIECE = 25;
  const numbers = new WeakMap(), elements = new Map(), holdsKey = new WeakSet();

  /** @param {unknown} text */
  const tidy = (text) => String(text ?? "").replace(/\s+/g, " ").trim();
  /** @param {string} text */
  const escapeHTML = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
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
    } else if (kind === "file" && el.files?.length) {
      state = ` = ${JSON.stringify([...el.files].map((file) => file.name).join(", "))}`;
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

  // hoverTargets returns the elements that a style sheet makes reveal something else when the mouse is on them.
  function hoverTargets() {
    const found = new Set();
    /** @param {CSSRuleList} rules */
    const search = (rules) => {
      for (const rule of /** @type {CSSStyleRule[]} */ ([...rules])) {
        if (rule.cssRules) search(rule.cssRules);
        if (!rule.selectorText?.includes(":hover") || !rule.style.display && !rule.style.visibility) continue;
        for (const [, target] of rule.selectorText.matchAll(/([^,]+?):hover\s[^,]/g)) {
          try { for (const el of document.querySelectorAll(target)) found.add(el); } catch { /* It is part of a nested selector. */ }
        }
      }
    };
    for (const sheet of document.styleSheets) {
      try { search(sheet.cssRules); } catch { /* Another site's sheet cannot be read. */ }
    }
    return found;
  }

  // read returns what is visible, as plain HTML. An element keeps its number while it lives, and new ones are
  // numbered from next.
  /** @param {number} next */
  function read(next) {
    const out = /** @type {string[]} */ ([]), links = /** @type {number[]} */ ([]), hovered = hoverTargets();
    const labels = /** @type {Record<number, string>} */ ({});
    let size = 0, struck = 0;
    /** @param {string} html */
    const put = (html) => { out.push(html); if (html.trim()) size += Math.max(html.length, PIECE); };
    /** @param {El} el */
    const numberOf = (el) => {
      if (!numbers.has(el)) { numbers.set(el, next); elements.set(next++, new WeakRef(el)); }
      return numbers.get(el);
    };
    /** @param {El} el @param {CSSStyleDeclaration} style @param {boolean} inControl */
    const walk = (el, style, inControl) => {
      const closed = el.localName === "details" && !el.open;
      for (const node of childrenOf(el)) {
        if (size > MAX_TEXT) return;
        if (closed && /** @type {El} */ (node).localName !== "summary") continue;
        if (node.nodeType === Node.ELEMENT_NODE) visit(/** @type {El} */ (node), inControl);
        else if (node.nodeType === Node.TEXT_NODE && style.visibility === "visible") {
          const data = escapeHTML(/** @type {Text} */ (node).data);
          const text = style.whiteSpace.startsWith("pre") ? data : data.replace(/\s+/g, " ");
          if (struck && text.trim()) put(`<del>${text}</del>`); else put(text);
          size += PIECE * (text.split("\n").length - 1);
        }
      }
    };
    /** @param {El} el @param {CSSStyleDeclaration} style @param {string} kind */
    const control = (el, style, kind) => {
      const number = numberOf(el), start = out.length;
      if (leadsAway(el)) links.push(number);
      if (el.localName === "input") put(kind === "button" ? escapeHTML(el.value || labelOf(el) || el.type) : "");
      else if (kind !== "field" && kind !== "select") walk(el, style, true);
      const label = tidy(out.splice(start).join("")) || escapeHTML(labelOf(el));
      labels[number] = label.toWellFormed();
      put(` [${number} ${kind}${label && `: ${label}`}${escapeHTML(stateOf(el, kind))}] `);
    };
    // around returns what goes before and after an element's content.
    /** @param {El} el @param {CSSStyleDeclaration} style @param {boolean} inControl @param {string} kind */
    const around = (el, style, inControl, kind) => {
      const tag = el.localName;
      if (TABLE_PARTS.has(tag) && !inControl && !(kind && tag === "table")) {
        const spans = ["colspan", "rowspan"].map((name) => ` ${name}=${Number(el.getAttribute(name)) || 1}`).join("");
        return [kind && tag === "tr" ? "<tr><td>" : `<${tag}${spans}>`, `</${tag}>`];
      }
      if (style.display === "table-cell") return [" ", " |"];
      if (tag === "sup" || style.verticalAlign === "super") return ["<sup>", "</sup>"];
      if (tag === "sub" || style.verticalAlign === "sub") return ["<sub>", "</sub>"];
      if (tag === "rt") return ["(", ")"];
      return tag === "br" || !/^(inline|contents|none|ruby|table-.*group)/.test(style.display) ? ["\n", "\n"] : ["", ""];
    };
    /** @param {El} el @param {boolean} inControl */
    const visit = (el, inControl) => {
      const tag = el.localName;
      if (SKIPPED.has(tag)) return;
      const style = styleOf(el), shown = style.visibility === "visible";
      // Styled checkboxes are often hidden behind their labels, and file fields behind a button.
      const behindLabel = ["checkbox", "radio"].includes(el.type) && el.labels?.[0]?.checkVisibility() || el.type === "file";
      if (style.display === "none" && !behindLabel) return;
      const kind = shown || behindLabel ? kindOf(el, style, inControl) : "";
      const [before, after] = around(el, style, inControl, kind);
      const strikes = Number(style.textDecorationLine.includes("line-through"));
      struck += strikes;
      put(before);
      if (/^h[1-6]$/.test(tag) && !inControl) put(`${"#".repeat(Number(tag[1]))} `);
      if (shown && !kind && !inControl && hovered.has(el) && tag !== "tr") put(` [${numberOf(el)} hover] `);
      if (kind) control(el, style, kind);
      else if (tag === "img") put(shown && tidy(el.alt) ? ` (image: ${escapeHTML(tidy(el.alt))}) ` : "");
      else if (tag !== "iframe" && tag !== "frame") walk(el, style, inControl);
      else if (el.contentDocument?.documentElement) visit(/** @type {El} */ (el.contentDocument.documentElement), false);
      else if (shown && el.clientHeight > 10) put(escapeHTML(`\n(frame from another site, not shown: ${tidy(el.title)} <${el.src}>)\n`));
      put(after);
      struck -= strikes;
    };
    if (document.documentElement) visit(/** @type {El} */ (document.documentElement), false);
    const html = out.join("").split("\n").map((line) => line.trim()).filter(Boolean).join("<br>");
    const cut = size > MAX_TEXT ? "<br>[The rest of the page is too long to show.]" : "";
    return { url: location.href, origin: self.origin, title: tidy(document.title).toWellFormed(), next, links, labels,
      html: (html.slice(0, MAX_TEXT) + cut).toWellFormed() };
  }

  /** @param {number} number @returns {El} */
  function find(number) {
    const el = elements.get(number)?.deref();
    if (!el?.isConnected) throw `element ${number} is not on the page now; read the page again`;
    if (el.disabled) throw `element ${number} is disabled`;
    if (el.form) el.form.target = "_self";
    el.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    return el;
  }

  // aim returns where the mouse has to click. What the mouse would miss is clicked here, and null is returned.
  /** @param {number} number */
  function aim(number) {
    const el = find(number), box = el.getClientRects()[0];
    if (el.localName === "select") throw "to choose an option, type its text";
    if (el.type === "file") throw "to choose a file, use upload";
    if (el.target === "_blank") el.target = "_self";
    const x = box?.left + box?.width / 2, y = box?.top + box?.height / 2;
    if (box && el.ownerDocument === document && el.contains(el.getRootNode().elementFromPoint(x, y))) return { x, y };
    el.click();
    return null;
  }

  // locate returns the middle of an element, or without a number that of the innermost one which shows a text.
  /** @param {number} number @param {string} text */
  function locate(number, text) {
    const wanted = tidy(text).toLowerCase(), all = /** @type {El[]} */ ([...document.querySelectorAll("body *")]);
    /** @param {Element} el */
    const shows = (el) => el.checkVisibility() && tidy(el.textContent).toLowerCase().includes(wanted);
    const el = number ? find(number) : wanted && all.find((el) => shows(el) && ![...el.children].some(shows));
    if (!el) throw "give an element's number, or as text words that the page shows";
    el.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const box = el.getClientRects()[0];
    if (!box || el.ownerDocument !== document) throw "that is hidden or in a frame, where the mouse cannot be put";
    return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
  }

  // upload puts a file, given in base64, into a field. One that takes several keeps those that it has.
  /** @param {number} number @param {string} name @param {string} type @param {string} data @param {string} origin */
  function upload(number, name, type, data, origin) {
    const el = find(number), chosen = new DataTransfer();
    if (el.ownerDocument.defaultView?.origin !== origin) throw "the page has changed; read it again";
    if (el.type !== "file") throw `element ${number} takes no file; give one that is shown as "file"`;
    const binary = atob(data), bytes = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
    for (const file of [...(el.multiple && el.files || []), new File([bytes], name, { type })]) chosen.items.add(file);
    el.files = chosen.files;
    for (const event of ["input", "change"]) el.dispatchEvent(new Event(event, { bubbles: true }));
  }

  // fill replaces what a field holds. The text goes to this document alone, wherever the page moves the focus.
  // With byKeys it may only select the old text, and then returns true: the caller strikes the keys.
  /** @param {number} number @param {string} text @param {boolean} isKey @param {string} origin @param {boolean} byKeys */
  function fill(number, text, isKey, origin, byKeys) {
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
      const ready = typable && el.getRootNode().activeElement === el;
      if (ready && byKeys) return true;
      if (ready && doc.execCommand(text ? "insertText" : "delete", false, text)) {
        el.dispatchEvent(new KeyboardEvent("keyup", { bubbles: true }));
        return false;
      }
      if (el.isContentEditable) el.textContent = text; else el.value = text;
      if (text && el.value === "") throw `a field of type ${el.type} does not take that; write dates like 2030-12-31 and times like 14:30`;
    }
    for (const name of ["input", "change"]) el.dispatchEvent(new Event(name, { bubbles: true }));
    return false;
  }

  // save downloads what the browser would rather show, such as a picture: the page itself, or one of its blobs.
  /** @param {string} [blob] */
  function save(blob) {
    if (!blob && document.contentType === "text/html") return;
    const link = /** @type {HTMLAnchorElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "a"));
    link.href = blob ?? location.href;
    link.download = "";
    link.click();
  }

  const source = () => ({ url: location.href, html: document.documentElement.outerHTML.slice(0, 5_000_000).toWellFormed() });
  return { read, aim, locate, fill, upload, save, source };
})())
