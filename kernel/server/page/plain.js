// Takes the place of libraries.js when the server has no libraries. Its editor is a plain text box.
// editor.js documents the members that the two editors have in common.
import { el } from "./dom.js";

export const Finder = undefined;
export const makePurifier = undefined;

export class Editor {
  hasPopup = false;
  #input;
  #changed;

  /** @param {EditorOptions} options */
  constructor({ text, type, readOnly, changed }) {
    this.#changed = changed;
    this.#input = el("textarea", {
      value: text,
      readOnly,
      tabIndex: -1,
      wrap: type === "code" ? "off" : "soft",
      spellcheck: type === "markdown",
      autocapitalize: "off",
      ariaLabel: `Source of the ${type} cell. Escape leaves it.`,
      oninput: () => this.#edited(),
    });
    this.#input.setSelectionRange(0, 0);
    this.#fit();
    this.node = el("div.editor", {}, this.#input);
  }

  get text() { return this.#input.value; }
  get start() { return this.#input.selectionStart; }
  get end() { return this.#input.selectionEnd; }
  get hasFocus() { return document.activeElement === this.#input; }

  #fit() { this.#input.rows = this.text.split("\n").length; }

  #edited() {
    this.#fit();
    this.#changed();
  }

  addPaperCopy() {}
  blame() {}

  focus() { this.#input.focus(); }

  /** @param {number} start */
  select(start, end = start) { this.#input.setSelectionRange(start, end); }

  /** @param {Change[]} changes */
  change(changes) {
    for (const { from, to, insert } of changes.toReversed()) this.#input.setRangeText(insert, from, to, "preserve");
    this.#edited();
  }

  /** @param {number} number */
  goToLine(number) {
    const above = this.text.split("\n").slice(0, number - 1);
    this.select(above.join("").length + above.length);
  }

  /** @param {number} direction */
  isAtEdge(direction) {
    const beyond = direction < 0 ? this.text.slice(0, this.start) : this.text.slice(this.end);
    return this.start === this.end && !beyond.includes("\n");
  }

  /** @param {EditorAction} action */
  perform(action) {
    // Only execCommand makes an edit that the browser can undo.
    if (action === "complete" && this.start === this.end) document.execCommand("insertText", false, "\t");
  }
}
