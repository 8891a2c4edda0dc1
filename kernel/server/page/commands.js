// All that the user can do to a notebook, for the keys, the buttons and the palette.
import { folderOf, isNotebook, join, nameOf, sibling } from "./api.js";
import { $, ask, download, switchTheme } from "./dom.js";
import { downloadPage } from "./download.js";
import { Finder } from "./libraries.js";
import { choose } from "./palette.js";

/** @import { Cell } from "./cell.js" */

/**
 * @typedef {object} Parts
 * @property {import("./cells.js").Cells} cells
 * @property {import("./kernel.js").Kernel} kernel
 * @property {import("./runner.js").Runner} runner
 * @property {import("./store.js").Store} store
 */

/** @typedef {Record<string, Command>} Commands */

/**
 * @param {Parts} parts
 * @returns {Commands}
 */
export function commandsFor(parts) {
  /** @type {Commands} */
  const commands = {
    ...running(parts),
    ...selecting(parts),
    ...arranging(parts),
    ...changingCells(parts),
    ...editing(parts),
    ...filing(parts),
    theme: { title: "Light or dark", icon: "theme", action: switchTheme },
    buttons: {
      title: "Go to the buttons of a notice, or of the bar",
      keys: ["T"],
      action: () => ($(".notice button") ?? $("#tools button")).focus(),
    },
    palette: {
      title: "All commands and their keys",
      icon: "menu",
      keys: ["H", "P", "Shift+?"],
      global: ["Mod+K"],
      action: async () => (await choose(commands))?.action(),
    },
  };
  return commands;
}

/**
 * Tells whether a command for many cells leaves this one out.
 * @param {Cell} cell
 */
const isSkipped = (cell) => cell.isRendered || cell.toJSON().metadata?.tags?.includes?.("skip-execution");

/**
 * @param {Parts} parts
 * @returns {Commands}
 */
function running({ cells, kernel, runner }) {
  const runSelected = () => cells.selected.forEach((cell) => runner.run(cell));

  /** @param {Cell[]} list */
  function runMany(list) {
    for (const cell of list.filter((cell) => !isSkipped(cell))) runner.run(cell);
  }

  function runNext() {
    runSelected();
    const next = cells.range.end;
    if (next < cells.all.length) cells.select(cells.all[next]);
    else if (cells.active.type === "code" && !cells.active.source.trim()) cells.active.edit();
    else cells.insert(next).edit();
  }

  function runInsert() {
    runSelected();
    cells.insert(cells.range.end).edit();
  }

  /** @param {boolean} thenRun */
  async function restart(thenRun) {
    if (!await ask("Restart the kernel? All variables will be lost.", "Restart")) return;
    await kernel.restart();
    if (thenRun) runMany(cells.all);
  }

  return {
    runNext: { title: "Run the cell and go to the next", icon: "run", global: ["Shift+Enter"], action: runNext },
    run: { title: "Run the cell", global: ["Mod+Enter", "Ctrl+Enter"], action: runSelected },
    runInsert: { title: "Run the cell and add one below", global: ["Alt+Enter"], action: runInsert },
    runAll: { title: "Run all cells", icon: "all", action: () => runMany(cells.all) },
    runAbove: { title: "Run the cells above", action: () => runMany(cells.all.slice(0, cells.index)) },
    runBelow: { title: "Run this cell and those below", action: () => runMany(cells.all.slice(cells.index)) },
    interrupt: { title: "Interrupt", icon: "stop", keys: ["I I"], action: () => kernel.interrupt() },
    restart: { title: "Restart the kernel", icon: "restart", keys: ["0 0"], action: () => restart(false) },
    restartRun: { title: "Restart the kernel and run all cells", action: () => restart(true) },
  };
}

/**
 * @param {Parts} parts
 * @returns {Commands}
 */
function selecting({ cells }) {
  return {
    edit: { title: "Edit the cell", keys: ["Enter"], action: () => cells.active.edit() },
    leave: { title: "Leave the editor", global: ["Escape", "Ctrl+M"], action: () => cells.select(cells.active) },
    previous: { title: "Select the cell above", keys: ["ArrowUp", "K"], action: () => cells.step(-1) },
    next: { title: "Select the cell below", keys: ["ArrowDown", "J"], action: () => cells.step(1) },
    extendUp: {
      title: "Extend the selection up",
      keys: ["Shift+ArrowUp", "Shift+K"],
      action: () => cells.step(-1, true),
    },
    extendDown: {
      title: "Extend the selection down",
      keys: ["Shift+ArrowDown", "Shift+J"],
      action: () => cells.step(1, true),
    },
    first: { title: "Select the first cell", keys: ["Home"], action: () => cells.select(cells.all[0]) },
    last: { title: "Select the last cell", keys: ["End"], action: () => cells.select(cells.all.at(-1)) },
  };
}

/**
 * @param {Parts} parts
 * @returns {Commands}
 */
function arranging({ cells }) {
  return {
    above: { title: "Add a cell above", keys: ["A"], action: () => cells.insert(cells.index) },
    below: { title: "Add a cell below", icon: "add", keys: ["B"], action: () => cells.insert(cells.range.end) },
    up: {
      title: "Move the cell up",
      icon: "up",
      keys: ["Mod+Shift+ArrowUp", "Alt+ArrowUp"],
      action: () => cells.move(-1),
    },
    down: {
      title: "Move the cell down",
      icon: "down",
      keys: ["Mod+Shift+ArrowDown", "Alt+ArrowDown"],
      action: () => cells.move(1),
    },
    remove: { title: "Delete the cell", icon: "delete", keys: ["D D"], action: () => cells.remove() },
    undo: { title: "Undo a change to the list of cells", icon: "undo", keys: ["Z"], action: () => cells.undo() },
    undoRecent: { title: "Undo a change that you have just made", keys: ["Mod+Z"], action: () => cells.undoRecent() },
    redo: { title: "Redo a change to the list of cells", keys: ["Shift+Z", "Mod+Shift+Z"], action: () => cells.redo() },
    cut: { title: "Cut the cell", keys: ["X"], action: () => cells.cut() },
    copy: { title: "Copy the cell", keys: ["C"], action: () => cells.copy() },
    paste: { title: "Paste below", keys: ["V"], action: () => cells.paste("below") },
    pasteAbove: { title: "Paste above", keys: ["Shift+V"], action: () => cells.paste("above") },
    split: {
      title: "Split the cell at the caret",
      editing: ["Ctrl+Shift+-", "Ctrl+Shift+_"],
      action: () => cells.split(),
    },
    merge: { title: "Merge with the cell below", keys: ["Shift+M"], action: () => cells.merge() },
  };
}

/**
 * @param {Parts} parts
 * @returns {Commands}
 */
function changingCells({ cells, runner, store }) {
  /** @param {number} level */
  function makeHeading(level) {
    cells.convert("markdown");
    const cell = cells.active;
    if (cell.locked) return;
    cell.source = cell.source.replace(/^#* */, `${"#".repeat(level)} `);
    cell.edit(level + 1);
  }

  function fold() {
    for (const cell of cells.selected) cell.folded = !cell.folded;
    store.edited();
  }

  return {
    code: { title: "Make it a code cell", keys: ["Y"], action: () => cells.convert("code") },
    markdown: { title: "Make it a Markdown cell", keys: ["M"], action: () => cells.convert("markdown") },
    raw: { title: "Make it a raw cell", keys: ["R"], action: () => cells.convert("raw") },
    heading1: { title: "Make it a heading of level 1", keys: ["1"], action: () => makeHeading(1) },
    heading2: { title: "Make it a heading of level 2", keys: ["2"], action: () => makeHeading(2) },
    heading3: { title: "Make it a heading of level 3", keys: ["3"], action: () => makeHeading(3) },
    fold: { title: "Hide or show the output", keys: ["O"], action: fold },
    clear: { title: "Clear the output", action: () => cells.selected.forEach((cell) => runner.clear(cell)) },
    clearAll: { title: "Clear all outputs", action: () => cells.all.forEach((cell) => runner.clear(cell)) },
  };
}

/**
 * @param {Parts} parts
 * @returns {Commands}
 */
function editing({ cells }) {
  /** @param {EditorAction} action */
  const inEditor = (action) => () => {
    cells.active.edit();
    return cells.active.editor.perform(action);
  };

  /** @type {Commands} */
  const commands = {
    complete: { title: "Complete, or indent", editing: ["Tab", "Ctrl+ "], action: inEditor("complete") },
    explain: { title: "Show documentation, or dedent", editing: ["Shift+Tab"], action: inEditor("explain") },
    comment: { title: "Comment the lines out or in", editing: ["Mod+/", "Mod+Shift+/"], action: inEditor("comment") },
    indent: { title: "Indent", editing: ["Mod+]"], action: inEditor("indent") },
    dedent: { title: "Dedent", editing: ["Mod+["], action: inEditor("dedent") },
  };
  if (Finder) {
    const finder = new Finder(cells);
    const title = "Find and replace in all cells";
    commands.find = { title, icon: "find", keys: ["F"], global: ["Mod+F"], action: () => finder.open() };
  }
  return commands;
}

/**
 * @param {Parts} parts
 * @returns {Commands}
 */
function filing({ store }) {
  const path = () => document.body.dataset.path ?? "";

  async function saveAs() {
    const name = await ask("The name of the new file, which may end in .ipynb or .gnb", "Save", nameOf(path()));
    if (name) await store.saveAs(isNotebook(name) ? join(folderOf(path()), name) : sibling(path(), name));
  }

  async function rename() {
    const name = await ask("A new name for this notebook", "Rename", nameOf(path()));
    if (name && name !== nameOf(path())) await store.rename(sibling(path(), name));
  }

  function downloadNotebook() {
    download(nameOf(path()).replace(/(\.\w+)?$/, ".ipynb"), JSON.stringify(store, null, 1));
  }

  return {
    save: { title: "Save", keys: ["S"], global: ["Mod+S"], action: () => store.save(true) },
    saveAs: { title: "Save as another .ipynb or .gnb", action: saveAs },
    rename: { title: "Rename", action: rename },
    download: { title: "Download as .ipynb", action: downloadNotebook },
    downloadPage: { title: "Download as a page (.html)", action: () => downloadPage(path(), store.toJSON()) },
    print: { title: "Print", action: () => print() },
    folder: { title: "Go to the folder", action: () => $(".home").click() },
  };
}
