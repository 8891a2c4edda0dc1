// The list of all commands, which can be searched and shows their keys.
import { el, modal } from "./dom.js";
import { keyOf } from "./keys.js";

// choose gives the command that the user picks, if any.
export async function choose(commands) {
  const list = el("div", { role: "listbox", id: "commands", tabIndex: -1 });
  const input = el("input", { placeholder: "Search the commands", ariaLabel: "Search the commands", role: "combobox", ariaExpanded: "true", oninput: filter });
  const dialog = el("dialog.palette", { ariaLabel: "Commands" }, input, list);
  let shown, chosen;

  function point(index) {
    chosen = index;
    [...list.children].forEach((option, i) => option.ariaSelected = i === index);
    list.children[index]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `command-${index}`);
  }

  function filter() {
    const words = input.value.toLowerCase().split(" ");
    shown = Object.keys(commands).filter((name) => words.every((word) => commands[name].title.toLowerCase().includes(word)));
    list.replaceChildren(...shown.map((name, i) => el("div", { role: "option", id: `command-${i}`, onclick: () => dialog.close(name) },
      commands[name].title, keyOf(commands[name]) && el("kbd", {}, keyOf(commands[name])))));
    point(0);
  }

  input.setAttribute("aria-controls", list.id);
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) point((chosen + step + shown.length) % shown.length);
    else if (event.key === "Enter") dialog.close(shown[chosen] ?? "");
    else return;
    event.preventDefault();
  };
  filter();
  return commands[await modal(dialog)];
}
