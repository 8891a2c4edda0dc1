// The outputs of a code cell: the list that is saved, and what it looks like.
import { el } from "./dom.js";
import { framed, reframe } from "./frames.js";
import { imageURI, markdown, plainHTML, textOf } from "./markup.js";
import { Terminal } from "./terminal.js";

function pictureOf(bundle) {
  const src = imageURI(bundle);
  return src && el("img", { src, alt: textOf(bundle["text/plain"]).split("\n", 1)[0] });
}

function showBundle(bundle = {}) {
  const html = textOf(bundle["text/html"]), picture = pictureOf(bundle), text = textOf(bundle["text/plain"]);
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
  return text ? new Terminal("result", text).node : el("div", { hidden: true });
}

// showError makes each place in a traceback, such as In[3]:7, a button.
function showError({ ename, evalue, traceback }) {
  const { node } = new Terminal("error", Array.isArray(traceback) && traceback.length ? traceback.join("\n") : `${ename}: ${evalue}`);
  for (const text of [...node.lastChild.lastChild.childNodes].filter((child) => child instanceof Text)) {
    text.replaceWith(...text.data.split(/(In\[\d+\]:\d+)/).map((part, i) => i % 2 ? el("button.place", { title: "Go to this line" }, part) : part));
  }
  return node;
}

// standIn gives the start of an output's text, for a cell that is not built.
const standIn = (output) => `${textOf(output.text ?? output.data?.["text/plain"] ?? output.evalue).slice(0, 2000).trimEnd()}\n`;

export class Outputs {
  node = el("div.outputs.unbuilt");
  list = [];
  #views; // once it is built, by output: what has its node
  #stale = false; // whether the next output clears the others

  constructor(list) {
    for (const output of list) this.#append(output);
  }

  // size is about how many characters the outputs have.
  get size() { return this.list.flatMap((output) => [output.text, ...Object.values(output.data ?? {})]).reduce((sum, form) => sum + (form?.length ?? 10), 0); }

  build() {
    this.#views = new Map();
    this.node.classList.remove("unbuilt");
    this.node.replaceChildren();
    for (const output of this.list.splice(0)) this.#append(output);
  }

  #append(output) {
    this.list.push(output);
    if (!this.#views) return this.node.append(standIn(output));
    const view = output.output_type === "stream" ? new Terminal(output.name === "stderr" ? "stderr" : "stdout", textOf(output.text))
      : { node: output.output_type === "error" ? showError(output) : showBundle(output.data) };
    this.#views.set(output, view);
    this.node.append(view.node);
  }

  add(output) {
    if (this.#stale) this.clear();
    const last = this.list.at(-1);
    if (output.output_type !== "stream" || last?.output_type !== "stream" || last.name !== output.name) return this.#append(output);
    last.text += output.text;
    this.#views?.get(last).write(output.text);
  }

  // update gives an output another bundle, and tells whether the output is still there.
  update(output, data, metadata) {
    const view = this.#views?.get(output), html = textOf(data["text/html"]);
    if (!view && !this.list.includes(output)) return false;
    Object.assign(output, { data, metadata });
    if (view && !(html && reframe(view.node, html, pictureOf(data)))) view.node.replaceWith(view.node = showBundle(data));
    return true;
  }

  // clear removes the outputs: now, or with wait when the next one comes.
  clear(wait = false) {
    if ((this.#stale = wait)) return;
    this.list = [];
    this.#views?.clear();
    this.node.replaceChildren();
  }

  // A progress bar that has ended is nothing but empty text.
  toJSON() { return this.list.filter((output) => !output.data || Object.values(output.data).some((form) => form !== "")); }
}
