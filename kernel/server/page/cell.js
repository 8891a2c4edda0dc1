// A cell: its JSON, of which it changes only what it understands, and its elements.
import { el, icon, randomID } from "./dom.js";
import { Editor } from "./editor.js";
import { markdown, textOf } from "./markup.js";
import { Outputs } from "./outputs.js";

const byNode = new WeakMap();

// cellAt gives the cell that holds a node.
export const cellAt = (node) => byNode.get(node?.closest?.(".cell"));

// Until a cell is built, the start of its text stands in, for the browser's search and for screen readers.
const standInLength = 20_000;

export class Cell {
  #data;
  #editor;
  #standIn;
  #label;
  #clock;
  #time = "";
  #blamed;

  constructor(data) {
    this.#data = data;
    this.type = ["code", "markdown"].includes(data.cell_type) ? data.cell_type : "raw";
    // nbgrader locks cells in this way. A type of cell from the future is kept as it is.
    this.locked = data.metadata?.editable === false || this.type !== data.cell_type;
    this.lasting = data.metadata?.deletable === false;
    this.body = el("div.body");
    this.node = el(`div.cell.${this.type}`, { tabIndex: -1, role: "group", ariaLabel: `${this.type} cell` }, this.body);
    this.node.classList.toggle("locked", this.locked);
    byNode.set(this.node, this);
    const { source } = this;
    if (this.type === "markdown") {
      this.text = this.body.appendChild(el("div.text"));
      this.ready = this.render();
    } else {
      this.#standIn = this.body.appendChild(el("div.unbuilt", {}, source.slice(0, standInLength)));
    }
    if (this.type === "code") {
      this.outputs = new Outputs(data.outputs ?? []);
      this.body.append(this.outputs.node);
      this.count = data.execution_count ?? null;
    }
    this.node.classList.toggle("edited", this.edited);
    this.node.classList.toggle("folded", this.folded);
    // These are guesses: what it costs to build the cell, where a small one is 1, and its height in pixels.
    const size = this.outputs?.size ?? 0;
    this.weight = 1 + source.length / 2000 + size / 10_000;
    this.height = 34 + 21 * source.split("\n").length + (size && Math.min(500, 28 + size / 2));
  }

  build() {
    if (this.#editor) return;
    this.#editor = new Editor(this.source, this.type, this.locked);
    this.#editor.input.addEventListener("input", () => {
      this.#data.source = this.#editor.text;
      this.edited = true;
    });
    this.#standIn?.remove();
    this.body.prepend(this.#editor.node);
    if (!this.outputs) return;
    this.#label = el("span.count");
    this.#clock = this.#editor.node.appendChild(el("small.clock", {}, this.#time));
    this.node.prepend(el("button.gutter", { tabIndex: -1, title: "Run or interrupt this cell" }, this.#label, icon("run"), icon("stop")));
    this.state = this.node.dataset.state;
    this.blame(this.#blamed);
    this.outputs.build();
  }

  get editor() {
    this.build();
    return this.#editor;
  }

  set time(text) {
    if (text !== this.#time) this.#clock?.replaceChildren(...text ? [text] : []);
    this.#time = text;
  }

  blame(line) {
    this.#blamed = line;
    this.#editor?.picture.blame(line);
  }

  static blank(type = "code", source = "") { return new Cell({ cell_type: type, id: randomID(), metadata: {}, source }); }

  // copy gives a cell of its own with the same content, but for the changes.
  copy(changes = {}) {
    const data = { ...this.toJSON(), ...changes };
    if (data.cell_type === "code") {
      data.outputs = data.outputs?.map((output) => ({ ...output }));
      delete data.attachments;
    } else {
      delete data.outputs;
      delete data.execution_count;
    }
    return new Cell(data);
  }

  get id() { return this.#data.id; }
  get source() { return textOf(this.#data.source); }
  get count() { return this.#data.execution_count; }

  set count(count) {
    this.#data.execution_count = count;
    this.state = this.node.dataset.state ?? "";
  }

  // edited tells whether the text has changed since the run that the outputs come from.
  get edited() { return Boolean(this.count) && this.#data.metadata?.gophernb_edited_after === this.count; }

  set edited(edited) {
    const { gophernb_edited_after, ...metadata } = this.#data.metadata ?? {};
    this.#data.metadata = edited && this.count ? { ...metadata, gophernb_edited_after: this.count } : metadata;
    this.node.classList.toggle("edited", this.edited);
  }

  get folded() { return Boolean(this.#data.metadata?.collapsed || this.#data.metadata?.jupyter?.outputs_hidden); }

  set folded(folded) {
    if (folded === this.folded) return;
    const { collapsed, ...metadata } = this.#data.metadata ?? {};
    if (metadata.jupyter) metadata.jupyter = { ...metadata.jupyter, outputs_hidden: undefined };
    this.#data.metadata = folded ? { ...metadata, collapsed: true } : metadata;
    this.node.classList.toggle("folded", folded);
  }

  // The state is "queued", "running" or "".
  get state() { return this.node.dataset.state; }

  set state(state) {
    this.node.dataset.state = state;
    if (this.#label) this.#label.textContent = `[${state ? "*" : JSON.stringify(this.count).replace("null", " ")}]`;
  }

  // edit gives the editor the focus, with the caret at offset if there is one.
  edit(offset) {
    if (this.locked && this.text) return this.node.focus();
    this.node.classList.remove("rendered");
    this.editor.input.focus({ preventScroll: true });
    if (offset !== undefined) this.editor.select(offset);
    this.editor.revealCaret();
  }

  async render() {
    const { source } = this;
    if (document.activeElement === this.#editor?.input) this.node.focus({ preventScroll: true });
    this.node.classList.add("rendered");
    const nodes = source.trim() ? await markdown(source, this.#data.attachments) : el("p.hint", {}, "Double-click, or press Enter, to write here.");
    if (source !== this.source) return;
    this.text.replaceChildren(nodes);
    this.headings = [...this.text.querySelectorAll("h1, h2, h3")];
    this.node.dispatchEvent(new Event("rendered", { bubbles: true }));
  }

  toJSON() { return this.outputs ? { ...this.#data, outputs: this.outputs.toJSON() } : this.#data; }
}
