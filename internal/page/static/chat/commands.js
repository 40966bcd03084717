// The menu of slash commands, which opens while a message is only the start of one.

import { html, useLayoutEffect, useState } from "../ui.js";

/** @typedef {{name: string, description: string, args?: string}} Command */

/** @param {string} text @param {Command[]} known @param {(command: Command) => void} pick */
export function useMenu(text, known, pick) {
  // The place in the menu, which Escape closes with -1.
  const [place, setPlace] = useState(0);
  useLayoutEffect(() => setPlace(0), [text]);
  const typed = text.match(/^\/([a-z]*)$/i)?.[1]?.toLowerCase();
  const commands = typed === undefined || place < 0 ? [] : known.filter(({ name }) => name.startsWith(typed));
  const chosen = commands[place % commands.length];
  const whole = place === 0 && known.some(({ name }) => `/${name}` === text);

  /** takes reports whether the key was for the menu. @param {string} key */
  const takes = (key) => {
    if (!chosen) return false;
    if (key === "ArrowDown") setPlace((place + 1) % commands.length);
    else if (key === "ArrowUp") setPlace((place + commands.length - 1) % commands.length);
    else if (key === "Tab" || (key === "Enter" && !whole)) pick(chosen);
    else if (key === "Escape") setPlace(-1);
    else return false;
    return true;
  };
  return { commands, chosen, pick, takes };
}

/** @param {ReturnType<typeof useMenu>} props */
export function Menu({ commands, chosen, pick }) {
  useLayoutEffect(() => {
    document.getElementById(`command-${chosen?.name}`)?.scrollIntoView({ block: "nearest" });
  }, [chosen]);
  return html`<ul id="commands" class="scrolls" role="listbox" aria-label="Commands" tabindex="-1">
    ${commands.map((command) => html`<li key=${command.name} id="command-${command.name}" role="option"
      aria-selected=${command === chosen} onClick=${() => pick(command)}>
      <code>/${command.name} <span class="muted">${command.args}</span></code>
      <span class="muted">${command.description}</span>
    </li>`)}
  </ul>`;
}
