// Takes each key to its command, as in Jupyter: one set of keys in an editor, and another on a selected cell.
import { cellAt } from "./cell.js";
import { attempt } from "./dom.js";
import { type } from "./typing.js";

const mac = /Mac|iP/.test(navigator.platform);
const mod = mac ? "Cmd" : "Ctrl";

function nameOf(event) {
  // With a layout that is not Latin, a letter's place counts.
  const key = /^[^\0-\x7f]$/.test(event.key) && event.code.startsWith("Key") ? event.code.slice(3) : event.key;
  return [event.metaKey && "Cmd", event.ctrlKey && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift", key.length === 1 ? key.toUpperCase() : key].filter(Boolean).join("+");
}

// keyOf gives a command's first key, as people write it.
export function keyOf({ keys = [], editing = [], global = [] }) {
  return [...global, ...editing, ...keys][0]?.replace("Mod", mod).replace("ArrowUp", "↑").replace("ArrowDown", "↓") ?? "";
}

export function listen(commands, { cells, assistant }) {
  const table = (kind) => new Map(Object.values(commands).flatMap((command) =>
    [...command[kind] ?? [], ...command.global ?? []].map((key) => [key.replace("Mod", mod), command])));
  const onCell = table("keys"), inEditor = table("editing"), elsewhere = table("global");
  let previous = { key: "", time: 0 };

  // cross goes on from the first or last row of an editor to the neighbouring cell.
  function cross(editor, key) {
    const by = { ArrowUp: -1, ArrowDown: 1 }[key], neighbour = by && cells.all[cells.index + by];
    if (!neighbour || editor.start !== editor.end || !editor.onSameRow(by < 0 ? 0 : editor.text.length)) return false;
    if (neighbour.node.matches(".rendered")) cells.select(neighbour);
    else neighbour.edit(by < 0 ? neighbour.editor.text.length : 0);
    return true;
  }

  // press tells whether the key has been dealt with.
  function press(event) {
    const { target } = event, key = nameOf(event), editor = cellAt(target)?.editor;
    let command;
    if (target === editor?.input) {
      if (assistant.press(event.key.length === 1 ? event.key : key) || cross(editor, key)) return true;
      command = inEditor.get(key);
      // AltGr, by which many layouts reach the brackets, counts as Ctrl and Alt on Windows.
      const typed = event.key.length === 1 ? !event.metaKey && (!event.ctrlKey || event.altKey) : key === event.key;
      if (!command) return typed && type(editor, event.key);
    } else if (target.matches(".cell, body")) {
      command = event.timeStamp - previous.time < 1000 && !event.repeat && onCell.get(`${previous.key} ${key}`) || onCell.get(key);
      previous = { key: command ? "" : key, time: event.timeStamp };
    } else {
      command = elsewhere.get(key);
    }
    if (command) attempt(command.action);
    return Boolean(command);
  }

  addEventListener("keydown", (event) => {
    if (event.key && !event.isComposing && !event.target.closest("dialog") && press(event)) event.preventDefault();
  });
}
