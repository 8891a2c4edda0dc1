// Takes each key to its command, as in Jupyter: one set of keys in an editor, and another on a selected cell.
import { cellAt } from "./cell.js";
import { attempt, targetOf } from "./dom.js";

/** @import { Cells } from "./cells.js" */

const mod = /Mac|iP/.test(navigator.platform) ? "Cmd" : "Ctrl";
// The two keys of a command such as "D D" are at most this many milliseconds apart.
const doubleTime = 1000;

/**
 * Gives a name such as "Ctrl+Shift+K".
 * @param {KeyboardEvent} event
 */
function nameOf(event) {
  // With a layout that is not Latin, a letter's place counts.
  const isForeign = /^[^\0-\x7f]$/.test(event.key) && event.code.startsWith("Key");
  const key = isForeign ? event.code.slice(3) : event.key;
  const modifiers = [event.metaKey && "Cmd", event.ctrlKey && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"];
  return [...modifiers.filter(Boolean), key.length === 1 ? key.toUpperCase() : key].join("+");
}

/**
 * Gives a command's first key, as people write it.
 * @param {Command} command
 */
export function keyOf({ keys = [], editing = [], global = [] }) {
  const [first = ""] = [...global, ...editing, ...keys];
  return first.replace("Mod", mod).replace("ArrowUp", "↑").replace("ArrowDown", "↓");
}

/**
 * Gives the commands by their global keys, and by their keys of one more kind.
 * @param {Command[]} commands
 * @param {"keys" | "editing" | "global"} kind
 */
function byKey(commands, kind) {
  /** @type {Map<string, Command>} */
  const table = new Map();
  for (const command of commands) {
    for (const key of [...command[kind] ?? [], ...command.global ?? []]) table.set(key.replace("Mod", mod), command);
  }
  return table;
}

/**
 * Goes on from the first or last row of an editor to the neighbouring cell, and tells whether it has.
 * @param {Cells} cells
 * @param {number} direction
 */
function cross(cells, direction) {
  const neighbour = cells.all[cells.index + direction];
  if (!neighbour || !cells.active.editor.isAtEdge(direction)) return false;
  if (neighbour.isRendered) cells.select(neighbour);
  else neighbour.edit(direction < 0 ? neighbour.editor.text.length : 0);
  return true;
}

/**
 * @param {Command[]} commands
 * @param {Cells} cells
 */
export function listen(commands, cells) {
  const onCell = byKey(commands, "keys");
  const inEditor = byKey(commands, "editing");
  const elsewhere = byKey(commands, "global");
  let previous = { key: "", time: 0 };

  /** @param {Command | undefined} command */
  function run(command) {
    if (command) attempt(command.action);
    return Boolean(command);
  }

  /** @param {KeyboardEvent} event */
  function pressInEditor(event) {
    const editor = cellAt(targetOf(event))?.editor;
    if (!editor?.hasFocus) return false;
    const key = nameOf(event);
    if (editor.hasPopup && ["Escape", "ArrowUp", "ArrowDown"].includes(key)) return false;
    if (key === "ArrowUp" || key === "ArrowDown") return cross(cells, key === "ArrowUp" ? -1 : 1);
    return run(inEditor.get(key));
  }

  /** @param {KeyboardEvent} event */
  function pressOutside(event) {
    const target = targetOf(event);
    const key = nameOf(event);
    if (target.closest("dialog, .editor")) return false;
    if (!target.matches(".cell, body")) return run(elsewhere.get(key));
    const followsSoon = event.timeStamp - previous.time < doubleTime && !event.repeat;
    const command = followsSoon && onCell.get(`${previous.key} ${key}`) || onCell.get(key);
    previous = { key: command ? "" : key, time: event.timeStamp };
    return run(command);
  }

  // The page's keys come before an editor's own, and after those of any other field.
  for (const press of [pressInEditor, pressOutside]) {
    addEventListener("keydown", (event) => {
      if (!event.key || event.isComposing || !press(event)) return;
      event.preventDefault();
      event.stopPropagation();
    }, { capture: press === pressInEditor });
  }
}

/**
 * A browser has one undo history for all fields of a page, so Ctrl-Z in one could change another that is out of sight.
 * This limits undo and redo to what has been typed since the field got the focus. CodeMirror has its own history.
 */
export function confineUndo() {
  const valueOf = (/** @type {Event} */ event) => /** @type {HTMLInputElement} */ (event.target).value;
  let firstValue = "";
  let hasUndone = false;
  addEventListener("focusin", (event) => {
    firstValue = valueOf(event);
    hasUndone = false;
  });
  addEventListener("beforeinput", (event) => {
    const { inputType, target } = event;
    if (!inputType.startsWith("history")) return;
    const isField = targetOf(event).matches("input, textarea");
    const hasStep = inputType === "historyUndo" ? valueOf(event) !== firstValue : hasUndone;
    if (target === document.activeElement && (hasStep || !isField)) {
      hasUndone = true;
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}
