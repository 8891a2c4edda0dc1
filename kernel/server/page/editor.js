// The editor of a cell, which is CodeMirror. Each has its own text, selection and undo history for as long as its
// cell lasts, but a view only while it is near the screen. Otherwise plain text of the same size stands in.
import { defaultKeymap, history, historyKeymap, indentLess, indentMore, toggleComment } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, Prec } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, tooltips } from "@codemirror/view";
import { assistance, complete, explain, hasPopup } from "./assist.js";
import { el } from "./dom.js";
import { colouredLines, languages } from "./languages.js";
import { matchHighlighter } from "./matches.js";

const standInLength = 20_000;
// Typing is undone a line at a time, or back to a pause of this many milliseconds.
const undoPause = 4000;
// The bar and the box for finding text cover the top of the window.
const scrollMargins = { top: 150, bottom: 32 };

const common = [
  history({ newGroupDelay: undoPause }),
  Prec.low(keymap.of([...defaultKeymap, ...historyKeymap])),
  EditorView.lineWrapping,
  EditorView.scrollMargins.of(() => scrollMargins),
  highlightSpecialChars(),
  // A part of a large notebook would clip them.
  tooltips({ parent: document.body }),
  matchHighlighter,
];

/** @type {Record<EditorAction, (view: EditorView) => unknown>} */
const actions = { complete, explain, comment: toggleComment, indent: indentMore, dedent: indentLess };

/** @type {WeakMap<Element, Editor>} */
const byNode = new WeakMap();

const near = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) byNode.get(target)?.mount();
    else byNode.get(target)?.unmount();
  }
}, { rootMargin: "50% 0px" });

// Safari types into an editor for as long as that has the browser's selection, even after the focus has left it.
addEventListener("focusin", ({ target }) => {
  const selection = getSelection();
  const left = selection?.anchorNode?.parentElement?.closest(".cm-editor");
  const isField = target instanceof HTMLInputElement || target instanceof HTMLElement && target.isContentEditable;
  if (left && !isField) selection?.removeAllRanges();
});

export class Editor {
  #options;
  #standIn = el("div.stand-in");
  /** @type {EditorView | undefined} */
  #view;
  /** @type {EditorState | undefined} the state while there is no view. It is made when it is first needed */
  #resting;
  #blamed = false;

  /** @param {EditorOptions} options */
  constructor(options) {
    this.#options = options;
    this.text = options.text.replace(/\r\n?/g, "\n");
    this.node = el("div.editor", {}, this.#standIn);
    this.#drawStandIn();
    byNode.set(this.node, this);
    near.observe(this.node);
  }

  get #state() {
    if (this.#view) return this.#view.state;
    const { type, readOnly, ask } = this.#options;
    const attributes = {
      "aria-label": `Source of the ${type} cell. Escape leaves it.`,
      spellcheck: String(type === "markdown"),
      tabindex: "-1",
    };
    this.#resting ??= EditorState.create({
      doc: this.text,
      extensions: [
        common,
        languages[type],
        type === "code" ? assistance(ask) : [],
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of(attributes),
      ],
    });
    return this.#resting;
  }

  /** The start of the selection. */
  get start() { return this.#state.selection.main.from; }
  get end() { return this.#state.selection.main.to; }
  get hasFocus() { return document.activeElement === this.#view?.contentDOM; }

  /** Whether completions or documentation are shown, which take Escape and the arrows. */
  get hasPopup() { return hasPopup(this.#state); }

  #drawStandIn() {
    const lines = this.text.split("\n").length;
    this.#standIn.textContent = this.text.slice(0, standInLength);
    this.#standIn.style.minHeight = `${lines}lh`;
  }

  /** Gives the editor a view, if it has none. */
  mount() {
    if (this.#view) return this.#view;
    const view = new EditorView({
      state: this.#state,
      dispatchTransactions: (transactions, sender) => {
        // A view that has been destroyed can still get an answer from the kernel, and would bring back its old text.
        if (sender === this.#view) this.#apply(transactions);
      },
    });
    this.#standIn.replaceWith(view.dom);
    this.#view = view;
    return view;
  }

  unmount() {
    if (!this.#view || this.hasFocus) return;
    this.#resting = this.#view.state;
    this.#drawStandIn();
    this.#view.dom.before(this.#standIn);
    this.#view.destroy();
    this.#view = undefined;
  }

  /** @param {readonly import("@codemirror/state").Transaction[]} transactions */
  #apply(transactions) {
    if (this.#view) this.#view.update(transactions);
    else this.#resting = transactions[transactions.length - 1].state;
    if (!transactions.some((transaction) => transaction.docChanged)) return;
    this.text = this.#state.doc.toString();
    if (!this.#view) this.#drawStandIn();
    this.blame();
    this.#options.changed();
  }

  /** @param {import("@codemirror/state").TransactionSpec} spec */
  #dispatch(spec) { this.#apply([this.#state.update(spec)]); }

  /** Takes the focus, and scrolls to the caret. */
  focus() {
    this.mount().focus();
    this.#dispatch({ scrollIntoView: true });
  }

  /**
   * Selects a part of the text, and scrolls to it.
   * @param {number} start
   */
  select(start, end = start) {
    const { length } = this.text;
    this.mount();
    const selection = { anchor: Math.min(start, length), head: Math.min(end, length) };
    this.#dispatch({ selection, scrollIntoView: true });
  }

  /**
   * Makes changes that one undo takes back. Their offsets are those of the present text, in order.
   * @param {Change[]} changes
   */
  change(changes) { this.#dispatch({ changes, userEvent: "input.replace" }); }

  /** @param {number} number */
  #line(number) {
    const { doc } = this.#state;
    return doc.line(Math.max(1, Math.min(number, doc.lines)));
  }

  /** @param {number} number */
  goToLine(number) { this.select(this.#line(number).from); }

  /**
   * Marks the line of an error until the text is edited. Without a line it removes the mark.
   * @param {number} [number]
   */
  blame(number, message = "") {
    if (!number && !this.#blamed) return;
    this.#blamed = Boolean(number);
    /** @type {import("@codemirror/lint").Diagnostic[]} */
    const diagnostics = [];
    if (number) {
      const { from, to, text } = this.#line(number);
      const indentation = text.length - text.trimStart().length;
      diagnostics.push({ from: from + indentation, to, message, severity: "error", markClass: "blamed" });
    }
    this.#dispatch(setDiagnostics(this.#state, diagnostics));
  }

  /**
   * Tells whether the caret is on the first row of the screen (-1), or on the last (1).
   * @param {number} direction
   */
  isAtEdge(direction) {
    const view = this.mount();
    const caret = view.state.selection.main;
    const edge = direction < 0 ? 0 : this.text.length;
    return caret.empty && view.moveToLineBoundary(caret, direction > 0).head === edge;
  }

  /** Adds a copy of the text for the printing that is about to start. A view would have only some of a long text. */
  addPaperCopy() {
    const copy = el("div.stand-in.paper");
    for (const line of this.#options.type === "code" ? colouredLines(this.text) : [this.text]) copy.append(line);
    this.node.prepend(copy);
    addEventListener("afterprint", () => copy.remove(), { once: true });
  }

  /** @param {EditorAction} action */
  perform(action) { return actions[action](this.mount()); }
}
