// Builds the page. Text gets in through textContent and text nodes alone, so it is never read as markup.

// el("p.muted", "text", child) makes an element. Children that are false, empty or missing are skipped.
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function withProperties(node, properties) {
  return Object.assign(node, properties);
}

// withVariables hands numbers to the style sheet, which does the geometry.
export function withVariables(node, variables) {
  for (const [name, value] of Object.entries(variables)) node.style.setProperty(`--${name}`, value);
  return node;
}

const shown = new Map();

// show redraws a part only when its data has changed, so that selected text, focus and scrolling survive a refresh.
export function show(id, data, draw) {
  const json = JSON.stringify(data);
  if (shown.get(id) === json) return;
  shown.set(id, json);
  const part = document.getElementById(id);
  const focused = document.activeElement.id;
  const scrolled = [...part.querySelectorAll(".scrolls")].map((node) => node.scrollTop);
  part.replaceChildren(...[draw()].flat(2).filter(Boolean));
  part.querySelectorAll(".scrolls").forEach((node, i) => (node.scrollTop = scrolled[i] ?? 0));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

export function badge(status) {
  return el(`span.badge.${status}`, status);
}
