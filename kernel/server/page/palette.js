// The list of all commands, which can be searched and shows their keys.
import { el, modal } from "./dom.js";
import { keyOf } from "./keys.js";

/**
 * Gives the command that the user picks, if any.
 * @param {Record<string, Command>} commands
 * @returns {Promise<Command | undefined>}
 */
export async function choose(commands) {
  const label = "Search the commands";
  const input = el("input", { placeholder: label, ariaLabel: label, role: "combobox", ariaExpanded: "true" });
  const list = el("div", { role: "listbox", id: "commands", tabIndex: -1 });
  const dialog = el("dialog.palette", { ariaLabel: "Commands" }, input, list);
  /** @type {string[]} */
  let shown = [];
  let chosen = 0;

  /** @param {number} index */
  function point(index) {
    chosen = index;
    for (const [i, option] of [...list.children].entries()) option.ariaSelected = String(i === index);
    list.children[index]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `command-${index}`);
  }

  /**
   * @param {string} name
   * @param {number} index
   */
  function optionFor(name, index) {
    const key = keyOf(commands[name]);
    return el("div", { role: "option", id: `command-${index}`, onclick: () => dialog.close(name) },
      commands[name].title,
      key && el("kbd", {}, key));
  }

  function filter() {
    const words = input.value.toLowerCase().split(" ");
    shown = Object.keys(commands).filter((name) => {
      const title = commands[name].title.toLowerCase();
      return words.every((word) => title.includes(word));
    });
    list.replaceChildren(...shown.map(optionFor));
    point(0);
  }

  input.setAttribute("aria-controls", list.id);
  input.oninput = filter;
  input.onkeydown = (event) => {
    if (event.key === "ArrowDown") point((chosen + 1) % shown.length);
    else if (event.key === "ArrowUp") point((chosen - 1 + shown.length) % shown.length);
    else if (event.key === "Enter") dialog.close(shown[chosen] ?? "");
    else return;
    event.preventDefault();
  };
  filter();
  return commands[await modal(dialog)];
}
