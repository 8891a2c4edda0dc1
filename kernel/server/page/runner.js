// Runs cells, and takes each message of the kernel to the cell that it belongs to.
import { $, el } from "./dom.js";

const seconds = (ms) => ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;

export class Runner {
  #runs = new Map(); // by the id of the request. A run stays until its cell's next, since goroutines may go on printing.
  #byCell = new WeakMap(); // the same runs, in a list for each cell
  #open = new Set(); // the runs that have not ended, in order
  #displays = new Map(); // by display_id: the cell and its output
  #counted = new Map(); // by the present kernel's execution counts: the cell

  // changed is called when outputs have changed, failed with a cell that has, and ended with the last cell of those that were run.
  constructor(kernel, { changed, failed, ended }) {
    Object.assign(this, { kernel, changed, failed, ended });
    kernel.addEventListener("message", ({ detail }) => this.#receive(detail));
    kernel.addEventListener("reset", () => {
      for (const run of this.#open) this.#finish(run);
      this.#counted.clear();
    });
    kernel.addEventListener("open", () => this.#dropUnheard());
    setInterval(() => this.#open.size && this.#showTime(this.#first), 100);
  }

  get #first() { return this.#open.values().next().value; }

  cellOf(count) { return this.#counted.get(count); }

  run(cell) {
    if (cell.type === "markdown") cell.render();
    if (cell.type !== "code") return;
    for (const run of this.#byCell.get(cell) ?? []) {
      // A second Shift-Enter on a cell that waits for its turn is impatience.
      if (cell.state === "queued" && run.code === cell.source) return;
      if (run.done) this.#runs.delete(run.id);
    }
    cell.node.classList.remove("edited");
    if (!cell.source.trim() && !cell.state) return this.clear(cell);
    const tags = cell.toJSON().metadata?.tags, expected = Array.isArray(tags) && tags.includes("raises-exception");
    const id = this.kernel.send("execute_request", { code: cell.source, silent: false, store_history: true, allow_stdin: true, stop_on_error: !expected });
    this.#add({ id, cell, expected, code: cell.source });
  }

  #add(run) {
    this.#runs.set(run.id, run);
    this.#byCell.set(run.cell, [...this.#byCell.get(run.cell)?.filter((other) => !other.done) ?? [], run]);
    this.#open.add(run);
    run.cell.state ||= run.began ? "running" : "queued";
  }

  clear(cell) {
    if (!cell.outputs) return;
    cell.outputs.clear();
    cell.blame();
    cell.count = null;
    cell.time = "";
    this.changed();
  }

  // A request may have been lost with a connection. The kernel runs cells in order, so those still open after an empty one never arrived.
  async #dropUnheard() {
    const open = [...this.#open];
    if (open.length && await this.kernel.ask("execute_request", { code: "", silent: true })) open.filter((run) => !run.done).forEach((run) => this.#finish(run));
  }

  #showTime({ cell, began }) {
    const time = Date.now() - began;
    if (time >= 500) cell.time = seconds(time);
  }

  #finish(run) {
    const { cell } = run;
    run.done = true;
    this.#open.delete(run);
    if (run.prompt?.contains(document.activeElement)) $(".cell.active").focus({ preventScroll: true });
    run.prompt?.remove();
    this.#showTime(run);
    cell.state = this.#byCell.get(cell).some((other) => !other.done) ? "queued" : "";
    cell.outputs.node.style.minHeight = "";
    if (!this.#open.size) this.ended(cell);
  }

  #receive({ msg_id, msg_type, content, parent_header }) {
    const { data, metadata, transient } = content;
    if (msg_type === "update_display_data") {
      const shown = this.#displays.get(transient.display_id);
      if (shown?.cell.outputs.update(shown.output, data, metadata)) this.changed();
      return;
    }
    const run = this.#runs.get(parent_header.msg_id);
    if (!run) return;
    const { cell } = run, { outputs } = cell;
    switch (msg_type) {
      case "status":
        if (content.execution_state === "idle") this.#finish(run);
        else run.first ??= msg_id;
        return;
      case "input_request":
        return this.#askUser(run);
      case "execute_input":
        // The page should not jump, but measuring takes too long for each of many cells.
        if (this.#open.size < 10) outputs.node.style.minHeight = `${outputs.node.offsetHeight}px`;
        this.clear(cell);
        run.began ??= Date.now();
        cell.count = content.execution_count;
        cell.state = "running";
        this.#counted.set(cell.count, cell);
        break;
      case "clear_output":
        outputs.clear(content.wait);
        break;
      case "execute_reply":
        for (const page of content.payload ?? []) outputs.add({ output_type: "display_data", data: page.data, metadata: {} });
        if (content.status !== "aborted") $("#spoken").textContent = `Cell ${cell.count} ${content.status === "ok" ? "is done" : `failed: ${content.evalue}`}`;
        break;
      case "error":
        outputs.add({ output_type: "error", ename: content.ename, evalue: content.evalue, traceback: content.traceback });
        if (content.ename === "Interrupted") break;
        cell.blame(content.traceback?.join("\n").match(`In\\[${cell.count}\\]:(\\d+)`)?.[1]);
        if (!run.expected) this.failed(cell);
        break;
      case "stream":
        outputs.add({ output_type: "stream", name: content.name, text: content.text });
        break;
      case "display_data":
      case "execute_result": {
        const output = { output_type: msg_type, data, metadata, ...msg_type === "execute_result" && { execution_count: content.execution_count } };
        outputs.add(output);
        if (transient?.display_id) this.#displays.set(transient.display_id, { cell, output });
      }
    }
    this.changed();
  }

  #askUser(run) {
    const input = el("input", { ariaLabel: "Input for the cell", placeholder: "Input: Enter sends a line, Ctrl-D ends it", spellcheck: false });
    input.onkeydown = (event) => {
      const ends = event.ctrlKey && event.key === "d";
      if (!ends && event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      event.stopPropagation();
      this.kernel.send("input_reply", { value: ends ? "\x04" : input.value }, "stdin");
      if (!ends) run.cell.outputs.add({ output_type: "stream", name: "stdout", text: `${input.value}\n` });
      input.value = ""; // The box stays for the next line, so that keys typed ahead are not taken for commands.
    };
    if (!run.prompt) run.cell.body.append(run.prompt = el("div.prompt", {}, input));
    run.prompt.firstChild.focus();
  }

  // suspend gives what resume needs to pick up the cells under way after the page is loaded again.
  suspend(cells) {
    const places = new Map(cells.map((cell, i) => [cell, i])), open = [...this.#open], { id, client, lastSeen } = this.kernel;
    const runs = open.map(({ id, cell, expected, began }) => ({ id, index: places.get(cell), expected, began }));
    return { kernel: { id, client, lastSeen: open[0]?.first ?? lastSeen }, runs };
  }

  resume({ kernel, runs }, cells) {
    Object.assign(this.kernel, kernel);
    for (const run of runs) {
      const cell = cells[run.index];
      if (cell?.type === "code") this.#add({ ...run, cell, code: cell.source });
    }
  }
}
