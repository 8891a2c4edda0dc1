// An editor's text in colour. It is kept in blocks of lines, so that a key costs the same however long the text is.
// In a long text the blocks that are out of view are plain, and break their lines in just the same places.
import { el, lastWith } from "./dom.js";
import { nodesOf, scan, scanMarkdown } from "./highlight.js";

const scanners = { code: scan, markdown: scanMarkdown, raw: (line) => ({ parts: [["", line]], next: "" }) };
const blockLines = 8;
const longLines = 200;

const byNode = new WeakMap();
const near = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) byNode.get(target).see(isIntersecting);
}, { rootMargin: "25% 0px" });

class Block {
  node = el("div");

  constructor(lines, picture) {
    Object.assign(this, { lines, picture });
    byNode.set(this.node, this);
    for (const line of lines) line.block = this;
  }

  see(isNear) {
    if (this.lines[0].block !== this) return;
    if (isNear && this.lines.length > blockLines) return this.picture.divide(this);
    this.paint(isNear);
    if (isNear) this.picture.onseen?.(this.lines[0].start);
  }

  paint(coloured) {
    if (coloured === this.coloured) return;
    this.coloured = coloured;
    if (!coloured) return this.node.replaceChildren(this.lines.map((line) => `${line.text}\n`).join(""));
    this.node.replaceChildren(...this.lines.map((line) => el(line.blamed ? "div.blamed" : "div", {}, ...nodesOf(this.picture.scanner(line.text, line.open).parts))));
    this.number();
  }

  // The numbers are no CSS counters, since a change to those has the browser go through the whole page.
  number() {
    if (this.coloured) this.lines.forEach((line, i) => this.node.children[i].setAttribute("data-number", line.index + 1));
  }
}

export class Picture {
  node = el("div.picture", { inert: true });
  // Each line has its text, index, start and block, and the scanner's state before it (open) and after it (next).
  lines = [];
  onseen; // is told of an offset that has come into view
  #blamed;

  constructor(type) { this.scanner = scanners[type]; }

  lineAt(offset) { return this.lines[lastWith(this.lines, (line) => line.start <= offset)]; }

  nodeOf(line) {
    if (line.block.lines.length > blockLines) this.divide(line.block);
    line.block.paint(true);
    return line.block.node.children[line.index - line.block.lines[0].index];
  }

  divide(block) { this.#replace([block], block.lines, block.node.nextSibling, blockLines); }

  // offsetOf gives the start of the block that holds a node, if one does.
  offsetOf(node) { return byNode.get(node.closest(".picture > div"))?.lines[0].start; }

  // blame marks the line of an error until it is edited. No number clears the mark.
  blame(number) {
    const mark = (blamed) => {
      const line = this.#blamed;
      if (line && line === this.lines[line.index]) this.nodeOf(line).classList.toggle("blamed", line.blamed = blamed);
    };
    mark(false);
    this.#blamed = this.lines[number - 1];
    mark(true);
  }

  // draw puts text in place of the lines from start to end.
  draw(text, start = 0, end = 0) {
    const old = this.lines, textsOf = (lines) => lines.map((line) => line.text);
    const texts = textsOf(old.slice(0, start)).concat(text.split("\n"), textsOf(old.slice(end))), shift = old.length - texts.length, fresh = [];
    let head = 0;
    while (head < texts.length && old[head]?.text === texts[head]) head++;
    let tail = texts.length; // from here on the texts are the old ones
    while (tail > head && tail + shift > head && old[tail - 1 + shift].text === texts[tail - 1]) tail--;
    let open = old[head - 1]?.next ?? "", i = head;
    for (; i < texts.length && (i < tail || old[i + shift].open !== open); i++) {
      const next = /[`*]/.test(texts[i]) ? this.scanner(texts[i], open).next : open;
      fresh.push({ text: texts[i], open, next, index: 0, start: 0, block: null });
      open = next;
    }
    const lines = this.lines = old.slice(0, head).concat(fresh, old.slice(i + shift));

    // The blocks that have lost lines, or the one in which lines are added, make way for new ones.
    const first = old[Math.min(head, old.length - 1)]?.block, last = i + shift > head ? old[i + shift - 1].block : first;
    const from = first?.lines[0].index ?? 0, to = last ? last.lines.at(-1).index + 1 : 0;
    for (let j = head; j < lines.length; j++) {
      lines[j].index = j;
      lines[j].start = j && lines[j - 1].start + lines[j - 1].text.length + 1;
    }
    // Each block costs a little in each frame, so very many lines start out in large ones.
    const size = Math.max(blockLines, (to - shift - from) / 60);
    this.#replace(new Set(old.slice(from, to).map((line) => line.block)), lines.slice(from, to - shift), old[to]?.block.node ?? null, size);
    if (!shift) return;
    for (let j = to - shift; j < lines.length; j += lines[j].block.lines.length) lines[j].block.number();
  }

  #replace(blocks, lines, following, most) {
    for (const { node } of blocks) {
      near.unobserve(node);
      node.remove();
    }
    const size = Math.ceil(lines.length / Math.ceil(lines.length / most));
    for (let i = 0; i < lines.length; i += size) {
      const block = new Block(lines.slice(i, i + size), this);
      block.paint(lines.length <= longLines);
      this.node.insertBefore(block.node, following);
      if (this.lines.length > longLines) near.observe(block.node);
    }
  }
}
