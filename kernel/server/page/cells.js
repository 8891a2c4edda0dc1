// The list of cells, the selection in it, and the changes to it that can be undone.
import { Cell, cellAt } from "./cell.js";
import { keepCells, keptCells } from "./clipboard.js";
import { lastWith, randomID, targetOf } from "./dom.js";
import { arrange, buildAround } from "./parts.js";
import { joined, regrouped, shared } from "./regroup.js";

/**
 * @typedef {object} Handover says that a change has moved text from some cells into others
 * @property {Cell[]} from
 * @property {Cell[]} to
 * @property {string} gap the text that a split has dropped, or that a merge has put between its cells
 * @property {string[]} sources what the new cells held at first
 */

/**
 * @typedef {object} Step the list before a change
 * @property {Cell[]} all
 * @property {Cell} active
 * @property {Cell} anchor
 * @property {Map<Cell, string>} added the cells that the change has put in, with the text that they had then
 * @property {Handover} [handover]
 * @property {boolean} [typedSince] says that the user has typed between this change and the next
 */

const unrun = { outputs: [], execution_count: null };

/** The list's node has the events "listed" and "selected". */
export class Cells {
  /** @type {Cell[]} */
  all = [];
  /** A blank cell stands in until the first load. */
  active = Cell.blank();
  /** The other end of the selection. */
  #anchor = this.active;
  /** @type {Cell[]} the cells that show as selected */
  #marked = [];
  /** @type {Step[]} */
  #undo = [];
  /** @type {Step[]} */
  #redo = [];

  /**
   * @param {HTMLElement} node
   * @param {() => void} changed is called after the user has changed the list
   */
  constructor(node, changed) {
    this.node = node;
    this.changed = changed;
    node.addEventListener("focusin", (event) => {
      const cell = cellAt(targetOf(event));
      if (cell && cell !== this.active && targetOf(event).localName !== "iframe") this.mark(cell);
    });
    node.addEventListener("mousedown", (event) => this.#point(event), { capture: true });
    node.addEventListener("typed", () => {
      const last = this.#undo.at(-1);
      if (last) last.typedSince = true;
    });
    addEventListener("beforeprint", () => {
      for (const cell of this.all.filter((cell) => !cell.isRendered)) cell.editor.addPaperCopy();
    });
  }

  /** @param {MouseEvent} event */
  #point(event) {
    const cell = cellAt(targetOf(event));
    if (!cell) return;
    if (!event.shiftKey || cell === this.active) return this.mark(cell);
    event.preventDefault();
    this.select(cell, true);
  }

  get index() { return this.all.indexOf(this.active); }

  /**
   * Gives the cell at a height in the window, or the nearest. It measures no part that the browser has skipped.
   * @param {number} y
   */
  atHeight(y) {
    const childAt = (/** @type {Element} */ { children }) =>
      children[lastWith(children, (child) => child.getBoundingClientRect().top <= y)];
    return cellAt(childAt(childAt(this.node))) ?? this.active;
  }

  /** The index of the first selected cell, and that after the last. */
  get range() {
    const ends = [this.index, this.all.indexOf(this.#anchor)];
    return { start: Math.min(...ends), end: Math.max(...ends) + 1 };
  }

  get selected() { return this.all.slice(this.range.start, this.range.end); }

  /**
   * Makes a cell the active one, and leaves the focus and the scrolling alone.
   * @param {Cell} cell
   */
  mark(cell, extend = false) {
    this.active.node.tabIndex = -1;
    for (const { node } of this.#marked) node.classList.remove("active", "selected");
    this.active = cell;
    if (!extend) this.#anchor = cell;
    cell.node.tabIndex = 0;
    cell.node.classList.add("active");
    buildAround(cell.node);
    this.#marked = this.selected;
    for (const { node } of this.#marked) node.classList.toggle("selected", this.#anchor !== cell);
    this.node.dispatchEvent(new Event("selected"));
  }

  /** @param {Cell | undefined} cell */
  select(cell, extend = false) {
    if (!cell) return;
    this.mark(cell, extend);
    cell.node.focus({ preventScroll: true });
    // Of a tall cell only the start has to come into view, so that the output above stays there.
    const { top, bottom } = cell.node.getBoundingClientRect();
    if (bottom < 130) cell.node.scrollIntoView({ block: "nearest" });
    else if (top > innerHeight - 110) scrollBy(0, Math.min(bottom + 30, top + 180) - innerHeight);
  }

  /**
   * Scrolls to the rest of an output that starts on the screen, if the user is still at its cell.
   * @param {Cell} cell
   */
  revealOutput(cell) {
    const next = this.all[this.all.indexOf(cell) + 1];
    if (!cell.outputs || this.active !== cell && this.active !== next) return;
    const { top, bottom } = cell.outputs.node.getBoundingClientRect();
    const isCutOff = top < innerHeight && bottom > innerHeight - 30;
    const by = Math.min(bottom + 90 - innerHeight, top - innerHeight / 3);
    if (isCutOff && by > 0) scrollBy({ top: by, behavior: "smooth" });
  }

  /** @param {number} by */
  step(by, extend = false) { this.select(this.all[this.index + by], extend); }

  /** @param {Cell[]} all */
  #list(all) {
    arrange(this.node, this.all, all);
    this.all = all;
    this.node.dispatchEvent(new Event("listed"));
  }

  /** @param {Pick<Step, "all" | "active" | "anchor">} step */
  #show({ all, active, anchor }) {
    this.#list(all);
    this.#anchor = anchor;
    this.select(active, true);
  }

  /**
   * @param {Step[]} stack
   * @param {Cell[]} next the list after the change
   * @param {Handover} [handover]
   */
  #remember(stack, next, handover) {
    const present = new Set(this.all);
    const added = new Map(next.filter((cell) => !present.has(cell)).map((cell) => [cell, cell.source]));
    stack.push({ all: this.all, active: this.active, anchor: this.#anchor, added, handover });
  }

  /**
   * Shows the cells of a file, among which may be cells that are shown already.
   * Undo brings back cells that have gone, but never takes away what has come from elsewhere.
   * @param {Cell[]} list
   */
  load(list) {
    const all = list.length ? list : [Cell.blank()];
    const ids = new Set(all.map((cell) => cell.id));
    if (this.all.some((cell) => !ids.has(cell.id) && cell.source)) this.#remember(this.#undo, []);
    this.#undo = rebased(this.#undo, this.all, all);
    this.#redo = [];
    const before = this.active;
    const caret = this.all.length && before.editor.hasFocus ? before.editor.start : undefined;
    if (all.includes(before)) {
      this.#list(all);
      this.mark(before);
    } else {
      const inPlace = all[Math.max(0, Math.min(this.index, all.length - 1))];
      const candidates = this.all.length ? [inPlace, ...all] : [];
      const active = candidates.find((cell) => cell.source === before.source) ?? inPlace;
      this.#show({ all, active, anchor: active });
    }
    // The user may be about to type, and outside an editor letters are commands.
    if (caret !== undefined && !this.active.editor.hasFocus) this.active.edit(caret);
  }

  /**
   * Puts cells in place of those from start to end, and by default selects them.
   * @param {{start: number, end: number}} range
   * @param {Cell[]} cells
   * @param {{active?: Cell, anchor?: Cell, gap?: string}} options with a gap, the change is a handover
   */
  #splice({ start, end }, cells, { active = cells.at(-1), anchor = cells[0], gap } = {}) {
    const all = this.all.toSpliced(start, end - start, ...cells);
    if (!all.length) all.push(Cell.blank());
    const handover = gap === undefined ? undefined : handOver(this.all.slice(start, end), cells, gap);
    this.#remember(this.#undo, all, handover);
    this.#redo = [];
    active ??= all[Math.min(start, all.length - 1)];
    this.#show({ all, active, anchor: anchor ?? active });
    this.changed();
  }

  /**
   * @param {Step} step
   * @param {Step[]} wayBack the stack that gets the opposite step
   */
  #travel(step, wayBack) {
    this.#remember(wayBack, step.all, step.handover && handBack(step.handover));
    this.#show(step);
    this.changed();
  }

  /** Takes back the last change. It passes over one that has only added a cell in which the user has written since. */
  undo() {
    for (let step = this.#undo.pop(); step; step = this.#undo.pop()) {
      const all = withWrittenCells(step, this.all);
      const isSame = all.length === this.all.length && all.every((cell, i) => cell === this.all[i]);
      if (!isSame) return this.#travel({ ...step, all }, this.#redo);
    }
  }

  /** Takes back the last change only if nothing has been typed since. Otherwise the user most likely means that. */
  undoRecent() {
    if (this.#undo.at(-1)?.typedSince) {
      throw new Error("To undo typing, click in its cell first. Z undoes the last change to the list of cells.");
    }
    this.undo();
  }

  redo() {
    const step = this.#redo.pop();
    if (step) this.#travel(step, this.#undo);
  }

  /**
   * @param {number} index
   * @param {Cell[]} cells
   */
  add(index, cells) { this.#splice({ start: index, end: index }, cells); }

  /**
   * Adds a blank cell, and gives it.
   * @param {number} index
   * @param {CellType} [type]
   */
  insert(index, type) {
    this.add(index, [Cell.blank(type)]);
    return this.active;
  }

  remove() {
    refuseIf(this.selected.some((cell) => cell.lasting));
    this.#splice(this.range, []);
  }

  copy() { return keepCells(this.selected.map((cell) => cell.toJSON())); }

  /** Removes the cells at once. If they cannot be kept, the error says so, and undo brings them back. */
  cut() {
    const cells = this.selected.map((cell) => cell.toJSON());
    this.remove();
    return keepCells(cells);
  }

  /** @param {"above" | "below"} side */
  async paste(side) {
    const kept = await keptCells();
    if (!kept.length) return;
    const ids = new Set(this.all.map((cell) => cell.id));
    const cells = kept.map((data) => new Cell(ids.has(data.id ?? "") ? { ...data, ...asDuplicate(data) } : data));
    this.add(side === "above" ? this.range.start : this.range.end, cells);
  }

  /** @param {number} by -1 or 1 */
  move(by) {
    const { start, end } = this.range;
    const other = this.all[by < 0 ? start - 1 : end];
    if (!other) return;
    const selection = { active: this.active, anchor: this.#anchor };
    if (by < 0) this.#splice({ start: start - 1, end }, [...this.selected, other], selection);
    else this.#splice({ start, end: end + 1 }, [other, ...this.selected], selection);
  }

  /** @param {string} type */
  convert(type) {
    const { selected } = this;
    if (selected.every((cell) => cell.type === type)) return;
    refuseIf(selected.some((cell) => cell.locked));
    const cells = selected.map((cell) => cell.type === type ? cell : cell.copy({ cell_type: type }));
    this.#splice(this.range, cells, { gap: "" });
  }

  split() {
    const { active: cell, index } = this;
    refuseIf(cell.locked);
    const { text, start } = cell.editor;
    const sources = [text.slice(0, start).replace(/\n+$/, ""), text.slice(start).replace(/^\n+/, "")];
    const gap = text.slice(sources[0].length, text.length - sources[1].length);
    const [first, second] = shared(sources, cell.attachments);
    const head = cell.copy({ ...first, ...unrun });
    const tail = cell.copy({ ...second, ...asDuplicate(cell.toJSON()) });
    this.#splice({ start: index, end: index + 1 }, [head, tail], { anchor: tail, gap });
    tail.edit(0);
  }

  /** Joins the selected cells, or a single one with the next. */
  merge() {
    const { start } = this.range;
    const end = Math.max(this.range.end, start + 2);
    const cells = this.all.slice(start, end);
    if (cells.length < 2) return;
    refuseIf(cells.some((cell, i) => cell.locked || i > 0 && cell.lasting));
    const gap = "\n\n";
    this.#splice({ start, end }, [cells[0].copy({ ...joined(cells, gap), ...unrun })], { gap });
  }
}

/**
 * Gives the list of a step, with those of the present cells whose text would be lost if they went.
 * @param {Step} step
 * @param {Cell[]} present
 */
function withWrittenCells({ all, added, handover }, present) {
  const cells = [...all];
  const accountedFor = new Set([...all, ...handover?.to ?? []]);
  for (const [i, cell] of present.entries()) {
    if (accountedFor.has(cell) || !cell.source.trim() || cell.source === added.get(cell)) continue;
    // A cell that was cut and pasted has the id of the cell that comes back.
    const isSecond = cells.some(({ id }) => id === cell.id);
    const place = cells.indexOf(present[i - 1]) + 1 || i;
    cells.splice(place, 0, isSecond ? cell.copy(asDuplicate(cell.toJSON())) : cell);
  }
  return cells;
}

/**
 * Gives the steps with the cells that a load has put in the place of others, as if those had always been there.
 * @param {Step[]} steps
 * @param {Cell[]} before
 * @param {Cell[]} after
 * @returns {Step[]}
 */
function rebased(steps, before, after) {
  const olds = new Map(before.map((cell) => [cell.id, cell]));
  const news = new Map(after.map((cell) => [cell.id, cell]));
  /** @param {Cell} cell */
  function latest(cell) {
    // A cell from before a split, a merge or a change of type has the id of a later one, and stays as it is.
    const isEarlierForm = olds.has(cell.id) && olds.get(cell.id) !== cell;
    return isEarlierForm ? cell : news.get(cell.id) ?? cell;
  }
  return steps.map(({ all, active, anchor, handover, ...rest }) => ({
    ...rest,
    all: all.map(latest),
    active: latest(active),
    anchor: latest(anchor),
    handover: handover && { ...handover, from: handover.from.map(latest), to: handover.to.map(latest) },
  }));
}

/** @param {boolean} isLocked */
function refuseIf(isLocked) {
  if (isLocked) throw new Error("The notebook's author has locked this cell.");
}

/**
 * Gives what sets a second cell apart from the first. It is the user's own, so it has no locks and no part in grading.
 * @param {CellData} data
 */
function asDuplicate(data) {
  const { editable, deletable, nbgrader, ...metadata } = data.metadata ?? {};
  return { id: randomID(), metadata };
}

/**
 * @param {Cell[]} from
 * @param {Cell[]} to
 * @param {string} gap
 * @returns {Handover}
 */
const handOver = (from, to, gap) => ({ from, to, gap, sources: to.map((cell) => cell.source) });

/**
 * Moves what has been typed since a handover into the old cells, and gives the handover in the other direction.
 * @param {Handover} handover
 */
function handBack({ from, to, gap, sources }) {
  if (to.some((cell, i) => cell.source !== sources[i])) {
    for (const [i, { source, attachments }] of regrouped(to, from, gap).entries()) {
      from[i].attachments = attachments;
      from[i].source = source;
    }
  }
  return handOver(to, from, gap);
}
