// Loads and saves the notebook. Each save names the hash of the file that it means to replace.
// If the file has changed since, the store merges that change into the cells, and saves again.
import { contents, create, encode, nameOf, readNotebook, request, sessions, shownPath } from "./api.js";
import { $, notice, randomID } from "./dom.js";
import { claimDrafts, dropDraft, keepDraft, moveDrafts } from "./draft.js";
import { byID, identify, merge, versionOf } from "./merge.js";

/** @typedef {import("./api.js").Failure} Failure */
/** @typedef {import("./cell.js").Cell} Cell */
/** @typedef {import("./merge.js").Version} Version */
/** @typedef {{change: number, base: Version[], body: string}} Snapshot what a save sends, and up to which change */

const retryWait = 2000;
/** How often a save merges and tries again before it waits. */
const maxMerges = 5;
/** Tells other tabs the path of a file that has been saved. */
const saves = new BroadcastChannel("saves");

export class Store {
  #kernel;
  /** @type {Omit<NotebookData, "cells"> | undefined} */
  #notebook;
  /** @type {string | null} of the file, or null while this is a lesson of the course that has not been copied */
  #hash = null;
  /** @type {Version[]} the cells of the file with that hash */
  #base = [];

  // Changes are numbered. These are the last one, the last one by the user, and the last one that the file has.
  #lastChange = 0;
  #lastEdit = 0;
  #lastSaved = 0;
  /** @type {Map<string, number>} the last change of each cell's outputs, by its id */
  #lastOutput = new Map();

  #failed = false;
  #followIsDue = false;
  /** @type {Snapshot | undefined} a save that may or may not have been made */
  #unanswered;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** @type {number | undefined} */
  #timer;
  /** The time from the last change to a save. */
  #pause = 1000;
  /** @type {number | undefined} */
  #dirtySince;
  /** @type {number | undefined} */
  #draftTimer;
  /** Sealing cannot end once the tab closes, so a draft is made as soon as its cost allows. */
  #draftPause = 0;

  /**
   * @param {import("./cells.js").Cells} cells
   * @param {import("./kernel.js").Kernel} kernel
   */
  constructor(cells, kernel) {
    this.cells = cells;
    this.#kernel = kernel;
    // From then on the server has more of the outputs than this page, and writes them to the file.
    kernel.addEventListener("lost", () => this.#lastOutput.clear());
    addEventListener("focus", () => this.follow());
    // The tab that the user has just left may end its save after this one has got the focus.
    // A tab with a lesson has to know of its copy, since it may be the last one left to save outputs there.
    saves.onmessage = ({ data }) => {
      if (data === shownPath() && (document.hasFocus() || !this.exists)) this.follow();
    };
    addEventListener("blur", () => {
      if (this.dirty) this.save();
    });
    addEventListener("beforeunload", (event) => {
      if (!this.dirty) return;
      if (this.#draftTimer) this.#keepDraft();
      this.save();
      // Outputs are safe with the server.
      if (this.#edited) event.preventDefault();
    });
  }

  get dirty() { return this.#lastChange !== this.#lastSaved; }
  get exists() { return Boolean(this.#hash); }
  get #edited() { return this.#lastEdit > this.#lastSaved; }
  get #isScript() { return !/\.ipynb$/i.test(shownPath()); }
  /** Before version 4.5 of the format a cell must have no id. */
  get #allowsIDs() { return (this.#notebook?.nbformat_minor ?? 0) >= 5; }
  get #storesIDs() { return this.#allowsIDs && !this.#isScript; }

  /**
   * Keeps saves, loads and renames from overlapping.
   * @template T
   * @param {() => Promise<T>} action
   */
  #inTurn(action) {
    const result = this.#queue.then(action);
    this.#queue = result.catch(() => {});
    return result;
  }

  get #status() {
    if (this.#failed) return "Not saved";
    if (this.#edited) return "Edited";
    if (this.dirty) return "Saving outputs";
    return this.exists ? "Saved" : "An edit makes your own copy";
  }

  #report() {
    const label = $("#saved");
    if (label.textContent === this.#status) return;
    label.textContent = this.#status;
    label.className = this.#failed ? "problem" : "";
  }

  async open() {
    await this.#inTurn(() => this.#pull());
    this.#claimDrafts();
  }

  /** Takes in what has changed on disk, and what tabs that have gone had not saved. */
  follow() {
    if (!this.#notebook || this.#followIsDue) return;
    this.#followIsDue = true;
    const refresh = () => {
      this.#followIsDue = false;
      return this.#refresh();
    };
    // A failure shows at the next save.
    this.#inTurn(refresh).catch(() => {});
    this.#claimDrafts();
  }

  async #refresh() {
    await this.#settleUnanswered();
    const file = await this.#aboutFile(() => request("GET", `contents/${encode(shownPath())}?content=0&hash=1`));
    if (file.hash !== this.#hash) await this.#pull();
  }

  /**
   * Makes a request about the file. If that has been moved, the kernel's session tells where it is now.
   * @template T
   * @param {() => Promise<T>} ask
   */
  async #aboutFile(ask) {
    try {
      return await ask();
    } catch (error) {
      if (/** @type {Failure} */ (error).status !== 404 || !this.exists) throw error;
      const session = (await sessions()).find(({ kernel }) => kernel.id === this.#kernel.id);
      if (!session || session.path === shownPath()) throw error;
      this.#moveTo(session.path);
      return ask();
    }
  }

  /** Gives the cells on the screen. The blank cell that stands in an empty notebook does not count. */
  #own() {
    const { all } = this.cells;
    const isStandIn = !this.#base.length && all.length === 1 && !all[0].source;
    return isStandIn ? [] : all.map((cell) => ({ ...versionOf(cell.toJSON(), this.#isScript), cell }));
  }

  /** Merges the file into the cells. */
  async #pull() {
    const { content, hash } = await this.#aboutFile(() => readNotebook(shownPath(), !this.exists));
    // A connection that has died unnoticed would pass stale outputs off as the latest.
    if (this.#lastOutput.size) await this.#kernel.catchUp();
    const { cells, ...notebook } = content;
    this.#notebook = notebook;
    const mine = this.#own();
    const stored = cells.map((data) => ({ ...versionOf(data, this.#isScript), data }));
    const theirs = this.#storesIDs ? stored : identify(stored, this.#base, mine);
    const merged = merge(this.#base, mine, theirs, (cell) => this.#hasNewerOutputs(cell));
    this.#hash = hash;
    this.#base = theirs.map(({ data, ...version }) => version);
    this.#show(merged, "on disk or in another tab");
    // A lesson that has just been copied has a file for its outputs.
    const hasUnsavedOutputs = [...this.#lastOutput.values()].some((change) => change > this.#lastChange);
    if (hasUnsavedOutputs && this.exists) this.#changed();
    this.#keepDraft();
    this.#report();
  }

  /** @param {Cell} cell */
  #hasNewerOutputs(cell) {
    const isLive = Boolean(cell.state) && this.#kernel.connected;
    return this.#isScript || isLive || (this.#lastOutput.get(cell.id) ?? 0) > this.#lastSaved;
  }

  /**
   * @param {{cells: Cell[], rivals: Cell[]}} merged
   * @param {string} where the other versions come from
   */
  #show({ cells, rivals }, where) {
    const { all } = this.cells;
    const isSame = all.length > 0 && cells.length === all.length && cells.every((cell, i) => cell === all[i]);
    if (!isSame) this.cells.load(cells);
    if (!rivals.length) return;
    const subject = rivals.length === 1 ? "A cell was" : `${rivals.length} cells were`;
    const close = () => notice("merge");
    notice("merge", `${subject} also edited ${where}. That version is kept too, in the cell below.`, {
      "Show it": () => {
        close();
        this.cells.select(this.cells.all.find((cell) => cell.id === rivals[0].id));
      },
      Close: close,
    });
  }

  #claimDrafts() {
    claimDrafts(shownPath(), (draft) => this.#inTurn(async () => {
      // The draft may come from a later file than the cells do, whose old text would then pass for an edit.
      await this.#refresh().catch((error) => this.exists || error.status !== 404 ? Promise.reject(error) : null);
      const mine = this.#storesIDs ? this.#own() : identify(this.#own(), draft.base, draft.cells);
      this.#show(merge(draft.base, mine, draft.cells, () => true), "in a tab that was closed before it could save");
      this.edited();
      return this.#keepDraft();
    }));
  }

  /**
   * Gives the code cell that a run belongs to. The rule is that of FindCode in the Go package notebook.
   * @param {import("./kernel.js").CellPlace} place
   * @param {string} code
   * @returns {Cell | undefined}
   */
  findCode({ id, index }, code) {
    const { all } = this.cells;
    const named = all[index]?.id === id ? all[index] : all.find((cell) => cell.id === id);
    if (named || this.#storesIDs) return named?.outputs && named;
    for (let distance = 0; distance <= Math.max(index, all.length); distance++) {
      const near = [all[index - distance], all[index + distance]];
      const same = near.find((cell) => cell?.outputs && cell.source === code);
      if (same) return same;
    }
    return undefined;
  }

  /** Notes a change that the user has made. */
  edited() {
    this.#draftTimer ??= setTimeout(() => this.#keepDraft(), this.#draftPause);
    this.#lastEdit = this.#lastChange + 1;
    this.#changed();
  }

  /**
   * Notes a change of a cell's outputs, which neither a script nor a lesson that is only being read keeps.
   * @param {Cell} cell
   */
  ran(cell) {
    if (this.#isScript) return;
    this.#lastOutput.set(cell.id, this.#lastChange + 1);
    if (this.exists || this.dirty) this.#changed();
  }

  #changed() {
    this.#lastChange++;
    this.#report();
    this.#dirtySince ??= Date.now();
    // Changes that never pause are saved too.
    const deadline = this.#dirtySince + 8 * this.#pause;
    this.#saveIn(Math.min(this.#pause, deadline - Date.now()));
  }

  /** @param {number} delay */
  #saveIn(delay) {
    if (delay <= 0 && this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), delay);
  }

  /** Stores the parts of the cells that the file lacks, and tells whether the browser has them all. */
  async #keepDraft() {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = undefined;
    const path = shownPath();
    if (!this.#edited) {
      dropDraft(path);
      return true;
    }
    const base = this.#base;
    const saved = byID(base);
    const cells = this.#own().map(({ cell, ...version }) => {
      const was = saved.get(version.id);
      const { cell_type, source, metadata, attachments } = cell.toJSON();
      const data = {
        ...version.text !== was?.text && { cell_type, source },
        ...version.metadata !== was?.metadata && { metadata },
        ...version.attachments !== was?.attachments && { attachments },
      };
      return { ...version, data };
    });
    const size = this.cells.all.reduce((sum, cell) => sum + 100 + cell.source.length, 0);
    this.#draftPause = Math.min(3000, size / 100);
    if (await keepDraft(path, { base, cells })) return true;
    // Pictures can fill the storage, and must not cost the text.
    const texts = cells.map((cell) => ({ ...cell, attachments: saved.get(cell.id)?.attachments ?? "" }));
    for (const { data } of texts) delete data.attachments;
    if (this.#base === base) await keepDraft(path, { base, cells: texts });
    return false;
  }

  /** @returns {NotebookData} */
  toJSON() {
    const cells = this.cells.all.map((cell) => cell.toJSON());
    return { ...this.#notebook, cells: this.#allowsIDs ? cells : cells.map(({ id, ...cell }) => cell) };
  }

  /**
   * @param {string} path
   * @returns {Snapshot}
   */
  #snapshot(path = shownPath()) {
    const isScript = !/\.ipynb$/i.test(path);
    const heard = isScript ? undefined : this.#kernel.heard;
    return {
      change: this.#lastChange,
      base: this.cells.all.map((cell) => versionOf(cell.toJSON(), isScript)),
      body: JSON.stringify({ type: "notebook", format: "json", content: this, original: shownPath(), heard }),
    };
  }

  /**
   * Notes that the file with this hash holds a snapshot.
   * @param {string} hash
   * @param {Snapshot} snapshot
   */
  #settle(hash, { change, base, body }) {
    this.#hash = hash;
    this.#base = base;
    this.#lastSaved = change;
    this.#failed = false;
    this.#unanswered = undefined;
    // A large file is saved less often. The draft covers the time between.
    this.#pause = 1000 + body.length / 2000;
    notice("save");
    this.#keepDraft();
    this.#report();
    saves.postMessage(shownPath());
  }

  /**
   * Tells whether the snapshot was saved. It is not if the file has changed.
   * @param {Snapshot} snapshot
   */
  async #put(snapshot) {
    /** @type {Record<string, string>} */
    const condition = this.#hash ? { "If-Match": `"${this.#hash}"` } : { "If-None-Match": "*" };
    try {
      const { hash } = await contents("PUT", shownPath(), snapshot.body, condition);
      this.#settle(hash, snapshot);
      return true;
    } catch (error) {
      const { status } = /** @type {Failure} */ (error);
      this.#unanswered = status ? undefined : snapshot;
      if (status === 412) return false;
      throw error;
    }
  }

  /** Repeats a save whose answer was lost. Otherwise its text would come back as somebody else's edit. */
  async #settleUnanswered() {
    if (this.#unanswered) await this.#put(this.#unanswered);
  }

  /**
   * Tells whether the file then holds all. If not, a notice says why, or the store soon tries again.
   * @param {boolean} [always] also saves a lesson that has not been edited
   */
  save(always = false) {
    clearTimeout(this.#timer);
    this.#timer = this.#dirtySince = undefined;
    return this.#inTurn(async () => {
      try {
        await this.#settleUnanswered();
        if (!this.dirty && !always && !this.#failed) return true;
        for (let merges = 0; merges < maxMerges; merges++) {
          if (await this.#put(this.#snapshot())) return true;
          await this.#pull();
        }
        this.#saveIn(retryWait);
      } catch (error) {
        await this.#explain(/** @type {Failure} */ (error));
      }
      return false;
    });
  }

  /** @param {Failure} failure */
  async #explain({ status, message, signedOut }) {
    this.#failed = true;
    this.#report();
    const isKept = await this.#keepDraft();
    const saveCopy = () => this.saveAs(shownPath().replace(/(\.\w+)?$/, `-mine-${randomID().slice(0, 4)}$1`));
    if (signedOut) {
      // Another notice says so.
      notice("save");
    } else if (status === 404) {
      const text = `${shownPath()} has been deleted or moved, so the changes in this tab are not saved.`;
      notice("save", text, { "Save it here again": () => this.saveAs(shownPath()) });
    } else if (status) {
      notice("save", `Not saved: ${message}`, { "Save a copy": saveCopy });
    } else if (isKept) {
      notice("save", `${message} Go on typing: this browser keeps your edits, and saves them when it can.`);
    } else {
      notice("save", `${message} The browser has no room for all your edits, so keep this tab open until it can save.`);
    }
    const isFinal = status === 400 || status === 404 || status === 413;
    if (!isFinal) this.#saveIn(retryWait);
  }

  /** @param {string} path */
  #moveTo(path) {
    dropDraft(shownPath());
    document.body.dataset.path = path;
    this.#keepDraft();
    history.replaceState(null, "", `/notebooks/${encode(path)}`);
    dispatchEvent(new Event("moved"));
  }

  /**
   * Goes on in a new file, an .ipynb or a .gnb, with the same kernel.
   * @param {string} path
   */
  saveAs(path) {
    return this.#inTurn(async () => {
      const snapshot = this.#snapshot(path);
      const { hash } = await create(path, snapshot.body);
      this.#moveTo(path);
      this.#settle(hash, snapshot);
      for (const { id, kernel, path: at } of await sessions()) {
        if (kernel.id === this.#kernel.id) await request("PATCH", `sessions/${id}`, { path, name: nameOf(path) });
        else if (at === path) await request("DELETE", `sessions/${id}`);
      }
    });
  }

  /** @param {string} path */
  async rename(path) {
    if (!this.exists) return this.saveAs(path);
    if (!await this.save()) return;
    await this.#inTurn(async () => {
      await contents("PATCH", shownPath(), { path });
      moveDrafts(shownPath(), path);
      this.#moveTo(path);
    });
  }
}
