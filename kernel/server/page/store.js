// Loads and saves the notebook. Each save names the hash of the file that it means to replace, so nobody's work is overwritten unasked.
import { contents, create, encode, moveSession, rename, request } from "./api.js";
import { $, notice, randomID } from "./dom.js";
import { adoptDraft, completed, dropDraft, keepDraft } from "./draft.js";

const { dataset } = document.body;
const pause = 1000, longestWait = 8000, retryWait = 2000;

export class Store {
  #notebook; // all but the cells
  #hash = null; // null while this is a lesson of the course that has not been copied
  #version = 0; // counts changes
  #savedVersion = 0;
  #conflict = false;
  #unanswered; // a save that may or may not have been made
  #queue = Promise.resolve();
  #timer;
  #dirtySince;
  #draftTimer;

  constructor(cells) {
    this.cells = cells;
    addEventListener("focus", () => this.#inTurn(() => this.#refresh()).catch(() => {}));
    addEventListener("blur", () => this.dirty && this.save());
    addEventListener("pagehide", () => this.#draftTimer && this.#keepDraft());
    addEventListener("beforeunload", (event) => {
      if (!this.dirty) return;
      this.save();
      event.preventDefault();
    });
  }

  get dirty() { return this.#version !== this.#savedVersion; }
  get #isScript() { return !/\.ipynb$/i.test(dataset.path); }

  // #inTurn keeps saves, loads and renames from overlapping.
  #inTurn(action) {
    const result = this.#queue.then(action);
    this.#queue = result.catch(() => {});
    return result;
  }

  #say(text, state = "") {
    Object.assign($("#saved"), { textContent: text, className: state });
  }

  // #fetch gives the file, or else the lesson of that name. Cells of old notebooks get ids that are the same each time.
  async #fetch() {
    let file;
    try {
      file = await request("GET", `contents/${encode(dataset.path)}?type=notebook`);
    } catch (error) {
      if (error.status !== 404) throw error;
      file = await request("GET", `course/${encode(dataset.path)}`);
    }
    file.content.cells.forEach((cell, i) => cell.id ??= `cell-${i}`);
    return file;
  }

  #take({ content: { cells, ...notebook }, hash }, shown = cells) {
    this.#notebook = notebook;
    this.cells.load(shown);
    this.#settle(hash, this.#version);
  }

  // #settle notes that the file with this hash holds that version.
  #settle(hash, version) {
    this.#hash = hash;
    this.#savedVersion = version;
    this.#conflict = false;
    this.#unanswered = null;
    notice("save");
    if (this.dirty) return this.#keepDraft();
    clearTimeout(this.#draftTimer);
    this.#draftTimer = this.#dirtySince = null;
    dropDraft();
    this.#say(hash ? "Saved" : "From the course. An edit makes your own copy.");
  }

  async open() {
    const file = await this.#fetch(), draft = await adoptDraft(), saved = file.content.cells;
    const typed = (cells) => JSON.stringify(cells.map((cell) => [cell.cell_type, cell.source]));
    if (!draft || typed(draft.cells) === typed(saved)) return this.#take(file);
    this.#take(file, completed(draft, saved));
    this.#hash = draft.hash;
    this.edited();
  }

  // #refresh follows the file while there is nothing to lose by that.
  async #refresh() {
    if (this.dirty || !this.#notebook || $(".cell:is([data-state=running], [data-state=queued])")) return;
    const { hash } = await request("GET", `contents/${encode(dataset.path)}?content=0&hash=1`);
    const file = hash !== this.#hash && await this.#fetch();
    if (file && !this.dirty) this.#take(file);
  }

  // edited is for a change that the user has made.
  edited() {
    this.#draftTimer ??= setTimeout(() => this.#keepDraft(), 250);
    this.#changed();
  }

  // ran is for a change of outputs, which neither a script nor a lesson that is only being read keeps.
  ran() {
    if (!this.#isScript && (this.#hash || this.dirty)) this.#changed();
  }

  #changed() {
    if (!this.dirty) this.#say("Edited");
    this.#version++;
    this.#dirtySince ??= Date.now();
    this.#saveIn(Math.min(pause, this.#dirtySince + longestWait - Date.now()));
  }

  #saveIn(delay) {
    if (delay <= 0 && this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), delay);
  }

  #keepDraft() {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = null;
    keepDraft(this.#hash, this.cells.all.map((cell) => cell.toJSON()));
  }

  toJSON() {
    // Before version 4.5 a cell must have no id.
    const cells = this.cells.all.map((cell) => cell.toJSON());
    return { ...this.#notebook, cells: this.#notebook.nbformat_minor >= 5 ? cells : cells.map(({ id, ...cell }) => cell) };
  }

  #snapshot() { return { version: this.#version, body: JSON.stringify({ type: "notebook", format: "json", content: this }) }; }

  async #put(snapshot, headers = this.#hash ? { "If-Match": `"${this.#hash}"` } : { "If-None-Match": "*" }) {
    try {
      this.#settle((await contents("PUT", dataset.path, snapshot.body, headers)).hash, snapshot.version);
    } catch (error) {
      this.#unanswered = error.status ? null : snapshot;
      throw error;
    }
  }

  // save tells whether the file then holds all. If not, a notice says why. With always, it also saves a lesson that has not been edited.
  save(always = false) {
    clearTimeout(this.#timer);
    this.#timer = this.#dirtySince = null;
    return this.#inTurn(async () => {
      if (this.#conflict) return false;
      try {
        if (this.#unanswered) await this.#put(this.#unanswered);
        if (this.dirty || always) await this.#put(this.#snapshot());
        return true;
      } catch (error) {
        this.#explain(error);
        return false;
      }
    });
  }

  #explain(error) {
    this.#say("Not saved", "problem");
    if (this.dirty) this.#keepDraft();
    if (error.status === 412) {
      this.#conflict = true;
      notice("save", `${error.message}. Your version is not saved.`, {
        "Keep both": () => this.saveAs(dataset.path.replace(/(\.\w+)?$/, `-mine-${randomID().slice(0, 4)}$1`)),
        "Take the other": () => this.#inTurn(async () => this.#take(await this.#fetch())),
        "Overwrite it": () => this.#inTurn(() => this.#put(this.#snapshot(), {})),
      });
      return;
    }
    const safe = "Go on typing: this browser keeps your edits, and saves them when it can.";
    if (error.signedOut) notice("save", `The server has been started anew, so sign in again in another tab. ${safe}`, { "Sign in": () => open("/") });
    else notice("save", error.status ? `Not saved: ${error.message}` : `${error.message} ${safe}`);
    if (error.status !== 400 && error.status !== 413) this.#saveIn(retryWait);
  }

  #moveTo(path) {
    dropDraft();
    dataset.path = path;
    history.replaceState(null, "", `/notebooks/${encode(path)}`);
    dispatchEvent(new Event("moved"));
  }

  // saveAs goes on in a new file, an .ipynb or a .gnb, with the same kernel.
  saveAs(path) {
    return this.#inTurn(async () => {
      const from = dataset.path, { body, version } = this.#snapshot(), { hash } = await create(path, body);
      this.#moveTo(path);
      this.#settle(hash, version);
      await moveSession(from, path);
    });
  }

  async rename(path) {
    if (!this.#hash) return this.saveAs(path);
    if (!await this.save()) return;
    await this.#inTurn(async () => {
      await rename(dataset.path, path);
      this.#moveTo(path);
    });
  }
}
