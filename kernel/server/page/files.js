// What the folder view can do to files and folders.
import { contents, create, encode, folderOf, isNotebook, join, readNotebook, request, sibling } from "./api.js";
import { ask, button, el, modal, notice } from "./dom.js";
import { downloadPage, downloadPath } from "./download.js";
import { moveDrafts } from "./draft.js";

/** @typedef {{name: string, path: string, type: string, last_modified: string}} Entry */

/** A request holds at most 256 MiB, and base64 makes a file a third larger. */
const maxUploadMiB = 191;

/** @param {Entry} entry */
const isFolder = (entry) => entry.type === "directory";

/**
 * Gives the content of a folder, with its folders first.
 * @param {string} path
 */
export async function listFolder(path) {
  /** @type {{content: Entry[]}} */
  const { content } = await contents("GET", path);
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  return content.sort((a, b) => Number(isFolder(b)) - Number(isFolder(a)) || compare(a.name, b.name));
}

/**
 * Lets the user walk to a folder, and gives its path, or null if the user cancels.
 * @param {string} verb
 * @param {Entry} entry what is to go there
 */
async function chooseFolder(verb, entry) {
  let current = "";
  const place = el("b");
  const choices = el("div.choices");
  const agree = el("button.primary", { value: "yes" }, `${verb} here`);
  const cancel = button({ text: "Cancel" }, () => dialog.close());
  const question = el("p", {}, `${verb} ${entry.name} to `, place);
  const form = el("form.question", { method: "dialog" }, question, choices, el("div", {}, agree, cancel));
  /** @type {HTMLDialogElement} */
  const dialog = el("dialog", { ariaLabel: `${verb} ${entry.name}` }, form);

  /** @param {string} path */
  async function enter(path) {
    const folders = (await listFolder(path)).filter((inner) => isFolder(inner) && inner.path !== entry.path);
    current = path;
    place.textContent = path || "the top folder";
    choices.replaceChildren(
      ...path ? [button({ icon: "up", text: "The folder above" }, () => enter(folderOf(path)))] : [],
      ...folders.map((inner) => button({ icon: "directory", text: inner.name }, () => enter(inner.path))));
    agree.focus();
  }

  await enter(folderOf(entry.path));
  return await modal(dialog) === "yes" ? current : null;
}

/**
 * @param {Entry} entry
 * @param {string} path
 */
async function relocate(entry, path) {
  if (path === entry.path) return;
  await contents("PATCH", entry.path, { path });
  moveDrafts(entry.path, path);
}

/** @param {Entry} entry */
async function rename(entry) {
  const name = await ask(`A new name for ${entry.name}`, "Rename", entry.name);
  if (name) await relocate(entry, sibling(entry.path, name));
}

/** @param {Entry} entry */
async function move(entry) {
  const folder = await chooseFolder("Move", entry);
  if (folder !== null) await relocate(entry, join(folder, entry.name));
}

/** @param {Entry} entry */
async function copy(entry) {
  const folder = await chooseFolder("Copy", entry);
  if (folder !== null) await contents("POST", folder, { copy_from: entry.path });
}

/** @param {Entry} entry */
async function remove(entry) {
  const what = isFolder(entry) ? `the folder ${entry.name} and all that it holds` : entry.name;
  if (!await ask(`Delete ${what}? This cannot be undone.`, "Delete")) return;
  await request("DELETE", `contents/${encode(entry.path)}?recursive`);
  moveDrafts(entry.path);
}

/** @param {Entry} entry */
async function downloadAsPage({ path }) {
  const { content } = await readNotebook(path, false);
  await downloadPage(path, content);
}

/**
 * Asks what to do to a file or a folder, and does it.
 * @param {Entry} entry
 */
export async function chooseAction(entry) {
  /** @type {Record<string, (entry: Entry) => Promise<void>>} */
  const actions = {
    "Rename": rename,
    "Copy": copy,
    "Move": move,
    [isFolder(entry) ? "Download as .zip" : "Download"]: () => downloadPath(entry.path, isFolder(entry)),
    ...!isFolder(entry) && isNotebook(entry.path) && { "Download as a page": downloadAsPage },
    "Delete": remove,
  };
  const choices = Object.keys(actions).map((name) => el("button", { value: name }, name));
  const form = el("form.question", { method: "dialog" },
    el("p", {}, el("b", {}, entry.name)),
    el("div.choices", {}, ...choices));
  const chosen = await modal(el("dialog", { ariaLabel: entry.name }, form));
  await actions[chosen]?.(entry);
}

/**
 * @param {File} file
 * @returns {Promise<string>}
 */
function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split("base64,")[1] ?? "");
    reader.onerror = () => reject(new Error("it is a folder, or cannot be read"));
    reader.readAsDataURL(file);
  });
}

/**
 * @param {string} folder
 * @param {File} file
 */
async function uploadOne(folder, file) {
  if (file.name.startsWith(".")) throw new Error("a name that starts with a dot is hidden");
  if (file.size > maxUploadMiB * 2 ** 20) throw new Error(`it is larger than the limit of ${maxUploadMiB} MiB`);
  const target = join(folder, file.name);
  const body = { type: "file", format: "base64", content: await base64Of(file) };
  try {
    await create(target, body);
  } catch (error) {
    if (/** @type {import("./api.js").Failure} */ (error).status !== 412) throw error;
    if (await ask(`${file.name} exists already.`, "Replace it")) await contents("PUT", target, body);
  }
}

/**
 * Uploads each file that it can, and then names the others.
 * @param {string} folder
 * @param {File[]} files
 */
export async function upload(folder, files) {
  /** @type {string[]} */
  const refused = [];
  for (const [i, file] of files.entries()) {
    notice("upload", `Uploading ${file.name} (${i + 1} of ${files.length})`);
    await uploadOne(folder, file).catch((error) => refused.push(`${file.name} was not uploaded: ${error.message}.`));
  }
  notice("upload", refused.join("\n"), { Close: () => notice("upload") });
}
