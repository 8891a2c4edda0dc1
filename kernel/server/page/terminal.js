// Shows printed text as a terminal would, and draws only what is new.
import { el } from "./dom.js";

const blockLines = 200;

// overwrite applies carriage returns and backspaces, by the rules of the Go package kernel/terminal.
const overwrite = (text) => /[\r\x08]/.test(text) ? text.split("\n").map(settle).join("\n") : text;

// settle counts in code points, so that an emoji is overwritten or erased whole.
function settle(printed) {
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

// paint gives the nodes for text that starts in a style, and the style at its end.
function paint(text, { bold, colour }) {
  const nodes = new DocumentFragment(), parts = overwrite(text).split(/\x1b\[([0-?]*)[ -/]*([@-~])/);
  for (let i = 0; i < parts.length; i += 3) {
    if (parts[i]) nodes.append(bold || colour ? el("span", { className: `${bold} ${colour}` }, parts[i]) : parts[i]);
    for (const code of parts[i + 2] === "m" ? parts[i + 1].split(";").map(Number) : []) {
      if (code === 38 || code === 48) break; // The numbers that follow are one colour of a larger palette.
      if (code === 0 || code === 1 || code === 22) bold = code === 1 ? "ansi-bold" : "";
      if (code === 0 || code === 39) colour = "";
      else if ([3, 9].includes(Math.floor(code / 10))) colour = `ansi-${code % 10}`;
    }
  }
  return [nodes, { bold, colour }];
}

// A Terminal holds its text in blocks, of which the browser lays out only those in view, and only the last changes.
export class Terminal {
  #blocks = el("div", {}, el("div"));
  #tail;
  #style = { bold: "", colour: "" };
  #due = false;

  constructor(kind, text) {
    this.node = el(`pre.printed.${kind}`, {}, this.#blocks);
    this.#tail = text;
    this.#draw();
  }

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
    const lines = this.#tail.split("\n"), last = this.#blocks.lastChild;
    if (lines.length > 26) this.node.classList.add("long");
    let done = 0;
    for (; lines.length - done > blockLines + 40; done += blockLines) {
      const block = el("div.full");
      last.before(block);
      const [nodes, style] = paint(`${lines.slice(done, done + blockLines).join("\n")}\n`, this.#style);
      block.append(nodes);
      this.#style = style;
    }
    this.#tail = lines.slice(done).join("\n");
    last.replaceChildren(paint(this.#tail, this.#style)[0]);
  }
}
