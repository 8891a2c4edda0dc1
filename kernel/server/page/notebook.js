// The notebook view: makes its parts and connects them.
import { encode, folderOf, nameOf, orSignIn } from "./api.js";
import { Assistant } from "./assist.js";
import { cellAt } from "./cell.js";
import { Cells } from "./cells.js";
import { commandsFor } from "./commands.js";
import { $, attempt, button, el, notice } from "./dom.js";
import { Kernel } from "./kernel.js";
import { keyOf, listen } from "./keys.js";
import { anchor } from "./markup.js";
import { watchHeadings } from "./outline.js";
import { choose } from "./palette.js";
import { buildAround } from "./parts.js";
import { Runner } from "./runner.js";
import { Store } from "./store.js";

const { dataset } = document.body;
const cells = new Cells($("#cells"), () => store.edited());
const kernel = new Kernel();
const store = new Store(cells, kernel);
const runner = new Runner(kernel, store, {
  failed: showFailure,
  ended: (cell) => setTimeout(() => cells.revealOutput(cell), 100), // when its pictures have their size
});
const assistant = new Assistant(kernel);
const commands = commandsFor({ cells, kernel, runner, store, assistant, showPalette: async () => (await choose(commands))?.action() });

// showFailure points out an error that the user cannot see, as after "Run all".
function showFailure(cell) {
  cell.build();
  const { top, bottom } = cell.outputs.node.lastChild.getBoundingClientRect(), close = () => notice("failure");
  if (bottom > 60 && top < innerHeight || Math.abs(cells.all.indexOf(cell) - cells.index) <= 1) return;
  notice("failure", `Cell ${cell.count} has failed, and the cells after it were not run.`, {
    "Show it": () => {
      close();
      cells.select(cell);
      cell.outputs.node.scrollIntoView({ block: "center" });
    },
    Close: close,
  });
}

function showName() {
  $("#name").textContent = nameOf(dataset.path);
  $(".home").href = folderOf(dataset.path) && store.exists ? `/tree/${encode(folderOf(dataset.path))}` : "/";
  document.title = `${kernel.state === "busy" ? "▶ " : ""}${nameOf(dataset.path)}`;
}

let kernelTimer;

// showKernel shows the state a moment late, so that quick cells do not make it flicker.
function showKernel({ detail: why }) {
  const names = { starting: "Starting", idle: "Ready", busy: "Running", offline: "Reconnecting", stopped: "No kernel" };
  notice("kernel", why, { Close: () => notice("kernel") });
  kernelTimer ??= setTimeout(() => {
    kernelTimer = null;
    Object.assign($("#kernel"), { className: kernel.state, textContent: names[kernel.state] });
    showName();
  }, 100);
}

function buildTools() {
  const tool = (name, text) => {
    const command = commands[name], key = keyOf(command);
    return Object.assign(button({ icon: command.icon, text, title: key ? `${command.title} (${key})` : command.title }, command.action), {
      id: `tool-${name}`,
      onmousedown: (event) => event.preventDefault(), // The cell keeps the focus.
    });
  };
  const type = el("select", { ariaLabel: "The type of the cell", onchange: () => attempt(() => cells.convert(type.value)) },
    new Option("Code", "code"), new Option("Markdown", "markdown"), new Option("Raw", "raw"));
  cells.node.addEventListener("selected", () => type.value = cells.active.type);
  $("#tools").append(
    el("span.group", {}, tool("runNext", "Run"), tool("runAll", "Run all"), tool("interrupt"), tool("restart")),
    el("span.group.structure", {}, type, tool("below"), tool("up"), tool("down"), tool("remove"), tool("undo")),
    el("span.group", {}, tool("theme"), tool("palette")));
  $("#more").append(...[["code", "Code"], ["markdown", "Text"]].map(([type, text]) =>
    button({ icon: "add", text, title: `Add a ${type} cell at the end` }, () => cells.insert(cells.all.length, type).edit())));
  $("#name").onclick = () => attempt(commands.rename.action);
  $(".home").onclick = async (event) => {
    if (!store.dirty || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    await store.save();
    location.href = $(".home").href;
  };
}

function watchCells() {
  cells.node.addEventListener("input", (event) => {
    const { editor } = cellAt(event.target);
    if (event.target !== editor.input) return;
    store.edited();
    assistant.typed(editor, event);
  });
  cells.node.addEventListener("dblclick", ({ target }) => target.closest(".markdown.rendered") && cellAt(target).edit());
  cells.node.addEventListener("click", ({ target }) => {
    const cell = cellAt(target);
    if (target.closest(".gutter")) {
      cells.select(cell);
      attempt(() => cell.state ? kernel.interrupt() : runner.run(cell));
    } else if (target.matches(".place")) {
      const [count, line] = target.textContent.match(/\d+/g).map(Number), source = count === cell.count ? cell : runner.cellOf(count);
      source?.edit();
      source?.editor.goToLine(line);
    } else if (target.matches(".folded .outputs")) {
      cell.folded = false;
      store.edited();
    }
  });
}

// keepPlace carries the selection and the scrolling over a reload.
async function keepPlace() {
  const key = () => `place ${dataset.path}`, place = JSON.parse(sessionStorage.getItem(key()));
  sessionStorage.removeItem(key()); // A tab that is duplicated must not pass for this one.
  // The heights of cells that have not been seen are guesses, so the place is kept as a cell and not as a distance.
  const inView = (cell = cells.atHeight(0)) => ({ seen: cells.all.indexOf(cell), top: cell.node.getBoundingClientRect().top });
  addEventListener("pagehide", () => sessionStorage.setItem(key(), JSON.stringify({ index: cells.index, ...inView() })));
  kernel.start();
  await Promise.all(cells.all.map((cell) => cell.ready));
  history.scrollRestoration = "manual";
  if (cells.all.length === 1 && !cells.active.source) {
    cells.active.edit();
  } else if (place) {
    cells.select(cells.all[place.index]);
    const { node } = cells.all[place.seen] ?? cells.active;
    buildAround(node);
    scrollBy(0, node.getBoundingClientRect().top - place.top);
  } else if (location.hash) {
    document.getElementById(anchor(decodeURIComponent(location.hash.slice(1))))?.scrollIntoView();
  }
}

attempt(async () => {
  showName();
  addEventListener("moved", showName);
  kernel.addEventListener("state", showKernel);
  kernel.addEventListener("message", ({ detail }) => detail.msg_type === "execute_input" && notice("failure"));
  watchHeadings(cells);
  await orSignIn(store.open());
  buildTools();
  cells.select(cells.active);
  watchCells();
  listen(commands, { cells, assistant });
  await keepPlace();
});
