// The outputs of a code cell: the list that is saved, and what it looks like.
import { el } from "./dom.js";
import { framed, reframe } from "./frames.js";
import { imageURI, markdown, plainHTML, textOf } from "./markup.js";
import { Terminal } from "./terminal.js";

/** @typedef {{node: HTMLElement, write?: (text: string) => void}} View */

/** @param {Bundle} bundle */
function pictureOf(bundle) {
  const src = imageURI(bundle);
  if (!src) return undefined;
  const [alt] = textOf(bundle["text/plain"]).split("\n", 1);
  return el("img", { src, alt });
}

/**
 * @param {Bundle} [bundle]
 * @returns {HTMLElement}
 */
function showBundle(bundle = {}) {
  const html = textOf(bundle["text/html"]);
  const picture = pictureOf(bundle);
  if (html) {
    const plain = plainHTML(html);
    return plain ? el("div.shown", {}, plain) : framed(html, picture);
  }
  if (bundle["text/markdown"]) {
    const node = el("div.shown.text");
    markdown(textOf(bundle["text/markdown"])).then((nodes) => node.append(nodes));
    return node;
  }
  if (picture) return el("div.shown", {}, picture);
  const text = textOf(bundle["text/plain"]);
  return text ? new Terminal("result", text).node : el("div", { hidden: true });
}

/** @param {Output} error */
function errorText({ ename, evalue, traceback }) {
  return Array.isArray(traceback) && traceback.length ? traceback.join("\n") : `${ename}: ${evalue}`;
}

/**
 * Makes each place in a traceback, such as In[3]:7, a button.
 * @param {Output} error
 */
function showError(error) {
  const { node } = new Terminal("error", errorText(error));
  for (const child of [...node.lastChild?.lastChild?.childNodes ?? []]) {
    if (!(child instanceof Text)) continue;
    // The places are at the odd indexes.
    const parts = child.data.split(/(In\[\d+\]:\d+)/);
    child.replaceWith(...parts.map((part, i) => i % 2 ? el("button.place", { title: "Go to this line" }, part) : part));
  }
  return node;
}

/**
 * @param {Output} output
 * @returns {View}
 */
function viewOf(output) {
  if (output.output_type === "stream") {
    return new Terminal(output.name === "stderr" ? "stderr" : "stdout", textOf(output.text));
  }
  return { node: output.output_type === "error" ? showError(output) : showBundle(output.data) };
}

/**
 * Gives the start of an output's text, for a cell that is not built.
 * @param {Output} output
 */
function standIn(output) {
  const text = textOf(output.text ?? output.data?.["text/plain"] ?? output.evalue);
  return `${text.slice(0, 2000).trimEnd()}\n`;
}

export class Outputs {
  node = el("div.outputs.unbuilt");
  /** @type {Output[]} */
  list = [];
  /** @type {Map<Output, View> | undefined} once the outputs are built */
  #views;
  /** Whether the next output clears the others. */
  #stale = false;

  /** @param {Output[]} list */
  constructor(list) {
    for (const output of list) this.#append(output);
  }

  /** About how many characters the outputs have. */
  get size() {
    const forms = this.list.flatMap((output) => [output.text, ...Object.values(output.data ?? {})]);
    return forms.reduce((sum, form) => sum + (form?.length ?? 10), 0);
  }

  build() {
    this.#views = new Map();
    this.node.classList.remove("unbuilt");
    this.node.replaceChildren();
    for (const output of this.list.splice(0)) this.#append(output);
  }

  /** @param {Output} output */
  #append(output) {
    this.list.push(output);
    if (!this.#views) return this.node.append(standIn(output));
    const view = viewOf(output);
    this.#views.set(output, view);
    this.node.append(view.node);
  }

  /** @param {Output} output */
  add(output) {
    if (this.#stale) this.clear();
    const last = this.list.at(-1);
    const continues = output.output_type === "stream" && last?.output_type === "stream" && last.name === output.name;
    if (!continues) return this.#append(output);
    const text = output.text ?? "";
    last.text += text;
    this.#views?.get(last)?.write?.(text);
  }

  /** @param {Output[]} list */
  replace(list) {
    this.clear();
    for (const output of list) this.#append(output);
  }

  /**
   * Gives an output another bundle, and tells whether the output is still there.
   * @param {Output} output
   * @param {Bundle} data
   * @param {object} metadata
   */
  update(output, data, metadata) {
    const view = this.#views?.get(output);
    if (!view && !this.list.includes(output)) return false;
    Object.assign(output, { data, metadata });
    if (!view) return true;
    const html = textOf(data["text/html"]);
    const reframed = html && reframe(view.node, html, pictureOf(data));
    if (!reframed) {
      const node = showBundle(data);
      view.node.replaceWith(node);
      view.node = node;
    }
    return true;
  }

  /** Removes the outputs: now, or with wait when the next one comes. */
  clear(wait = false) {
    this.#stale = wait;
    if (wait) return;
    this.list = [];
    this.#views?.clear();
    this.node.replaceChildren();
  }

  /**
   * Gives the line that an error among the outputs names in the cell with this execution count.
   * @param {unknown} count
   */
  failedLine(count) {
    const error = this.list.findLast((output) => output.output_type === "error");
    if (!error || error.ename === "Interrupted") return undefined;
    const line = errorText(error).match(`In\\[${Number(count)}\\]:(\\d+)`)?.[1];
    return line ? Number(line) : undefined;
  }

  toJSON() {
    // A progress bar that has ended is nothing but empty text.
    return this.list.filter((output) => !output.data || Object.values(output.data).some((form) => form !== ""));
  }
}
