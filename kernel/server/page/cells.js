// The list of cells, the selection in it, and the changes to it that can be undone.
import { Cell, cellAt } from "./cell.js";
import { lastWith, randomID } from "./dom.js";
import { arrange, buildAround } from "./parts.js";

export class Cells {
  all = [];
  active;
  #anchor; // the other end of the selection
  #marked = []; // the cells that show as selected
  #undo = [];
  #redo = [];
  #clipboard = [];

  // changed is called after the user has changed the list.
  constructor(node, changed) {
    this.node = node;
    this.changed = changed;
    node.addEventListener("focusin", ({ target }) => cellAt(target) === this.active || target.localName === "iframe" || this.#mark(cellAt(target)));
    addEventListener("beforeprint", () => this.all.forEach((cell) => cell.build()));
    node.addEventListener("mousedown", (event) => {
      const cell = cellAt(event.target);
      if (!cell || !event.shiftKey || cell === this.active) return cell && this.#mark(cell);
      event.preventDefault();
      this.select(cell, true);
    });
  }

  get index() { return this.all.indexOf(this.active); }

  // atHeight gives the cell at a height in the window, or the nearest. It measures no part that the browser has skipped.
  atHeight(y) {
    const last = (nodes) => nodes[lastWith(nodes, (node) => node.getBoundingClientRect().top <= y)];
    return cellAt(last(last(this.node.children).children));
  }

  // #range gives the start and the end of the selection.
  get #range() {
    const ends = [this.index, this.all.indexOf(this.#anchor)];
    return [Math.min(...ends), Math.max(...ends) + 1];
  }

  get selected() { return this.all.slice(...this.#range); }

  #mark(cell, extend) {
    if (this.active) this.active.node.tabIndex = -1;
    for (const { node } of this.#marked) node.classList.remove("active", "selected");
    this.active = cell;
    if (!extend) this.#anchor = cell;
    cell.node.tabIndex = 0;
    cell.node.classList.add("active");
    buildAround(cell.node);
    this.#marked = this.selected;
    if (this.#anchor !== cell) for (const { node } of this.#marked) node.classList.add("selected");
    this.node.dispatchEvent(new Event("selected"));
  }

  select(cell, extend = false) {
    if (!cell) return;
    this.#mark(cell, extend);
    cell.node.focus({ preventScroll: true });
    // Of a tall cell only the start has to come into view, so that the output above stays there.
    const { top, bottom } = cell.node.getBoundingClientRect();
    if (bottom < 130) cell.node.scrollIntoView({ block: "nearest" });
    else if (top > innerHeight - 110) scrollBy(0, Math.min(bottom + 30, top + 180) - innerHeight);
  }

  // revealOutput scrolls to the rest of an output that starts on the screen, if the user is still at its cell.
  revealOutput(cell) {
    if (![cell, this.all[this.all.indexOf(cell) + 1]].includes(this.active)) return;
    const { top, bottom } = cell.outputs.node.getBoundingClientRect(), by = Math.min(bottom + 90 - innerHeight, top - innerHeight / 3);
    if (top < innerHeight && bottom > innerHeight - 30 && by > 0) scrollBy({ top: by, behavior: "smooth" });
  }

  step(by, extend) { this.select(this.all[this.index + by], extend); }

  #show(all, active, anchor = active) {
    arrange(this.node, this.all, all);
    this.all = all;
    this.node.dispatchEvent(new Event("listed"));
    this.#anchor = anchor;
    this.select(active, true);
  }

  #remember(stack) { stack.push([this.all, this.active, this.#anchor]); }

  // load shows the cells that a merge has given. What was there before can be brought back with undo.
  load(list) {
    if (this.all.length) this.#remember(this.#undo);
    const all = list.length ? list : [Cell.blank()];
    if (all.includes(this.active)) {
      const focused = document.activeElement;
      this.#show(all, this.active);
      return focused.focus({ preventScroll: true });
    }
    const { editor, source } = this.active ?? {}, caret = document.activeElement === editor?.input ? editor.start : null;
    const inPlace = all[Math.max(0, Math.min(this.index, all.length - 1))];
    this.#show(all, [inPlace, ...all].find((cell) => cell.source === source) ?? inPlace);
    // The user may be about to type, and outside an editor letters are commands.
    if (caret !== null) this.active.edit(caret);
  }

  // #splice puts cells in place of those from start to end, and selects them.
  #splice(start, end, cells, active = cells.at(-1), anchor = cells[0]) {
    const all = this.all.toSpliced(start, end - start, ...cells);
    if (!all.length) all.push(Cell.blank());
    this.#remember(this.#undo);
    this.#redo = [];
    this.#show(all, active ?? all[start] ?? all.at(-1), anchor);
    this.changed();
  }

  #travel(from, to) {
    if (!from.length) return;
    this.#remember(to);
    this.#show(...from.pop());
    this.changed();
  }

  undo() { this.#travel(this.#undo, this.#redo); }
  redo() { this.#travel(this.#redo, this.#undo); }

  insert(index, type) {
    this.#splice(index, index, [Cell.blank(type)]);
    return this.active;
  }

  #unlocked(cells, property = "locked") {
    if (cells.some((cell) => cell[property])) throw new Error("The notebook's author has locked this cell.");
    return cells;
  }

  remove() {
    this.#unlocked(this.selected, "lasting");
    this.#splice(...this.#range, []);
  }

  copy() { this.#clipboard = this.selected.map((cell) => cell.copy()); }

  paste(index) {
    const ids = new Set(this.all.map((cell) => cell.id));
    if (this.#clipboard.length) this.#splice(index, index, this.#clipboard.map((cell) => ids.has(cell.id) ? duplicate(cell) : cell.copy()));
  }

  move(by) {
    const [start, end] = this.#range, other = this.all[by < 0 ? start - 1 : end];
    if (!other) return;
    if (by < 0) this.#splice(start - 1, end, [...this.selected, other], this.active, this.#anchor);
    else this.#splice(start, end + 1, [other, ...this.selected], this.active, this.#anchor);
  }

  convert(type) {
    if (this.selected.every((cell) => cell.type === type)) return;
    this.#splice(...this.#range, this.#unlocked(this.selected).map((cell) => cell.type === type ? cell : cell.copy({ cell_type: type })));
  }

  split() {
    const [cell] = this.#unlocked([this.active]), { text, start } = cell.editor;
    const head = cell.copy({ source: text.slice(0, start).replace(/\n+$/, ""), ...unrun }), tail = duplicate(cell, { source: text.slice(start).replace(/^\n+/, "") });
    this.#splice(this.index, this.index + 1, [head, tail], tail, tail);
    tail.edit(0);
  }

  // merge joins the selected cells, or a single one with the next.
  merge() {
    const [start, end] = this.#range, cells = this.#unlocked(this.all.slice(start, Math.max(end, start + 2)));
    if (cells.length < 2) return;
    this.#unlocked(cells.slice(1), "lasting");
    const attached = cells.map((cell) => cell.toJSON().attachments).filter(Boolean);
    const changes = { source: cells.map((cell) => cell.source).join("\n\n"), ...unrun, ...attached.length && { attachments: Object.assign({}, ...attached) } };
    this.#splice(start, start + cells.length, [cells[0].copy(changes)]);
  }
}

const unrun = { outputs: [], execution_count: null };

// duplicate gives a second cell like this one. It is the user's own, so it has no locks and no part in grading.
function duplicate(cell, changes) {
  const { editable, deletable, nbgrader, ...metadata } = cell.toJSON().metadata ?? {};
  return cell.copy({ id: randomID(), metadata, ...changes });
}
