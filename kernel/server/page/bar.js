// The bar at the top of a notebook, with its name, its buttons and the kernel's state, and the buttons at its end.
import { encode, folderOf, nameOf } from "./api.js";
import { $, attempt, button, el, notice } from "./dom.js";
import { keyOf } from "./keys.js";

/** @import { Commands, Parts } from "./commands.js" */

/** @type {Record<string, string>} */
const stateNames = {
  starting: "Starting",
  idle: "Ready",
  busy: "Running",
  offline: "Reconnecting",
  stopped: "No kernel",
};
// The state is shown this many milliseconds late, so that quick cells do not make it flicker.
const stateDelay = 100;

const home = /** @type {HTMLAnchorElement} */ ($(".home"));

/**
 * Shows the notebook's name and the kernel's state, and keeps them up to date.
 * @param {Parts} parts
 */
export function showStatus({ kernel, store }) {
  let due = false;

  function showName() {
    const { path = "" } = document.body.dataset;
    $("#name").textContent = nameOf(path);
    home.href = folderOf(path) && store.exists ? `/tree/${encode(folderOf(path))}` : "/";
    document.title = `${kernel.state === "busy" ? "▶ " : ""}${nameOf(path)}`;
  }

  function showState() {
    due = false;
    $("#kernel").className = kernel.state;
    $("#kernel").textContent = stateNames[kernel.state];
    showName();
  }

  showName();
  addEventListener("moved", showName);
  kernel.addEventListener("state", (event) => {
    const why = /** @type {CustomEvent<string | undefined>} */ (event).detail;
    notice("kernel", why, { Close: () => notice("kernel") });
    if (!due) setTimeout(showState, stateDelay);
    due = true;
  });
}

/**
 * @param {Parts} parts
 * @param {Commands} commands
 */
export function addButtons({ cells, store }, commands) {
  /**
   * @param {string} name
   * @param {string} [text]
   */
  function tool(name, text) {
    const command = commands[name];
    if (!command) return undefined;
    const key = keyOf(command);
    const title = key ? `${command.title} (${key})` : command.title;
    const made = button({ icon: command.icon, text, title }, command.action);
    made.id = `tool-${name}`;
    // The cell keeps the focus.
    made.onmousedown = (event) => event.preventDefault();
    return made;
  }

  /**
   * @param {CellType} type
   * @param {string} text
   */
  function adder(type, text) {
    const title = `Add a ${type} cell at the end`;
    return button({ icon: "add", text, title }, () => cells.insert(cells.all.length, type).edit());
  }

  const type = el("select", { ariaLabel: "The type of the cell" },
    new Option("Code", "code"),
    new Option("Markdown", "markdown"),
    new Option("Raw", "raw"));
  type.value = cells.active.type;
  type.onchange = () => attempt(() => cells.convert(type.value));
  cells.node.addEventListener("selected", () => { type.value = cells.active.type; });
  $("#tools").append(
    el("span.group", {}, tool("runNext", "Run"), tool("runAll", "Run all"), tool("interrupt"), tool("restart")),
    el("span.group.structure", {}, type,
      tool("below"), tool("up"), tool("down"), tool("remove"), tool("undo"), tool("find")),
    el("span.group", {}, tool("theme"), tool("palette")));
  $("#more").append(adder("code", "Code"), adder("markdown", "Text"));
  $("#name").onclick = () => attempt(commands.rename.action);
  home.onclick = async (event) => {
    if (!store.dirty || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    await store.save();
    location.href = home.href;
  };
}
