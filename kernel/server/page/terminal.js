// Shows printed text as a terminal would, and draws only what is new.
import { el } from "./dom.js";

const blockLines = 200;
// A block is closed only when this many lines follow it.
const spareLines = 40;
// Text of more lines scrolls in a box.
const longLines = 26;

/** @typedef {{bold: boolean, colour: string}} Style */

/**
 * Applies carriage returns and backspaces, by the rules of the Go package kernel/terminal.
 * @param {string} text
 */
const overwrite = (text) => /[\r\x08]/.test(text) ? text.split("\n").map(settle).join("\n") : text;

/**
 * Gives what is left of one line. It counts in code points, so that an emoji is overwritten or erased whole.
 * @param {string} printed
 */
function settle(printed) {
  /** @type {string[]} */
  const line = [];
  let cursor = 0;
  for (const piece of printed.split(/([\r\x08]|\x1b\[2?K)/)) {
    if (piece === "\r") {
      cursor = 0;
    } else if (piece === "\b") {
      if (cursor > 0) line.splice(--cursor, 1);
    } else {
      if (piece === "\x1b[K" || piece === "\x1b[2K") line.length = cursor;
      for (const character of piece) line[cursor++] = character;
    }
  }
  return line.join("");
}

/**
 * Gives the style after an escape sequence such as "1;31".
 * @param {Style} style
 * @param {string} codes
 */
function restyle({ bold, colour }, codes) {
  for (const code of codes.split(";").map(Number)) {
    // The numbers that follow these two are one colour of a larger palette.
    if (code === 38 || code === 48) break;
    if (code === 0 || code === 1 || code === 22) bold = code === 1;
    if (code === 0 || code === 39) colour = "";
    else if ([3, 9].includes(Math.floor(code / 10))) colour = `ansi-${code % 10}`;
  }
  return { bold, colour };
}

/**
 * Fills a block with text that starts in a style, and gives the style at its end.
 * @param {HTMLElement} block
 * @param {string} text
 * @param {Style} style
 */
function paint(block, text, style) {
  const nodes = new DocumentFragment();
  const parts = overwrite(text).split(/\x1b\[([0-?]*)[ -/]*([@-~])/);
  for (let i = 0; i < parts.length; i += 3) {
    const [plain, codes, command] = parts.slice(i, i + 3);
    const className = style.bold ? `ansi-bold ${style.colour}` : style.colour;
    if (plain) nodes.append(className ? el("span", { className }, plain) : plain);
    if (command === "m") style = restyle(style, codes);
  }
  block.replaceChildren(nodes);
  return style;
}

/** A Terminal holds its text in blocks. The browser lays out only those in view, and only the last one changes. */
export class Terminal {
  #last = el("div");
  /** The text of the last block. */
  #tail;
  /** @type {Style} at the start of the last block */
  #style = { bold: false, colour: "" };
  #due = false;

  /**
   * @param {string} kind a class for the element, such as "stdout"
   * @param {string} text
   */
  constructor(kind, text) {
    this.node = el(`pre.printed.${kind}`, {}, el("div", {}, this.#last));
    this.#tail = text;
    this.#draw();
  }

  /** @param {string} text */
  write(text) {
    this.#tail += text;
    if (this.#due) return;
    this.#due = true;
    requestAnimationFrame(() => {
      this.#due = false;
      this.#draw();
      this.node.classList.add("growing");
    });
  }

  #draw() {
    const lines = this.#tail.split("\n");
    if (lines.length > longLines) this.node.classList.add("long");
    let done = 0;
    for (; lines.length - done > blockLines + spareLines; done += blockLines) {
      const block = el("div.full");
      this.#style = paint(block, `${lines.slice(done, done + blockLines).join("\n")}\n`, this.#style);
      this.#last.before(block);
    }
    this.#tail = lines.slice(done).join("\n");
    paint(this.#last, this.#tail, this.#style);
  }
}
