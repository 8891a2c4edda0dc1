// The notebook view: makes its parts and connects them.
import { orSignIn } from "./api.js";
import { addButtons, showStatus } from "./bar.js";
import { Cell, cellAt } from "./cell.js";
import { Cells } from "./cells.js";
import { commandsFor } from "./commands.js";
import { $, attempt, notice, targetOf } from "./dom.js";
import { Kernel } from "./kernel.js";
import { confineUndo, listen } from "./keys.js";
import { anchor } from "./markup.js";
import { watchHeadings } from "./outline.js";
import { buildAround } from "./parts.js";
import { takePictures } from "./pictures.js";
import { Runner } from "./runner.js";
import { Store } from "./store.js";

// After this many milliseconds the pictures of a new output have their size.
const pictureDelay = 100;

const { dataset } = document.body;
/** @type {Cells} */
const cells = new Cells($("#cells"), () => store.edited());
const kernel = new Kernel();
const store = new Store(cells, kernel);
const runner = new Runner(kernel, store, {
  failed: showFailure,
  ended: (cell) => setTimeout(() => cells.revealOutput(cell), pictureDelay),
});
const parts = { cells, kernel, runner, store };
const commands = commandsFor(parts);
Cell.ask = (type, content) => kernel.ask(type, content);

/**
 * Points out an error that the user cannot see, as after "Run all".
 * @param {Cell} cell
 */
function showFailure(cell) {
  cell.build();
  const error = cell.outputs?.node.lastElementChild ?? cell.node;
  const { top, bottom } = error.getBoundingClientRect();
  const isInView = bottom > 60 && top < innerHeight;
  if (isInView || Math.abs(cells.all.indexOf(cell) - cells.index) <= 1) return;
  const close = () => notice("failure");
  const show = () => {
    close();
    cells.select(cell);
    error.scrollIntoView({ block: "center" });
  };
  const text = `Cell ${cell.count} has failed, and the cells after it were not run.`;
  notice("failure", text, { "Show it": show, Close: close });
}

/** @param {MouseEvent} event */
function clickInCell(event) {
  const target = targetOf(event);
  const cell = cellAt(target);
  if (!cell) return;
  if (target.closest(".gutter")) {
    cells.select(cell);
    attempt(() => cell.state ? kernel.interrupt() : runner.run(cell));
  } else if (target.matches(".place")) {
    const [count, line] = target.textContent.match(/\d+/g)?.map(Number) ?? [];
    const source = count === cell.count ? cell : runner.cellOf(count);
    source?.edit();
    source?.editor.goToLine(line);
  } else if (target.matches(".folded .outputs")) {
    cell.folded = false;
    store.edited();
  }
}

function watchCells() {
  cells.node.addEventListener("typed", () => store.edited());
  cells.node.addEventListener("click", clickInCell);
  cells.node.addEventListener("dblclick", (event) => cellAt(targetOf(event).closest(".rendered"))?.edit());
}

const placeKey = () => `place ${dataset.path}`;

/** Notes the selection and the scrolling, for after a reload. */
function notePlace() {
  // The heights of cells that have not been seen are guesses, so the place is kept as a cell and not as a distance.
  const seen = cells.atHeight(0);
  const place = { index: cells.index, seen: cells.all.indexOf(seen), top: seen.node.getBoundingClientRect().top };
  sessionStorage.setItem(placeKey(), JSON.stringify(place));
}

async function goToPlace() {
  const place = JSON.parse(sessionStorage.getItem(placeKey()) ?? "null");
  // A tab that is duplicated must not pass for this one.
  sessionStorage.removeItem(placeKey());
  addEventListener("pagehide", notePlace);
  kernel.start();
  if (cells.all.length === 1 && !cells.active.source) return cells.active.edit();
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
  showStatus(parts);
  kernel.addEventListener("message", (event) => {
    if (/** @type {CustomEvent} */ (event).detail.msg_type === "execute_input") notice("failure");
  });
  watchHeadings(cells);
  watchCells();
  await orSignIn(store.open());
  addButtons(parts, commands);
  listen(Object.values(commands), cells);
  confineUndo();
  takePictures(cells);
  await goToPlace();
});
