// A cell: its JSON, of which it changes only what it understands, and its elements.
import { el, icon, randomID } from "./dom.js";
import { Editor } from "./libraries.js";
import { markdown, textOf } from "./markup.js";
import { Outputs } from "./outputs.js";

/** @type {WeakMap<Element, Cell>} */
const byNode = new WeakMap();

/**
 * Gives the cell that holds a node, if one does.
 * @param {Element | null | undefined} node
 */
export function cellAt(node) {
  const holder = node?.closest(".cell");
  return holder ? byNode.get(holder) : undefined;
}

// Until a cell is built, the start of its text stands in, for the browser's search and for screen readers.
const standInLength = 20_000;

/** A cell's node has two events that bubble: "typed" when its text has changed, and "rendered". */
export class Cell {
  /** @type {AskKernel} how editors get completions and documentation */
  static ask = async () => null;

  #data;
  /** @type {InstanceType<typeof Editor> | undefined} */
  #editor;
  /** @type {HTMLElement | undefined} */
  #standIn;
  /** @type {HTMLElement | undefined} the formatted text of a Markdown cell */
  #text;
  /** @type {HTMLElement | undefined} */
  #label;
  /** @type {HTMLElement | undefined} */
  #clock;
  #time = "";
  /** @type {number | undefined} */
  #blamed;
  /** @type {Element[]} */
  headings = [];

  /** @param {CellData} data */
  constructor(data) {
    this.#data = data;
    /** @type {CellType} */
    this.type = data.cell_type === "code" || data.cell_type === "markdown" ? data.cell_type : "raw";
    // nbgrader locks cells in this way. A type of cell from the future is kept as it is.
    this.locked = data.metadata?.editable === false || this.type !== data.cell_type;
    this.lasting = data.metadata?.deletable === false;
    this.body = el("div.body");
    this.node = el(`div.cell.${this.type}`, { tabIndex: -1, role: "group", ariaLabel: `${this.type} cell` }, this.body);
    this.node.classList.toggle("locked", this.locked);
    byNode.set(this.node, this);
    const { source } = this;
    if (this.type === "markdown") {
      this.#text = this.body.appendChild(el("div.text"));
      this.ready = this.render();
    } else {
      this.#standIn = this.body.appendChild(el("div.unbuilt", {}, source.slice(0, standInLength)));
    }
    if (this.type === "code") {
      this.outputs = new Outputs(data.outputs ?? []);
      this.body.append(this.outputs.node);
      this.count = data.execution_count ?? null;
      this.node.classList.toggle("folded", this.folded);
    }
    const size = this.outputs?.size ?? 0;
    /** A guess at what it costs to build the cell, where a small one is 1. */
    this.weight = 1 + source.length / 2000 + size / 10_000;
    /** A guess, in pixels. */
    this.height = 34 + 21 * source.split("\n").length + (size && Math.min(500, 28 + size / 2));
  }

  static blank(type = "code", source = "") {
    return new Cell({ cell_type: type, id: randomID(), metadata: {}, source });
  }

  /** Makes the editor and the outputs, unless they are there, and gives the editor. */
  build() {
    if (this.#editor) return this.#editor;
    const editor = new Editor({
      text: this.source,
      type: this.type,
      readOnly: this.locked,
      ask: Cell.ask,
      changed: () => this.#typed(editor.text),
    });
    this.#editor = editor;
    this.#standIn?.remove();
    this.body.prepend(editor.node);
    if (!this.outputs) return editor;
    this.#label = el("span.count");
    this.#clock = editor.node.appendChild(el("small.clock", {}, this.#time));
    const title = "Run or interrupt this cell";
    this.node.prepend(el("button.gutter", { tabIndex: -1, title }, this.#label, icon("run"), icon("stop")));
    this.#drawLabel();
    this.blame(this.#blamed);
    this.outputs.build();
    return editor;
  }

  get editor() { return this.build(); }
  get id() { return this.#data.id ?? ""; }
  get source() { return textOf(this.#data.source); }

  /** Changes only the part of the text that differs, so that the caret stays and the editor can undo the change. */
  set source(text) {
    const old = this.editor.text;
    const shorter = Math.min(old.length, text.length);
    let head = 0;
    let tail = 0;
    while (head < shorter && old[head] === text[head]) head++;
    while (head + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    if (old === text) return;
    this.editor.change([{ from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) }]);
    if (this.isRendered) this.render();
  }

  /** @param {string} text */
  #typed(text) {
    this.#data.source = text;
    this.edited = true;
    this.node.dispatchEvent(new Event("typed", { bubbles: true }));
  }

  /**
   * Sets an entry of the metadata, or removes it if the value is undefined.
   * The metadata are replaced and not changed, since copies of the cell share them.
   * @param {string} name
   * @param {unknown} value
   */
  #note(name, value) {
    if (this.#data.metadata?.[name] === value) return;
    const { [name]: old, ...others } = this.#data.metadata ?? {};
    this.#data.metadata = value === undefined ? others : { ...others, [name]: value };
  }

  /** Whether the text has changed since the cell ran. The metadata name the run, so any later run ends the mark. */
  get edited() { return Boolean(this.count) && this.#data.metadata?.gophernb_edited_after === this.count; }

  set edited(edited) {
    this.#note("gophernb_edited_after", edited && this.count || undefined);
    this.node.classList.toggle("edited", this.edited);
  }

  /** Whether the output is hidden. Jupyter has two names for that. */
  get folded() {
    const { metadata } = this.#data;
    return Boolean(metadata?.collapsed || metadata?.jupyter?.outputs_hidden);
  }

  set folded(folded) {
    if (this.type !== "code" || folded === this.folded) return;
    const { outputs_hidden, ...others } = this.#data.metadata?.jupyter ?? {};
    this.#note("jupyter", Object.keys(others).length ? others : undefined);
    this.#note("collapsed", folded || undefined);
    this.node.classList.toggle("folded", folded);
  }

  /**
   * The cell's pictures. nbformat allows a code cell none, so that keeps them in its metadata for its next type.
   * @returns {Attachments}
   */
  get attachments() { return this.#data.attachments ?? this.#data.metadata?.gophernb_attachments ?? {}; }

  set attachments(attachments) {
    const kept = Object.keys(attachments).length ? attachments : undefined;
    this.#note("gophernb_attachments", this.type === "code" ? kept : undefined);
    if (kept && this.type !== "code") this.#data.attachments = kept;
    else delete this.#data.attachments;
  }

  get count() { return this.#data.execution_count; }

  set count(count) {
    this.#data.execution_count = count;
    this.node.dataset.state ??= "";
    this.node.classList.toggle("edited", this.edited);
    this.#drawLabel();
  }

  /** The state is "queued", "running" or "". */
  get state() { return this.node.dataset.state ?? ""; }

  set state(state) {
    this.node.dataset.state = state;
    this.#drawLabel();
  }

  #drawLabel() {
    if (!this.#label) return;
    // A count may be raw JSON, such as 1.0.
    const count = JSON.stringify(this.count).replace("null", " ");
    this.#label.textContent = `[${this.state ? "*" : count}]`;
  }

  /** @param {string} text how long the cell has run */
  set time(text) {
    if (this.#clock && text !== this.#time) this.#clock.textContent = text;
    this.#time = text;
  }

  /**
   * Marks the line of the cell's error. Without a line it removes the mark.
   * @param {number} [line]
   */
  blame(line) {
    this.#blamed = line;
    const error = line ? this.outputs?.list.findLast((output) => output.output_type === "error") : undefined;
    this.#editor?.blame(this.#blamed, error?.evalue);
  }

  /**
   * Gives a cell of its own with the same content, but for the changes.
   * @param {Partial<CellData>} changes
   */
  copy({ attachments = this.attachments, ...changes } = {}) {
    const data = { ...this.toJSON(), ...changes, attachments };
    if (data.cell_type === "code") {
      data.outputs = data.outputs?.map((output) => ({ ...output }));
    } else {
      delete data.outputs;
      delete data.execution_count;
    }
    const cell = new Cell(data);
    // These keep what suits the new cell's type.
    cell.attachments = attachments;
    cell.edited = this.edited;
    return cell;
  }

  /** Whether the cell shows formatted text in place of its editor. */
  get isRendered() { return this.node.classList.contains("rendered"); }

  showSource() { this.node.classList.remove("rendered"); }

  /**
   * Gives the editor the focus.
   * @param {number} [offset] a new place for the caret
   */
  edit(offset) {
    if (this.locked && this.isRendered) return this.node.focus();
    this.showSource();
    if (offset !== undefined) this.editor.select(offset);
    this.editor.focus();
  }

  async render() {
    const { source } = this;
    if (this.#editor?.hasFocus) this.node.focus({ preventScroll: true });
    this.node.classList.add("rendered");
    const hint = "Double-click, or press Enter, to write here.";
    const nodes = source.trim() ? await markdown(source, this.attachments) : el("p.hint", {}, hint);
    if (!this.#text || source !== this.source) return;
    this.#text.replaceChildren(nodes);
    this.headings = [...this.#text.querySelectorAll("h1, h2, h3")];
    this.node.dispatchEvent(new Event("rendered", { bubbles: true }));
  }

  /** @returns {CellData} */
  toJSON() { return this.outputs ? { ...this.#data, outputs: this.outputs.toJSON() } : this.#data; }
}
