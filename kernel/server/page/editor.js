// An editor is a transparent textarea over the same text in colour. So selection, undo, input methods and screen readers are the browser's own.
import { el } from "./dom.js";
import { Field } from "./field.js";
import { scan } from "./highlight.js";
import { Picture } from "./picture.js";

export class Editor {
  #field;

  constructor(text, type, readOnly) {
    this.type = type;
    this.picture = new Picture(type);
    this.input = el("textarea", { rows: 1, tabIndex: -1, readOnly, spellcheck: type === "markdown", autocapitalize: "off", ariaLabel: `Source of the ${type} cell. Escape leaves it.` });
    this.input.setAttribute("autocorrect", "off");
    this.#field = new Field(this.input, this.picture, text);
    this.input.addEventListener("input", () => this.#fitMargin());
    this.node = el("div.editor", {}, this.picture.node, this.input);
    this.#fitMargin();
  }

  get text() { return this.#field.text; }
  get start() { return this.#field.selection[0]; }
  get end() { return this.#field.selection[1]; }

  lineStart(offset) { return this.picture.lineAt(offset).start; }
  lineEnd(offset) { return this.lineStart(offset) + this.picture.lineAt(offset).text.length; }
  #nodeAt(offset) { return this.picture.nodeOf(this.picture.lineAt(offset)); }

  select(start, end = start) { this.#field.select(start, end); }
  replace(start, end, text) { this.#field.replace(start, end, text); }

  // inCode tells whether what is typed at offset is outside strings and comments.
  inCode(offset) {
    const { parts } = scan(`${this.text.slice(this.lineStart(offset), offset)} `, this.picture.lineAt(offset).open);
    return this.type === "code" && parts.at(-1)[0] === "";
  }

  // boxAt gives the place on the screen of the character at offset.
  boxAt(offset) {
    const node = this.#nodeAt(offset), texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = new Range();
    for (let column = offset - this.lineStart(offset); texts.nextNode(); column -= texts.currentNode.length) {
      if (column > texts.currentNode.length) continue;
      range.setStart(texts.currentNode, column);
      range.collapse(true);
      return range.getClientRects()[0] ?? node.getBoundingClientRect();
    }
    return node.getBoundingClientRect();
  }

  // onSameRow tells whether the caret is on the same row of the screen as offset.
  onSameRow(offset) { return Math.abs(this.boxAt(this.start).top - this.boxAt(offset).top) < 8; }

  revealCaret() { this.#nodeAt(this.end).scrollIntoView({ block: "nearest" }); }

  goToLine(number) {
    this.select(this.picture.lines[number - 1]?.start ?? this.text.length);
    this.revealCaret();
  }

  #fitMargin() { this.node.style.setProperty("--digits", Math.max(2, String(this.picture.lines.length).length)); }
}
