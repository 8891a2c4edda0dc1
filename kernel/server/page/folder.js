// The folder view: files, running kernels and the course.
import {
  contents, create, encode, isNotebook, join, nameOf, orSignIn, request, root, sessions, shownPath, withTicket,
} from "./api.js";
import { $, ask, attempt, button, el, icon, switchTheme } from "./dom.js";
import { downloadPath } from "./download.js";
import { chooseAction, listFolder, upload } from "./files.js";

/** @typedef {import("./files.js").Entry} Entry */
/** @typedef {{path: string, title: string, copied: boolean}} Lesson */

const path = shownPath();
const rootName = root.split(/[\\/]/).at(-1) || root;

/** @param {string} path */
const notebookURL = (path) => `/notebooks/${encode(path)}`;

/** @param {string} time */
function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  const relative = new Intl.RelativeTimeFormat("en");
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 24 * 60) return relative.format(-Math.floor(minutes / 60), "hour");
  return new Date(time).toLocaleDateString();
}

/**
 * Makes the action of a button, after which the lists are read again.
 * @param {() => Promise<unknown>} action
 */
const change = (action) => async () => {
  try {
    await action();
  } finally {
    await refresh();
  }
};

/** @param {Entry} file */
function fileRow(file) {
  const isFolder = file.type === "directory";
  const fileKind = isNotebook(file.path) ? "notebook" : "file";
  const kind = isFolder ? "directory" : fileKind;
  const route = { directory: "tree", notebook: "notebooks", file: "files" }[kind];
  const href = `/${route}/${encode(file.path)}`;
  const link = el("a", { href }, icon(kind), file.name);
  // The plain address leads through a page that gets the ticket, where a download would leave the user.
  link.onclick = (event) => {
    if (kind !== "file" || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    attempt(async () => location.assign(await withTicket(href)));
  };
  const controls = el("span.controls", {},
    button({ icon: "download", title: `Download ${file.name}` }, () => downloadPath(file.path, isFolder)),
    button({ icon: "menu", title: `Rename, copy, move or delete ${file.name}` }, change(() => chooseAction(file))));
  return el(`li.${kind}`, {}, link, el("small", {}, age(file.last_modified)), controls);
}

/** @param {import("./api.js").Session} session */
function sessionRow({ id, path, kernel }) {
  const use = kernel.execution_state === "busy" ? "busy" : `last used ${age(kernel.last_activity)}`;
  const stop = change(() => request("DELETE", `sessions/${id}`));
  return el("li.notebook", {},
    el("a", { href: notebookURL(path) }, icon("notebook"), path),
    el("small", {}, use),
    button({ icon: "stop", text: "Stop", title: `Stop the kernel of ${path}` }, stop));
}

/** @param {Lesson} lesson */
function card({ path, title, copied }) {
  const name = el("small", {}, nameOf(path), copied && el("mark", {}, "your copy"));
  return el("li", {}, el("a", { href: notebookURL(path) }, el("b", {}, title), name));
}

/**
 * @param {string} section
 * @param {HTMLElement[]} rows
 */
function fill(section, rows) {
  $(section).hidden = rows.length === 0;
  $(`${section} :is(ul, ol)`).replaceChildren(...rows);
}

/** The lists as JSON. While they stay the same, so do their elements, and the focus in them. */
let shown = "";

/** How many times the lists have been asked for. Answers can arrive out of order, and only the latest is shown. */
let requests = 0;

async function refresh() {
  const number = ++requests;
  /** @type {[Entry[], import("./api.js").Session[], Lesson[]]} */
  const lists = await Promise.all([listFolder(path), sessions(), path ? [] : request("GET", "course")]);
  const json = JSON.stringify(lists);
  if (number !== requests || json === shown) return;
  shown = json;
  const [files, running, course] = lists;
  const empty = el("li.empty", {}, "Nothing here yet. Start a notebook, or drop files on this page.");
  $("#files").replaceChildren(...files.length ? files.map(fileRow) : [empty]);
  fill("#running", running.map(sessionRow));
  fill("#lessons", course.filter((item) => !item.path.includes("/")).map(card));
  for (const part of ["labs", "scripts"]) {
    fill(`#${part}`, course.filter((item) => item.path.startsWith(`${part}/`)).map(card));
  }
}

/** @param {{type: string, ext?: string}} what */
async function start(what) {
  const made = await contents("POST", path, what);
  location.href = notebookURL(made.path);
}

async function makeFolder() {
  const name = await ask("The name of the new folder", "Create", "");
  if (name) await create(join(path, name), { type: "directory" });
}

/** @param {FileList | null | undefined} list */
const uploadHere = (list) => attempt(change(() => upload(path, [...list ?? []])));

function showPlace() {
  document.title = `${nameOf(path) || rootName} · gophernb`;
  $("#place").append(el("a", { href: "/", title: root }, rootName));
  let folder = "";
  for (const part of path ? path.split("/") : []) {
    folder = join(folder, part);
    $("#place").append(" / ", el("a", { href: `/tree/${encode(folder)}` }, part));
  }
}

function showButtons() {
  const picker = el("input", { type: "file", multiple: true, hidden: true });
  picker.onchange = () => {
    uploadHere(picker.files);
    // The same files can then be chosen again.
    picker.value = "";
  };
  const scriptTitle = "New script: a .gnb file, which keeps no outputs";
  $("#tools").append(button({ icon: "theme", title: "Light or dark" }, switchTheme));
  $("#actions").append(
    button({ icon: "add", text: "New notebook", primary: true }, () => start({ type: "notebook" })),
    button({ text: "New script", title: scriptTitle }, () => start({ type: "file", ext: ".gnb" })),
    button({ text: "New folder" }, change(makeFolder)),
    button({ icon: "upload", text: "Upload" }, () => picker.click()),
    button({ icon: "download", title: "Download this folder" }, () => downloadPath(path, true)),
    picker);
}

showPlace();
showButtons();
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  uploadHere(event.dataTransfer?.files);
});
addEventListener("pageshow", () => attempt(() => orSignIn(refresh())));
addEventListener("focus", () => refresh().catch(() => {}));
