// The folder view: files, running kernels and the course.
import { contents, create, encode, isNotebook, join, nameOf, orSignIn, rename, request, root, sibling, withTicket } from "./api.js";
import { $, ask, attempt, button, el, icon, switchTheme } from "./dom.js";

const { path } = document.body.dataset;
const notebookURL = (path) => `/notebooks/${encode(path)}`;

function age(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000), relative = new Intl.RelativeTimeFormat("en");
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  return minutes < 24 * 60 ? relative.format(-Math.floor(minutes / 60), "hour") : new Date(time).toLocaleDateString();
}

// change makes the action of a button, after which the lists are read again.
const change = (action) => async () => {
  try {
    await action();
  } finally {
    await refresh();
  }
};

function fileRow(file) {
  const kind = file.type === "directory" ? "directory" : isNotebook(file.path) ? "notebook" : "file";
  const href = `/${{ directory: "tree", notebook: "notebooks", file: "files" }[kind]}/${encode(file.path)}`;
  // The plain address leads through a page that gets the ticket, where a download would leave the user.
  const onclick = (event) => {
    if (kind !== "file" || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    attempt(async () => location.assign(await withTicket(href)));
  };
  return el(`li.${kind}`, {}, el("a", { href, onclick }, icon(kind), file.name), el("small", {}, age(file.last_modified)),
    el("span.controls", {},
      kind !== "directory" && button({ icon: "download", title: `Download ${file.name}` }, async () =>
        el("a", { href: await withTicket(`/files/${encode(file.path)}`), download: file.name }).click()),
      button({ icon: "edit", title: `Rename ${file.name}` }, change(async () => {
        const name = await ask(`A new name for ${file.name}`, "Rename", file.name);
        if (name) await rename(file.path, sibling(file.path, name));
      })),
      button({ icon: "delete", title: `Delete ${file.name}` }, change(async () => {
        if (await ask(`Delete ${file.name}? This cannot be undone.`, "Delete")) await contents("DELETE", file.path);
      }))));
}

function sessionRow({ id, path, kernel }) {
  return el("li.notebook", {}, el("a", { href: notebookURL(path) }, icon("notebook"), path),
    el("small", {}, kernel.execution_state === "busy" ? "busy" : `last used ${age(kernel.last_activity)}`),
    button({ icon: "stop", text: "Stop", title: `Stop the kernel of ${path}` }, change(() => request("DELETE", `sessions/${id}`))));
}

function card({ path, title, copied }) {
  return el("li", {}, el("a", { href: notebookURL(path) }, el("b", {}, title), el("small", {}, nameOf(path), copied && el("mark", {}, "your copy"))));
}

function fill(section, rows) {
  $(section).hidden = rows.length === 0;
  $(`${section} :is(ul, ol)`).replaceChildren(...rows);
}

let shown;

async function refresh() {
  const lists = await Promise.all([contents("GET", path), request("GET", "sessions"), path ? [] : request("GET", "course")]);
  if (shown === (shown = JSON.stringify(lists))) return; // so that the focus stays
  const [folder, sessions, course] = lists, { compare } = new Intl.Collator(undefined, { numeric: true });
  const files = folder.content.sort((a, b) => (b.type === "directory") - (a.type === "directory") || compare(a.name, b.name));
  $("#files").replaceChildren(...files.length ? files.map(fileRow) : [el("li.empty", {}, "Nothing here yet. Start a notebook, or drop files on this page.")]);
  fill("#running", sessions.map(sessionRow));
  fill("#lessons", course.filter((item) => !item.path.includes("/")).map(card));
  for (const part of ["labs", "scripts"]) fill(`#${part}`, course.filter((item) => item.path.startsWith(`${part}/`)).map(card));
}

async function upload(files) {
  for (const file of [...files]) {
    const uri = await new Promise((resolve, reject) => {
      const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: () => reject(new Error(`${file.name} is not a file that can be read.`)) });
      reader.readAsDataURL(file);
    });
    const target = join(path, file.name), body = { type: "file", format: "base64", content: uri.split("base64,")[1] ?? "" };
    try {
      await create(target, body);
    } catch (error) {
      if (error.status !== 412) throw error;
      if (await ask(`${file.name} exists already.`, "Replace it")) await contents("PUT", target, body);
    }
  }
}

async function start(what) {
  location.href = notebookURL((await contents("POST", path, what)).path);
}

const parts = path ? path.split("/") : [];
document.title = `${parts.at(-1) ?? root.split(/[\\/]/).at(-1)} · gophernb`;
$("#place").append(el("a", { href: "/", title: root }, root.split(/[\\/]/).at(-1) || root),
  ...parts.flatMap((part, i) => [" / ", el("a", { href: `/tree/${encode(parts.slice(0, i + 1).join("/"))}` }, part)]));
$("#tools").append(button({ icon: "theme", title: "Light or dark" }, switchTheme));
$("#actions").append(
  button({ icon: "add", text: "New notebook", primary: true }, () => start({ type: "notebook" })),
  button({ text: "New script", title: "New script: a .gnb file, which keeps no outputs" }, () => start({ type: "file", ext: ".gnb" })),
  button({ text: "New folder" }, change(async () => {
    const name = await ask("The name of the new folder", "Create", "");
    if (name) await create(join(path, name), { type: "directory" });
  })),
  button({ icon: "upload", text: "Upload" }, () =>
    el("input", { type: "file", multiple: true, onchange: ({ target }) => attempt(change(() => upload(target.files))) }).click()));

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  attempt(change(() => upload(event.dataTransfer.files)));
});
addEventListener("pageshow", () => attempt(() => orSignIn(refresh())));
addEventListener("focus", () => refresh().catch(() => {}));
