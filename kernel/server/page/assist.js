// Completion and documentation, in a box at the caret.
import { el } from "./dom.js";

// Jupyter counts code points, and JavaScript UTF-16 units.
const toPoints = (text, offset) => [...text.slice(0, offset)].length;
const toOffset = (text, points) => [...text].slice(0, points).join("").length;

export class Assistant {
  #kernel;
  #box = document.body.appendChild(el("div.assist", { id: "assist", hidden: true, tabIndex: -1, onmousedown: (event) => event.preventDefault() }));
  #editor;
  #offer; // while completing: start, all the matches, those shown, and the index of the chosen one
  #asked = 0;

  constructor(kernel) {
    this.#kernel = kernel;
    addEventListener("focusout", () => this.close());
    addEventListener("mousedown", ({ target }) => this.#box.contains(target) || this.close());
  }

  close() {
    this.#asked++;
    this.#box.hidden = true;
    this.#editor?.input.removeAttribute("aria-activedescendant");
    this.#offer = this.#editor = null;
  }

  // #ask gives the kernel's answer about the caret's place, or nothing if the user has gone on to something else.
  async #ask(editor, type) {
    this.close();
    const asked = this.#asked, code = editor.text;
    const reply = await this.#kernel.ask(type, { code, cursor_pos: toPoints(code, editor.start), detail_level: 0 });
    return asked === this.#asked && reply?.status === "ok" && { ...reply, code };
  }

  // complete offers what can follow. If the user has asked for that, a lone match is taken at once.
  async complete(editor, wanted) {
    const reply = await this.#ask(editor, "complete_request");
    if (!reply) return;
    this.#editor = editor;
    this.#offer = { start: toOffset(reply.code, reply.cursor_start), all: reply.metadata._jupyter_types_experimental };
    this.#filter();
    if (wanted && this.#offer?.shown.length === 1) this.#accept();
  }

  async explain(editor) {
    const reply = await this.#ask(editor, "inspect_request");
    if (!reply) return;
    this.#editor = editor;
    this.#show("status", editor.start, [el("pre", {}, reply.found ? reply.data["text/plain"] : "Nothing is known about this.")]);
  }

  // typed follows the text as it changes.
  typed(editor, event) {
    if (event.data === "." && /[\p{L}_)\]]\d*\.$/u.test(editor.text.slice(editor.lineStart(editor.start), editor.start)) && editor.inCode(editor.start)) this.complete(editor, false);
    else if (this.#offer) this.#filter();
    else if (this.#editor && event.data === ")") this.close(); // Documentation stays while the arguments are typed.
  }

  // press handles a key that is meant for the box, and tells whether it was.
  press(key) {
    const offer = this.#offer, step = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8 }[key];
    if (this.#editor && key === "Escape") this.close();
    else if (offer && step) this.#choose((offer.chosen + step + 8 * offer.shown.length) % offer.shown.length);
    else if (offer && key === "Enter" && offer.shown[offer.chosen].text === this.#typedSoFar()) return this.close(), false;
    else if (offer && (key === "Enter" || key === "Tab")) this.#accept();
    else if (this.#editor && key.startsWith("Page")) this.#box.scrollBy(0, 20 * step);
    else {
      if (/Arrow|Home|End|Enter|Escape|\)/.test(key)) this.close();
      return false;
    }
    return true;
  }

  #typedSoFar() { return this.#editor.text.slice(this.#offer.start, this.#editor.start); }

  #filter() {
    const offer = this.#offer, typed = this.#typedSoFar();
    offer.shown = offer.all.filter((match) => match.text.toLowerCase().startsWith(typed.toLowerCase())).slice(0, 200);
    if (this.#editor.start < offer.start || !offer.shown.length) return this.close();
    this.#show("listbox", offer.start, offer.shown.map((match, i) => el("div", { role: "option", id: `match-${i}`, onclick: () => this.#accept(i) },
      el("b", {}, match.text), el("span", {}, match.signature), el("small", {}, match.type))));
    this.#choose(Math.max(0, offer.shown.findIndex((match) => match.text === typed)));
  }

  #choose(index) {
    const option = this.#box.children[this.#offer.chosen = index];
    for (const other of this.#box.children) other.ariaSelected = other === option;
    option.scrollIntoView({ block: "nearest" });
    this.#editor.input.setAttribute("aria-activedescendant", option.id);
  }

  #accept(index = this.#offer.chosen) {
    const editor = this.#editor, { start, shown } = this.#offer;
    this.close();
    editor.replace(start, editor.start, shown[index].text);
  }

  #show(role, offset, children) {
    const box = Object.assign(this.#box, { role, hidden: false }), at = this.#editor.boxAt(offset);
    box.style.left = 0;
    box.replaceChildren(...children);
    const below = at.bottom + box.offsetHeight + 8 < innerHeight || at.top < box.offsetHeight + 60;
    box.style.left = `${scrollX + Math.max(4, Math.min(at.left - 10, innerWidth - box.offsetWidth - 24))}px`;
    box.style.top = `${scrollY + (below ? at.bottom + 4 : at.top - box.offsetHeight - 4)}px`;
    box.scrollTop = 0;
  }
}
