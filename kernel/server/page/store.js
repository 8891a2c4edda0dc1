// Loads and saves the notebook. Each save names the hash of the file that it means to replace, so nobody's work is overwritten unasked.
import { contents, create, encode, moveSession, rename, request } from "./api.js";
import { $, notice, randomID } from "./dom.js";
import { adoptDraft, completed, dropDraft, keepDraft } from "./draft.js";
import { textOf } from "./markup.js";

const { dataset } = document.body;
const retryWait = 2000;
const saves = new BroadcastChannel("saves"); // tells other tabs the path

// placeID stands in for the id of a cell in an old notebook.
const placeID = (index) => `cell-${index}`;

export class Store {
  #notebook; // all but the cells
  #hash = null; // null while this is a lesson of the course that has not been copied
  #savedIDs = []; // of the cells in the file
  #version = 0; // counts changes
  #editedVersion = 0; // after the user's last change
  #savedVersion = 0;
  #failed = false;
  #conflict = false;
  #unanswered; // a save that may or may not have been made
  #queue = Promise.resolve();
  #timer;
  #pause = 1000; // from the last change to a save
  #dirtySince;
  #draftTimer;
  #draftPause = 0; // Sealing cannot end once the tab closes, so a draft is made as soon as its cost allows.

  constructor(cells) {
    this.cells = cells;
    const follow = () => this.#inTurn(() => this.#refresh()).catch(() => {});
    addEventListener("focus", follow);
    // The tab that the user has just left may end its save after this one has got the focus.
    saves.onmessage = ({ data }) => data === dataset.path && document.hasFocus() && follow();
    addEventListener("blur", () => this.dirty && this.save());
    addEventListener("beforeunload", (event) => {
      if (!this.dirty) return;
      if (this.#draftTimer) this.#keepDraft();
      this.save();
      event.preventDefault();
    });
  }

  get dirty() { return this.#version !== this.#savedVersion; }
  get #edited() { return this.#editedVersion > this.#savedVersion; }
  get exists() { return Boolean(this.#hash); }
  get #hasIDs() { return this.#notebook.nbformat_minor >= 5; } // Before version 4.5 a cell must have none.
  get #isScript() { return !/\.ipynb$/i.test(dataset.path); }

  // #inTurn keeps saves, loads and renames from overlapping.
  #inTurn(action) {
    const result = this.#queue.then(action);
    this.#queue = result.catch(() => {});
    return result;
  }

  #report() {
    const text = this.#failed ? "Not saved" : this.#edited ? "Edited" : this.dirty ? "Saving outputs" : this.exists ? "Saved" : "An edit makes your own copy";
    if ($("#saved").textContent !== text) Object.assign($("#saved"), { textContent: text, className: this.#failed ? "problem" : "" });
  }

  // #fetch gives the file, or else the lesson of that name.
  async #fetch() {
    let file;
    try {
      file = await request("GET", `contents/${encode(dataset.path)}?type=notebook`);
    } catch (error) {
      if (error.status !== 404) throw error;
      file = await request("GET", `course/${encode(dataset.path)}`);
    }
    file.content.cells.forEach((cell, i) => cell.id ??= placeID(i));
    return file;
  }

  #take({ content: { cells, ...notebook }, hash }, shown = cells) {
    this.#notebook = notebook;
    this.cells.load(this.#isScript ? this.#withShownOutputs(shown) : shown);
    this.#settle(hash, { version: this.#version, ids: cells.map((cell) => cell.id) });
  }

  // #withShownOutputs lets the cells of a script keep their outputs, which the file lacks, if their text is the same.
  #withShownOutputs(list) {
    const before = Map.groupBy(this.cells.all.filter((cell) => cell.outputs), (cell) => cell.source);
    return list.map((data) => {
      const cell = data.cell_type === "code" && before.get(textOf(data.source))?.shift();
      return cell ? { ...data, outputs: cell.outputs.toJSON(), execution_count: cell.count } : data;
    });
  }

  // #settle notes that the file with this hash holds a snapshot.
  #settle(hash, { version, ids }) {
    this.#hash = hash;
    this.#savedIDs = ids;
    this.#savedVersion = version;
    this.#failed = this.#conflict = false;
    this.#unanswered = null;
    notice("save");
    this.#keepDraft();
    this.#report();
  }

  async open() {
    const file = await this.#fetch(), draft = await adoptDraft(), saved = file.content.cells;
    const typed = (cells) => JSON.stringify(cells.map((cell) => [cell.cell_type, cell.source]));
    if (!draft || typed(draft.cells) === typed(saved)) return this.#take(file);
    this.#notebook = file.content; // for #hasIDs
    this.#take(file, completed(draft, this.#hasIDs || draft.hash === file.hash ? saved : []));
    this.#hash = draft.hash;
    this.edited();
    this.#keepDraft();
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
    this.#draftTimer ??= setTimeout(() => this.#keepDraft(), this.#draftPause);
    this.#editedVersion = this.#version + 1;
    this.#changed();
  }

  // ran is for a change of outputs, which neither a script nor a lesson that is only being read keeps.
  ran() {
    if (!this.#isScript && (this.#hash || this.dirty)) this.#changed();
  }

  #changed() {
    this.#version++;
    this.#report();
    this.#dirtySince ??= Date.now();
    this.#saveIn(Math.min(this.#pause, this.#dirtySince + 8 * this.#pause - Date.now()));
  }

  #saveIn(delay) {
    if (delay <= 0 && this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), delay);
  }

  #keepDraft() {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = null;
    if (!this.#edited) return dropDraft();
    const places = new Map(this.#savedIDs.map((id, i) => [id, placeID(i)]));
    keepDraft(this.#hash, this.cells.all.map((cell) => ({ ...cell.toJSON(), id: this.#hasIDs ? cell.id : places.get(cell.id) ?? randomID() })));
    this.#draftPause = Math.min(3000, this.cells.all.reduce((sum, cell) => sum + 100 + cell.source.length, 0) / 100);
  }

  toJSON() {
    const cells = this.cells.all.map((cell) => cell.toJSON());
    return { ...this.#notebook, cells: this.#hasIDs ? cells : cells.map(({ id, ...cell }) => cell) };
  }

  #snapshot() {
    const body = JSON.stringify({ type: "notebook", format: "json", content: this, original: dataset.path });
    return { version: this.#version, ids: this.cells.all.map((cell) => cell.id), body };
  }

  async #put(snapshot, headers = this.#hash ? { "If-Match": `"${this.#hash}"` } : { "If-None-Match": "*" }) {
    try {
      this.#settle((await contents("PUT", dataset.path, snapshot.body, headers)).hash, snapshot);
      saves.postMessage(dataset.path);
      this.#pause = 1000 + snapshot.body.length / 2000; // A large file is saved less often. The draft covers the time between.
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
        if (this.dirty || always || this.#failed) await this.#put(this.#snapshot());
        return true;
      } catch (error) {
        this.#explain(error);
        return false;
      }
    });
  }

  #explain(error) {
    this.#failed = true;
    this.#report();
    this.#keepDraft();
    const saveCopy = () => this.saveAs(dataset.path.replace(/(\.\w+)?$/, `-mine-${randomID().slice(0, 4)}$1`));
    if (error.status === 412) {
      this.#conflict = true;
      notice("save", `${error.message}. Your version is not saved.`, {
        "Keep both": saveCopy,
        "Take the other": () => this.#inTurn(async () => this.#take(await this.#fetch())),
        "Overwrite it": () => this.#inTurn(() => this.#put(this.#snapshot(), {})),
      });
      return;
    }
    if (error.signedOut) notice("save"); // Another notice says so.
    else if (error.status) notice("save", `Not saved: ${error.message}`, { "Save a copy": saveCopy });
    else notice("save", `${error.message} Go on typing: this browser keeps your edits, and saves them when it can.`);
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
      const from = dataset.path, snapshot = this.#snapshot(), { hash } = await create(path, snapshot.body);
      this.#moveTo(path);
      this.#settle(hash, snapshot);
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
