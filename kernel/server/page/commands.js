// All that the user can do to a notebook, for the keys, the buttons and the palette.
import { folderOf, isNotebook, join, nameOf, sibling } from "./api.js";
import { $, ask, download, switchTheme } from "./dom.js";
import { downloadPage } from "./download.js";
import { dedent, indent, toggleComment } from "./typing.js";

// A command has a title and an action, and may have an icon. Its keys work on a selected cell,
// its editing keys in an editor, and its global keys in both. "Mod" is Ctrl, or Command on a Mac.
export function commandsFor({ cells, kernel, runner, store, assistant, showPalette }) {
  const { dataset } = document.body;
  const run = (list) => list.forEach((cell) => runner.run(cell));
  const runMany = (list) => run(list.filter((cell) => cell.type === "code" ? !cell.toJSON().metadata?.tags?.includes?.("skip-execution") : !cell.node.matches(".rendered")));
  const afterSelection = () => cells.all.indexOf(cells.selected.at(-1)) + 1;
  const confirmRestart = () => ask("Restart the kernel? All variables will be lost.", "Restart");
  const inEditor = (action) => () => {
    cells.active.edit();
    action(cells.active.editor);
  };
  const heading = (level) => () => {
    cells.convert("markdown");
    const cell = cells.active, { editor } = cell;
    cell.edit();
    editor.replace(0, editor.text.match(/^#* */)[0].length, `${"#".repeat(level)} `);
  };

  return {
    runNext: { title: "Run the cell and go to the next", icon: "run", global: ["Shift+Enter"], action() {
      run(cells.selected);
      const next = afterSelection();
      if (next < cells.all.length) cells.select(cells.all[next]);
      else if (cells.active.type === "code" && !cells.active.source.trim()) cells.active.edit();
      else cells.insert(next).edit();
    } },
    run: { title: "Run the cell", global: ["Mod+Enter", "Ctrl+Enter"], action: () => run(cells.selected) },
    runInsert: { title: "Run the cell and add one below", global: ["Alt+Enter"], action() {
      run(cells.selected);
      cells.insert(afterSelection()).edit();
    } },
    runAll: { title: "Run all cells", icon: "all", action: () => runMany(cells.all) },
    runAbove: { title: "Run the cells above", action: () => runMany(cells.all.slice(0, cells.index)) },
    runBelow: { title: "Run this cell and those below", action: () => runMany(cells.all.slice(cells.index)) },
    interrupt: { title: "Interrupt", icon: "stop", keys: ["I I"], action: () => kernel.interrupt() },
    restart: { title: "Restart the kernel", icon: "restart", keys: ["0 0"], action: async () => await confirmRestart() && kernel.restart() },
    restartRun: { title: "Restart the kernel and run all cells", async action() {
      if (!await confirmRestart()) return;
      await kernel.restart();
      runMany(cells.all);
    } },

    edit: { title: "Edit the cell", keys: ["Enter"], action: () => cells.active.edit() },
    leave: { title: "Leave the editor", global: ["Escape", "Ctrl+M"], action: () => cells.select(cells.active) },
    previous: { title: "Select the cell above", keys: ["ArrowUp", "K"], action: () => cells.step(-1) },
    next: { title: "Select the cell below", keys: ["ArrowDown", "J"], action: () => cells.step(1) },
    extendUp: { title: "Extend the selection up", keys: ["Shift+ArrowUp", "Shift+K"], action: () => cells.step(-1, true) },
    extendDown: { title: "Extend the selection down", keys: ["Shift+ArrowDown", "Shift+J"], action: () => cells.step(1, true) },
    first: { title: "Select the first cell", keys: ["Home"], action: () => cells.select(cells.all[0]) },
    last: { title: "Select the last cell", keys: ["End"], action: () => cells.select(cells.all.at(-1)) },

    above: { title: "Add a cell above", keys: ["A"], action: () => cells.insert(cells.index) },
    below: { title: "Add a cell below", icon: "add", keys: ["B"], action: () => cells.insert(afterSelection()) },
    up: { title: "Move the cell up", icon: "up", keys: ["Mod+Shift+ArrowUp", "Alt+ArrowUp"], action: () => cells.move(-1) },
    down: { title: "Move the cell down", icon: "down", keys: ["Mod+Shift+ArrowDown", "Alt+ArrowDown"], action: () => cells.move(1) },
    remove: { title: "Delete the cell", icon: "delete", keys: ["D D"], action: () => cells.remove() },
    undo: { title: "Undo a change to the list of cells", icon: "undo", keys: ["Z", "Mod+Z"], action: () => cells.undo() },
    redo: { title: "Redo a change to the list of cells", keys: ["Shift+Z", "Mod+Shift+Z"], action: () => cells.redo() },
    cut: { title: "Cut the cell", keys: ["X"], action: () => (cells.copy(), cells.remove()) },
    copy: { title: "Copy the cell", keys: ["C"], action: () => cells.copy() },
    paste: { title: "Paste below", keys: ["V"], action: () => cells.paste(afterSelection()) },
    pasteAbove: { title: "Paste above", keys: ["Shift+V"], action: () => cells.paste(cells.index) },
    split: { title: "Split the cell at the caret", editing: ["Ctrl+Shift+-", "Ctrl+Shift+_"], action: () => cells.split() },
    merge: { title: "Merge with the cell below", keys: ["Shift+M"], action: () => cells.merge() },
    code: { title: "Make it a code cell", keys: ["Y"], action: () => cells.convert("code") },
    markdown: { title: "Make it a Markdown cell", keys: ["M"], action: () => cells.convert("markdown") },
    raw: { title: "Make it a raw cell", keys: ["R"], action: () => cells.convert("raw") },
    ...Object.fromEntries([1, 2, 3].map((n) => [`heading${n}`, { title: `Make it a heading of level ${n}`, keys: [`${n}`], action: heading(n) }])),
    fold: { title: "Hide or show the output", keys: ["O"], action() {
      for (const cell of cells.selected.filter((cell) => cell.outputs)) cell.folded = !cell.folded;
      store.edited();
    } },
    clear: { title: "Clear the output", action: () => cells.selected.forEach((cell) => runner.clear(cell)) },
    clearAll: { title: "Clear all outputs", action: () => cells.all.forEach((cell) => runner.clear(cell)) },

    complete: { title: "Complete, or indent", editing: ["Tab", "Ctrl+ "], action: inEditor((editor) => afterCode(editor) ? assistant.complete(editor, true) : indent(editor)) },
    explain: { title: "Show documentation, or dedent", editing: ["Shift+Tab"], action: inEditor((editor) => afterCode(editor, /\S\s*$/) ? assistant.explain(editor) : dedent(editor)) },
    comment: { title: "Comment the lines out or in", editing: ["Mod+/", "Mod+Shift+/"], action: inEditor(toggleComment) },
    indent: { title: "Indent", editing: ["Mod+]"], action: inEditor(indent) },
    dedent: { title: "Dedent", editing: ["Mod+["], action: inEditor(dedent) },

    save: { title: "Save", keys: ["S"], global: ["Mod+S"], action: () => store.save(true) },
    saveAs: { title: "Save as another .ipynb or .gnb", async action() {
      const name = await ask("The name of the new file, which may end in .ipynb or .gnb", "Save", nameOf(dataset.path));
      if (name) await store.saveAs(isNotebook(name) ? join(folderOf(dataset.path), name) : sibling(dataset.path, name));
    } },
    rename: { title: "Rename", async action() {
      const name = await ask("A new name for this notebook", "Rename", nameOf(dataset.path));
      if (name && name !== nameOf(dataset.path)) await store.rename(sibling(dataset.path, name));
    } },
    download: { title: "Download as .ipynb", action: () => download(nameOf(dataset.path).replace(/(\.\w+)?$/, ".ipynb"), JSON.stringify(store, null, 1)) },
    downloadPage: { title: "Download as a page (.html)", action: () => downloadPage(dataset.path, store.toJSON()) },
    print: { title: "Print", action: () => print() },
    theme: { title: "Light or dark", icon: "theme", action: switchTheme },
    buttons: { title: "Go to the buttons of a notice, or of the bar", keys: ["T"], action: () => ($(".notice button") ?? $("#tools button")).focus() },
    folder: { title: "Go to the folder", action: () => $(".home").click() },
    palette: { title: "All commands and their keys", icon: "menu", keys: ["H", "P", "Shift+?"], global: ["Mod+K"], action: showPalette },
  };
}

// afterCode tells whether the caret follows code on its line.
const afterCode = (editor, pattern = /\S$/) =>
  editor.type === "code" && editor.start === editor.end && pattern.test(editor.text.slice(editor.lineStart(editor.start), editor.start));
