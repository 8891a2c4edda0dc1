// The textarea of an editor, and the text and selection that it stands for.
//
// A browser takes time for each line of a textarea at each key. So of a long text it holds only an excerpt, and lies over just those lines.
// The excerpt moves to what is in view, and back to the selection before a key acts on that.
import { History } from "./history.js";

const longLines = 600;
const margin = 120; // lines beyond those that are needed. The excerpt moves when under half are left.

export class Field {
  text;
  #input;
  #picture;
  #value; // of the input, as last seen
  #from = 0; // the offset of the excerpt
  #aside; // the selection, while the excerpt does not have all of it
  #seen = 0; // an offset that is in view
  #dragging = false;
  #history = new History();
  #partial = false; // whether there has ever been an excerpt, which ends the browser's own undo

  constructor(input, picture, text) {
    this.#input = input;
    this.#picture = picture;
    picture.draw(this.text = text.replace(/\r\n?/g, "\n"));
    this.#value = input.value = picture.lines.length > longLines ? "" : this.text;
    this.select(0, 0);
    input.addEventListener("input", () => this.#edited());
    input.addEventListener("paste", (event) => this.#paste(event));
  }

  get selection() {
    const { selectionStart, selectionEnd, selectionDirection } = this.#input;
    return this.#aside ?? [this.#from + selectionStart, this.#from + selectionEnd, selectionDirection];
  }

  select(start, end, direction) { this.#cover(start, end, [start, end, direction]); }

  // replace edits as typing does. Only execCommand leaves the browser able to undo that, but it takes ages for many lines.
  replace(start, end, text) {
    if (this.#input.readOnly || text === this.text.slice(start, end)) return;
    this.select(start, end);
    if (!this.#partial) return void document.execCommand(text ? "insertText" : "delete", false, text);
    this.#input.setRangeText(text, start - this.#from, end - this.#from, "end");
    this.#input.dispatchEvent(new InputEvent("input", { bubbles: true, data: text }));
    this.select(...this.selection);
    this.#reveal();
  }

  #reveal() { this.#picture.nodeOf(this.#picture.lineAt(this.selection[1])).scrollIntoView({ block: "nearest" }); }

  #paste(event) {
    const text = event.clipboardData.getData("text/plain"), [start, end] = this.selection;
    if (text.split("\n").length <= longLines) return;
    event.preventDefault();
    if (!this.#partial) this.#listen();
    this.replace(start, end, text);
  }

  #edited() {
    const { value } = this.#input, from = this.#from, to = from + this.#value.length;
    this.#history.note(from, this.#value, value);
    this.#picture.draw(this.#value = value, this.#picture.lineAt(from).index, this.#picture.lineAt(to).index + 1);
    this.text = this.text.slice(0, from) + value + this.text.slice(to);
    this.#aside = null;
  }

  // #cover makes the input hold the text from low to high, and as much of the selection as it then can.
  #cover(low, high, selection = this.selection) {
    const { lines } = this.#picture, top = this.#picture.lineAt(low).index, bottom = this.#picture.lineAt(high).index;
    const around = (room) => {
      if (lines.length <= longLines) return [0, this.text.length];
      const last = lines[Math.min(bottom + room, lines.length - 1)];
      return [lines[Math.max(top - room, 0)].start, last.start + last.text.length];
    };
    const [least, most] = [around(margin / 2), around(3 * margin)], from = this.#from, to = from + this.#value.length;
    if (from > least[0] || to < least[1] || from < most[0] || to > most[1]) {
      const excerpt = around(margin);
      this.#from = excerpt[0];
      this.#value = this.#input.value = this.text.slice(...excerpt);
      if (!this.#partial) this.#listen();
      this.#place();
    }
    const [start, end] = [0, 1].map((i) => Math.max(0, Math.min(selection[i] - this.#from, this.#value.length))), input = this.#input;
    if (start !== input.selectionStart || end !== input.selectionEnd) input.setSelectionRange(start, end, selection[2]);
    this.#aside = selection[0] < this.#from || selection[1] > this.#from + this.#value.length ? selection : null;
    input.classList.toggle("aside", Boolean(this.#aside));
  }

  #place() {
    const picture = this.#picture, { lines } = picture, box = (line) => picture.nodeOf(line).getBoundingClientRect();
    if (!picture.node.isConnected) return;
    const [first, last, top, bottom] = [lines[0], lines.at(-1), picture.lineAt(this.#from), picture.lineAt(this.#from + this.#value.length)].map(box);
    Object.assign(this.#input.style, { top: `${top.top - first.top}px`, height: `calc(100% - ${top.top - first.top + last.bottom - bottom.bottom}px)` });
  }

  // #show moves the excerpt to a place in view. With withSelection, it goes on holding that too.
  #show(offset, withSelection) {
    const [start, end] = withSelection ? this.selection : [offset, offset];
    this.#cover(Math.min(start, this.#seen = offset), Math.max(end, offset));
  }

  #listen() {
    const input = this.#input, picture = this.#picture, on = (type, action) => input.addEventListener(type, action);
    this.#partial = true;
    picture.node.inert = false; // The browser's search must find the rest there.
    picture.onseen = (offset) => this.#holds(this.#seen = offset) || this.#show(offset, this.#dragging);
    picture.node.onpointermove = picture.node.onpointerdown = ({ target }) => this.#show(picture.offsetOf(target) ?? this.#seen, this.#dragging);
    new ResizeObserver(() => this.#place()).observe(picture.node);
    on("pointerdown", () => {
      this.#aside = null;
      this.#dragging = true;
      input.classList.remove("aside");
    });
    for (const type of ["pointerup", "pointercancel", "blur"]) on(type, () => this.#dragging = false);
    on("keydown", (event) => event.isComposing || this.#press(event));
    // The browser's menus act without a key.
    for (const type of ["copy", "cut"]) on(type, () => this.select(...this.selection));
    on("select", () => this.#aside || input.selectionEnd - input.selectionStart < this.#value.length || this.select(0, this.text.length));
    on("beforeinput", (event) => event.inputType.startsWith("history") ? this.#travel(event, event.inputType === "historyRedo") : this.#aside && this.select(...this.#aside));
  }

  // #holds tells whether the excerpt has the lines for a screen around offset.
  #holds(offset) {
    const { index } = this.#picture.lineAt(offset), last = this.#picture.lines.length - 1;
    return this.#picture.lineAt(this.#from).index <= Math.max(0, index - margin / 4) &&
      this.#picture.lineAt(this.#from + this.#value.length).index >= Math.min(last, index + margin / 4);
  }

  #press(event) {
    const { shiftKey, metaKey } = event, mod = event.ctrlKey || metaKey, [start, end] = this.selection, { length } = this.text;
    const key = mod && !event.altKey && /^[^\0-\x7f]$/.test(event.key) ? event.code.slice(3).toLowerCase() : event.key.toLowerCase();
    const goal = mod && { home: 0, end: length, ...metaKey && { arrowup: 0, arrowdown: length } }[key];
    this.#dragging = false;
    if (key === "shift") this.#show(this.#seen, true); // A click may follow.
    else if (mod && !event.altKey && (key === "z" || key === "y")) this.#travel(event, shiftKey || key === "y");
    else if (mod && !event.altKey && key === "a") this.#cover(0, length);
    else if (typeof goal !== "number") this.#cover(start, end);
    else if (shiftKey) this.#cover(Math.min(start, goal), Math.max(end, goal));
    else this.select(goal, goal), this.#reveal();
  }

  #travel(event, forward) {
    event.preventDefault();
    this.#history.travel(forward, (start, end, text) => this.replace(start, end, text));
  }
}
