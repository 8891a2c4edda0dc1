// The bar that finds and replaces text in all cells. CodeMirror's own panel would search only one.
import { SearchQuery } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { $, button, el, notice } from "./dom.js";
import { matchesIn, showMatches } from "./matches.js";

/** @import { Cell } from "./cell.js" */
/** @import { Cells } from "./cells.js" */
/** @import { Match } from "./matches.js" */

/** @typedef {Match & {cell: Cell, index: number}} Hit a match in the cell at an index */

/**
 * Gives the text that replaces a match. After a regular expression, $1 stands for a group and $& for the whole match.
 * @param {string} template
 * @param {Match} hit
 */
function replacementFor(template, { match }) {
  if (!match) return template;
  /** @type {Record<string, string>} */
  const escapes = { "$$": "$", "$&": match[0], "\\n": "\n", "\\t": "\t", "\\\\": "\\" };
  return template.replace(/\$[$&\d]|\\[nt\\]/g, (code) => {
    const group = Number(code[1]);
    return escapes[code] ?? (group < match.length ? match[group] ?? "" : code);
  });
}

export class Finder {
  #cells;
  #wanted = el("input", { ariaLabel: "Find", placeholder: "Find in all cells", spellcheck: false });
  #replacement = el("input", { ariaLabel: "Replace with", placeholder: "Replace with", spellcheck: false });
  #count = el("output");
  #matchCase = this.#toggle("Aa", "Match case");
  #wholeWords = this.#toggle("W", "Match whole words");
  #regexp = this.#toggle(".*", "Use a regular expression");
  /** @type {Cell | undefined} a Markdown cell whose source is shown only for the sake of a match */
  #opened;

  /** @param {Cells} cells */
  constructor(cells) {
    this.#cells = cells;
    this.node = el("div", { id: "find", role: "search", hidden: true, onkeydown: (event) => this.#press(event) },
      el("div", {},
        this.#wanted,
        this.#matchCase,
        this.#wholeWords,
        this.#regexp,
        button({ icon: "up", title: "Previous match (Shift+Enter)" }, () => this.#step(-1)),
        button({ icon: "down", title: "Next match (Enter)" }, () => this.#step(1)),
        button({ icon: "close", title: "Close (Escape)" }, () => this.#close())),
      el("div", {},
        this.#replacement,
        this.#count,
        button({ text: "Replace" }, () => this.#replace()),
        button({ text: "All", title: "Replace all" }, () => this.#replaceAll())));
    this.#wanted.oninput = () => this.#step(0);
    $("#notices").before(this.node);
  }

  /**
   * @param {string} text
   * @param {string} title
   */
  #toggle(text, title) {
    const toggle = button({ text, title }, () => {
      toggle.ariaPressed = String(toggle.ariaPressed !== "true");
      this.#step(0);
    });
    toggle.ariaPressed = "false";
    return toggle;
  }

  get #query() {
    return new SearchQuery({
      search: this.#wanted.value,
      literal: true,
      caseSensitive: this.#matchCase.ariaPressed === "true",
      wholeWord: this.#wholeWords.ariaPressed === "true",
      regexp: this.#regexp.ariaPressed === "true",
    });
  }

  /** Shows the bar, with the text that is selected in an editor. */
  open() {
    const { editor } = this.#cells.active;
    const selected = editor.hasFocus ? editor.text.slice(editor.start, editor.end) : "";
    if (selected && !selected.includes("\n")) this.#wanted.value = selected;
    this.node.hidden = false;
    this.#wanted.focus();
    this.#wanted.select();
    this.#step(0);
  }

  #close() {
    const cell = this.#cells.active;
    this.node.hidden = true;
    this.#opened = undefined;
    showMatches();
    if (cell.isRendered) this.#cells.select(cell);
    else cell.edit();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { key, target } = event;
    const hasModifier = event.ctrlKey || event.metaKey;
    if (event.isComposing) return;
    if (key === "Escape") this.#close();
    else if (key === "Enter" && target === this.#wanted) this.#step(event.shiftKey ? -1 : 1);
    else if (key === "Enter" && target === this.#replacement) this.#replace();
    else if (key !== "f" || !hasModifier) return;
    // The page's commands do not get the key. So a second Ctrl-F opens the browser's search, which sees outputs too.
    event.stopPropagation();
    if (key !== "f") event.preventDefault();
  }

  /**
   * Searches anew each time, so that no offset is out of date.
   * @returns {Hit[]}
   */
  #search() {
    const query = this.#query;
    if (!query.valid) return [];
    return this.#cells.all.flatMap((cell, index) => {
      const matches = matchesIn(query, EditorState.create({ doc: cell.source }));
      return matches.map((match) => ({ ...match, cell, index }));
    });
  }

  /**
   * Goes to the next match (1), the previous one (-1), or the first that is not before the selection (0).
   * @param {number} direction
   */
  #step(direction) {
    const hits = this.#search();
    const { index, active: { editor } } = this.#cells;
    // An empty match, such as that of ^, has to be passed too.
    const isOnHit = hits.some((hit) => this.#isSelected(hit));
    const offset = direction > 0 ? Math.max(editor.end, editor.start + Number(isOnHit)) : editor.start;
    const before = hits.filter((hit) => hit.index < index || hit.index === index && hit.from < offset).length;
    const place = (before + (direction < 0 ? hits.length - 1 : 0)) % hits.length;
    this.#show(hits[place]);
    if (hits.length) this.#count.value = `${place + 1} of ${hits.length}`;
    else if (this.#query.valid) this.#count.value = "No matches";
    else this.#count.value = this.#wanted.value && "Bad pattern";
  }

  /** @param {Hit} hit */
  #isSelected({ cell, from, to }) {
    return cell === this.#cells.active && from === cell.editor.start && to === cell.editor.end;
  }

  /** @param {Hit | undefined} hit */
  #show(hit) {
    if (this.#opened !== hit?.cell) {
      this.#opened?.render();
      this.#opened = hit?.cell.isRendered ? hit.cell : undefined;
    }
    if (hit) {
      this.#cells.mark(hit.cell);
      hit.cell.showSource();
      // An editor scrolls to its selection only if it is near the screen.
      hit.cell.editor.node.scrollIntoView({ block: "nearest" });
      hit.cell.editor.select(hit.from, hit.to);
    }
    showMatches(hit && this.#query, hit?.cell.editor.node);
  }

  /** @param {Hit} hit */
  #changeFor(hit) { return { from: hit.from, to: hit.to, insert: replacementFor(this.#replacement.value, hit) }; }

  #replace() {
    const hit = this.#search().find((hit) => this.#isSelected(hit));
    if (!hit) return this.#step(0);
    if (hit.cell.locked) {
      notice("error", "The notebook's author has locked this cell.", { Close: () => notice("error") });
      return this.#step(1);
    }
    const change = this.#changeFor(hit);
    hit.cell.editor.change([change]);
    hit.cell.editor.select(change.from + change.insert.length);
    this.#step(hit.from === hit.to ? 1 : 0);
  }

  #replaceAll() {
    const hits = this.#search();
    const unlocked = hits.filter((hit) => !hit.cell.locked);
    const edits = [...Map.groupBy(unlocked, (hit) => hit.cell)].map(([cell, own]) => {
      const before = cell.source;
      cell.editor.change(own.map((hit) => this.#changeFor(hit)));
      if (cell.isRendered) cell.render();
      return { cell, before, after: cell.source };
    });
    this.#step(0);
    let text = `Replaced ${unlocked.length} in ${edits.length} of the cells.`;
    if (unlocked.length < hits.length) text += ` Left ${hits.length - unlocked.length} in locked cells.`;
    notice("replaced");
    notice("replaced", text, { Undo: () => undo(edits), Close: () => notice("replaced") });
  }
}

/**
 * Takes back "Replace all", but for the cells that have been edited since.
 * @param {{cell: Cell, before: string, after: string}[]} edits
 */
function undo(edits) {
  const untouched = edits.filter(({ cell, after }) => cell.source === after);
  for (const { cell, before } of untouched) cell.source = before;
  notice("replaced");
  if (untouched.length === edits.length) return;
  notice("replaced", "Cells that you have edited since are left as they are. Undo works in each of them.", {
    Close: () => notice("replaced"),
  });
}
