// Runs cells, and takes each message of the kernel to the cell that it belongs to.
// It also follows the runs that other tabs have started, or that were under way when the page was opened.
import { $, el } from "./dom.js";
import { Outputs } from "./outputs.js";

/** @typedef {import("./cell.js").Cell} Cell */
/** @typedef {import("./kernel.js").CellPlace} CellPlace */

/**
 * A Run is one execution of a cell.
 * @typedef {object} Run
 * @property {string} id of the request
 * @property {CellPlace} place
 * @property {string} code
 * @property {Cell} [cell] is missing while this page lacks the cell, which another tab has not saved yet
 * @property {Outputs} outputs those of the cell, if there is one
 * @property {boolean} quiet says that another tab has started the run, so that it must not disturb this one
 * @property {number} [count]
 * @property {number} [began]
 * @property {HTMLInputElement} [input]
 */

/**
 * What the server tells of a run. See runs.go.
 * @typedef {object} Report
 * @property {string} id
 * @property {CellPlace} cell
 * @property {string} code
 * @property {"queued" | "running" | "done"} state
 * @property {number} count
 * @property {number} milliseconds
 * @property {boolean} wantsInput
 * @property {{outputs: Output[]}} [result]
 * @property {Record<string, number>} displays
 */

/** @param {number} milliseconds */
function duration(milliseconds) {
  const seconds = milliseconds / 1000;
  return seconds < 60 ? `${seconds.toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${Math.floor(seconds) % 60} s`;
}

/** @param {Cell} cell */
function mayFail(cell) {
  const tags = cell.toJSON().metadata?.tags;
  return Array.isArray(tags) && tags.includes("raises-exception");
}

export class Runner {
  /** @type {Map<string, Run>} by id. A run stays until its cell's next, since goroutines may go on printing. */
  #runs = new Map();
  /** @type {WeakMap<Cell, Run[]>} the same runs */
  #byCell = new WeakMap();
  /** @type {Set<Run>} the runs that have not ended, in order */
  #open = new Set();
  /** @type {Map<string, {run: Run, output: Output}>} by display_id */
  #displays = new Map();
  /** @type {WeakSet<Cell>} the cells whose stored errors have been looked at */
  #seen = new WeakSet();
  #kernel;
  #store;
  #listeners;

  /**
   * @param {import("./kernel.js").Kernel} kernel
   * @param {import("./store.js").Store} store
   * @param {{failed: (cell: Cell) => void, ended: (cell: Cell) => void}} listeners
   *   ended is called with the last cell of those that were run
   */
  constructor(kernel, store, listeners) {
    this.#kernel = kernel;
    this.#store = store;
    this.#listeners = listeners;
    kernel.addEventListener("message", (event) => this.#receive(/** @type {CustomEvent} */ (event).detail));
    kernel.addEventListener("reset", () => {
      for (const run of this.#open) this.#finish(run);
    });
    store.cells.node.addEventListener("listed", () => this.#followList());
    setInterval(() => {
      const [first] = this.#open;
      if (first) this.#showTime(first);
    }, 100);
  }

  /**
   * Gives the cell that an error means by In[count].
   * Stored outputs may repeat a count, so the latest run comes first.
   * @param {number} count
   * @returns {Cell | undefined}
   */
  cellOf(count) {
    const ran = [...this.#runs.values()].findLast((run) => run.count === count);
    const { all } = this.#store.cells;
    return all.find((cell) => cell.id === ran?.cell?.id) ?? all.find((cell) => cell.count === count);
  }

  /** @param {Cell} cell */
  run(cell) {
    if (cell.type === "markdown") cell.render();
    if (!cell.outputs) return;
    const code = cell.source;
    // A second Shift-Enter on a cell that waits for its turn is impatience.
    const isRepeat = cell.state === "queued" && this.#openRuns(cell).some((run) => run.code === code);
    if (isRepeat) return;
    if (!code.trim() && !cell.state) return this.clear(cell);
    const place = { id: cell.id, index: this.#store.cells.all.indexOf(cell) };
    const request = { code, silent: false, store_history: true, allow_stdin: true, stop_on_error: !mayFail(cell) };
    const id = this.#kernel.send("execute_request", request, place);
    this.#add({ id, place, code, quiet: false }, cell);
  }

  /** @param {Cell} cell */
  clear(cell) {
    if (!cell.outputs) return;
    cell.outputs.clear();
    cell.blame();
    cell.edited = false;
    cell.count = null;
    cell.time = "";
    this.#store.ran(cell);
  }

  /** @param {Cell} cell */
  #openRuns(cell) { return this.#byCell.get(cell)?.filter((run) => this.#open.has(run)) ?? []; }

  /**
   * @param {Omit<Run, "outputs">} request
   * @param {Cell | undefined} cell
   */
  #add(request, cell) {
    /** @type {Run} */
    const run = { ...request, outputs: cell?.outputs ?? new Outputs([]) };
    this.#runs.set(run.id, run);
    this.#open.add(run);
    if (cell) this.#attach(run, cell);
    return run;
  }

  /**
   * @param {Run} run
   * @param {Cell} cell
   */
  #attach(run, cell) {
    run.cell = cell;
    this.#byCell.set(cell, [...this.#byCell.get(cell) ?? [], run]);
    this.#showState(cell);
  }

  /** @param {Cell} cell */
  #showState(cell) {
    const [first] = this.#openRuns(cell);
    if (!first) cell.state = "";
    else cell.state = first.began ? "running" : "queued";
  }

  /** A change of the list may bring cells with stored errors, or put another object in the place of a cell. */
  #followList() {
    for (const cell of this.#store.cells.all) {
      if (this.#seen.has(cell)) continue;
      this.#seen.add(cell);
      const line = !cell.edited && cell.outputs?.failedLine(cell.count);
      if (line) cell.blame(line);
    }
    for (const run of this.#runs.values()) {
      if (!run.cell || this.#open.has(run)) this.#findCell(run);
    }
  }

  /**
   * Moves a run whose cell is not in the list to the cell that stands for it, if there is one.
   * @param {Run} run
   */
  #findCell(run) {
    if (run.cell?.node.isConnected) return;
    const cell = this.#store.findCode({ ...run.place, id: run.cell?.id ?? run.place.id }, run.code);
    if (!cell?.outputs) return;
    const { list } = run.outputs;
    run.outputs = cell.outputs;
    this.#attach(run, cell);
    if (run.input?.parentNode) cell.body.append(run.input.parentNode);
    if (!run.began) return;
    this.#showStart(run);
    run.outputs.replace(list);
  }

  /**
   * Makes the run the one whose outputs its cell shows.
   * @param {Run} run
   */
  #showStart(run) {
    const { cell } = run;
    if (!cell) return run.outputs.clear();
    const runs = this.#byCell.get(cell) ?? [];
    const earlier = runs.filter((other) => other !== run && !this.#open.has(other));
    for (const { id } of earlier) this.#runs.delete(id);
    this.#byCell.set(cell, runs.filter((other) => !earlier.includes(other)));
    // Old versions of Jupyter have marked each cell without outputs as hidden.
    if (!run.outputs.list.length) cell.folded = false;
    this.clear(cell);
    cell.count = run.count ?? null;
    cell.edited = cell.source !== run.code;
    this.#showState(cell);
  }

  /** @param {Run} run */
  #showTime({ cell, began }) {
    const time = began ? Date.now() - began : 0;
    if (cell && time >= 500) cell.time = duration(time);
  }

  /** @param {Run} run */
  #finish(run) {
    this.#open.delete(run);
    if (run.input === document.activeElement) $(".cell.active").focus({ preventScroll: true });
    run.input?.parentElement?.remove();
    this.#showTime(run);
    run.outputs.node.style.minHeight = "";
    // The file may have the cell by now. While this tab is open, the server leaves the saving to it.
    if (!run.cell) return this.#store.follow();
    this.#showState(run.cell);
    if (!this.#open.size && !run.quiet) this.#listeners.ended(run.cell);
  }

  /**
   * Brings the runs up to date at the start of a connection.
   * @param {Report[]} reports
   */
  #takeSummary(reports) {
    const known = new Set(reports.map(({ id }) => id));
    for (const run of this.#open) {
      // The request was lost with a connection, or was dropped after an error.
      if (!known.has(run.id) && !this.#kernel.holds(run.id)) this.#finish(run);
    }
    for (const report of reports) this.#takeReport(report);
    // The file has the outputs that the reports lack.
    if (reports.length) this.#store.follow();
  }

  /** @param {Report} report */
  #takeReport({ id, cell: place, code, state, count, milliseconds, wantsInput, result, displays }) {
    const quiet = state === "done";
    const run = this.#runs.get(id) ?? this.#add({ id, place, code, quiet }, this.#store.findCode(place, code));
    if (state === "queued") return;
    run.count = count;
    if (result) {
      run.began = Date.now() - milliseconds;
      this.#findCell(run);
      this.#showStart(run);
      run.outputs.replace(result.outputs);
      run.cell?.blame(run.outputs.failedLine(count));
      for (const [name, i] of Object.entries(displays)) this.#displays.set(name, { run, output: result.outputs[i] });
    }
    if (wantsInput) this.#askUser(run);
    if (state === "done" && this.#open.has(run)) this.#finish(run);
  }

  /** @param {import("./kernel.js").Message} message */
  #receive({ msg_type, content, parent_header: { msg_id: id, gophernb_cell: place } }) {
    if (msg_type === "gophernb_runs") return this.#takeSummary(content.runs);
    if (msg_type === "update_display_data") return this.#update(content, this.#runs.get(id));
    if (msg_type === "execute_input" && place && !this.#runs.has(id)) {
      this.#add({ id, place, code: content.code, quiet: true }, this.#store.findCode(place, content.code));
    }
    const run = this.#runs.get(id);
    if (!run) return;
    if (msg_type === "status") {
      if (content.execution_state === "idle") this.#finish(run);
    } else if (msg_type === "input_request") {
      this.#askUser(run);
    } else {
      this.#findCell(run);
      this.#show(run, msg_type, content);
      if (run.cell) this.#store.ran(run.cell);
    }
  }

  /**
   * @param {Run} run
   * @param {string} type of the message
   * @param {any} content
   */
  #show(run, type, content) {
    const { outputs, cell } = run;
    switch (type) {
      case "execute_input":
        // The page should not jump, but measuring takes too long for each of many cells.
        if (this.#open.size < 10) outputs.node.style.minHeight = `${outputs.node.offsetHeight}px`;
        run.began = Date.now();
        run.count = content.execution_count;
        this.#showStart(run);
        break;
      case "clear_output":
        outputs.clear(content.wait);
        break;
      case "execute_reply":
        for (const { data } of content.payload ?? []) outputs.add({ output_type: "display_data", data, metadata: {} });
        if (content.status === "ok") $("#spoken").textContent = `Cell ${run.count} is done`;
        if (content.status === "error") $("#spoken").textContent = `Cell ${run.count} failed: ${content.evalue}`;
        break;
      case "error": {
        const { ename, evalue, traceback } = content;
        outputs.add({ output_type: "error", ename, evalue, traceback });
        cell?.blame(outputs.failedLine(run.count));
        if (cell && ename !== "Interrupted" && !run.quiet && !mayFail(cell)) this.#listeners.failed(cell);
        break;
      }
      case "stream":
        outputs.add({ output_type: "stream", name: content.name, text: content.text });
        break;
      case "execute_result":
        outputs.add({ output_type: type, data: content.data, metadata: content.metadata, execution_count: run.count });
        break;
      case "display_data": {
        const output = { output_type: type, data: content.data, metadata: content.metadata };
        outputs.add(output);
        if (content.transient?.display_id) this.#displays.set(content.transient.display_id, { run, output });
      }
    }
  }

  /**
   * @param {{data: Bundle, metadata: object, transient: {display_id: string}}} content
   * @param {Run | undefined} sender
   */
  #update(content, sender) {
    const shown = this.#displays.get(content.transient.display_id);
    if (!shown) {
      // A summary has no progress bars, so one that is under way appears with its next step.
      if (sender && this.#open.has(sender)) this.#show(sender, "display_data", content);
      return;
    }
    const { run, output } = shown;
    const isThere = run.outputs.update(output, content.data, content.metadata);
    if (isThere && run.cell) this.#store.ran(run.cell);
  }

  /** @param {Run} run */
  #askUser(run) {
    if (!run.input) {
      const placeholder = "Input: Enter sends a line, Ctrl-D ends it";
      const input = el("input", { ariaLabel: "Input for the cell", placeholder, spellcheck: false });
      input.onkeydown = (event) => this.#answer(input, event);
      run.input = input;
      const prompt = el("div.prompt", {}, input);
      run.cell?.body.append(prompt);
    }
    if (!run.quiet) run.input.focus();
  }

  /**
   * @param {HTMLInputElement} input
   * @param {KeyboardEvent} event
   */
  #answer(input, event) {
    const ends = event.ctrlKey && event.key === "d";
    if (event.isComposing || !ends && event.key !== "Enter") return;
    event.preventDefault();
    event.stopPropagation();
    this.#kernel.send("input_reply", { value: ends ? "\x04" : input.value });
    // The box stays for the next line, so that keys typed ahead are not taken for commands.
    input.value = "";
  }
}
