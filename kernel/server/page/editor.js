// An editor is a transparent textarea over the same text in colour. So selection, undo, input methods and screen readers are the browser's own.
import { el } from "./dom.js";
import { nodesOf, scan, scanMarkdown } from "./highlight.js";

const scanners = { code: scan, markdown: scanMarkdown, raw: (line) => ({ parts: [["", line]], next: "" }) };

export class Editor {
  #lines = []; // as drawn: each has text, open, next and node

  constructor(text, type, readOnly) {
    this.type = type;
    this.picture = el("div.picture", { inert: true });
    this.input = el("textarea", { value: text, rows: 1, tabIndex: -1, readOnly, spellcheck: type === "markdown", autocapitalize: "off", ariaLabel: `Source of the ${type} cell. Escape leaves it.` });
    this.input.setAttribute("autocorrect", "off");
    this.input.setSelectionRange(0, 0);
    this.input.addEventListener("input", () => this.#draw());
    this.node = el("div.editor", {}, this.picture, this.input);
    this.#draw();
  }

  get text() { return this.input.value; }
  get start() { return this.input.selectionStart; }
  get end() { return this.input.selectionEnd; }

  lineStart(offset) { return offset && this.text.lastIndexOf("\n", offset - 1) + 1; }
  lineEnd(offset) { return (this.text + "\n").indexOf("\n", offset); }
  #lineIndex(offset) { return this.text.slice(0, offset).split("\n").length - 1; }

  select(start, end = start) { this.input.setSelectionRange(start, end); }

  // replace edits as typing does. Only execCommand leaves the browser able to undo that.
  replace(start, end, text) {
    if (this.input.readOnly || text === this.text.slice(start, end)) return;
    this.select(start, end);
    document.execCommand(text ? "insertText" : "delete", false, text);
  }

  // inCode tells whether what is typed at offset is outside strings and comments.
  inCode(offset) {
    const { parts } = scan(`${this.text.slice(this.lineStart(offset), offset)} `, this.#lines[this.#lineIndex(offset)].open);
    return this.type === "code" && parts.at(-1)[0] === "";
  }

  // boxAt gives the place on the screen of the character at offset.
  boxAt(offset) {
    const { node } = this.#lines[this.#lineIndex(offset)], texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = new Range();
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

  revealCaret() { this.#lines[this.#lineIndex(this.end)].node.scrollIntoView({ block: "nearest" }); }

  goToLine(number) {
    this.select(this.#lines.slice(0, number - 1).reduce((sum, line) => sum + line.text.length + 1, 0));
    this.revealCaret();
  }

  // blame marks the line of an error until it is edited. No number clears the mark.
  blame(number) {
    this.picture.querySelector(".blamed")?.classList.remove("blamed");
    this.#lines[number - 1]?.node.classList.add("blamed");
  }

  #draw() {
    const texts = this.text.split("\n"), old = this.#lines, shift = old.length - texts.length, fresh = [];
    let head = 0;
    while (head < texts.length && old[head]?.text === texts[head]) head++;
    let tail = texts.length; // from here on the texts are the old ones
    while (tail > head && tail + shift > head && old[tail - 1 + shift].text === texts[tail - 1]) tail--;
    let open = old[head - 1]?.next ?? "", i = head;
    for (; i < texts.length && (i < tail || old[i + shift].open !== open); i++) {
      const { parts, next } = scanners[this.type](texts[i], open);
      fresh.push({ text: texts[i], open, next, node: el("div", {}, ...nodesOf(parts)) });
      open = next;
    }
    const added = new DocumentFragment(), kept = old.slice(i + shift);
    for (const line of old.slice(head, i + shift)) line.node.remove();
    for (const line of fresh) added.append(line.node);
    this.picture.insertBefore(added, kept[0]?.node ?? null);
    this.#lines = old.slice(0, head).concat(fresh, kept);
    this.node.style.setProperty("--digits", Math.max(2, String(texts.length).length));
  }
}
