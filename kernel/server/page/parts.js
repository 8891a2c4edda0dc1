// Holds the cells' elements in parts of a few each. In a large notebook the browser skips the parts that are out of
// view, and a part's cells are built only when it comes near. So no frame pays for the cells that it does not show.
import { cellAt } from "./cell.js";
import { el } from "./dom.js";

/** @import { Cell } from "./cell.js" */

const partWeight = 12;
const largeWeight = 200;
// Each part costs a little in each frame, so very many cells start out in about this many parts.
const firstParts = 80;

/** @param {Element} part */
const cellsOf = (part) => [...part.children].flatMap((node) => cellAt(node) ?? []);

/**
 * @param {Cell[]} cells
 * @param {"weight" | "height"} property
 */
const sum = (cells, property) => cells.reduce((total, cell) => total + cell[property], 0);

/** @param {Element} node a cell's element, which is in the list */
const partOf = (node) => /** @type {HTMLElement} */ (node.parentElement);

/**
 * Builds the cell that has this node, and its neighbours.
 * @param {Element} node
 */
export function buildAround(node) {
  divide(partOf(node), partWeight);
  for (const cell of cellsOf(partOf(node))) cell.build();
}

const near = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting || !target.isConnected) continue;
    near.unobserve(target);
    if (divide(/** @type {HTMLElement} */ (target), partWeight)) near.observe(target);
    else buildAround(target.children[0]);
  }
}, { rootMargin: "100% 0px" });

/**
 * Cuts a part that is far too heavy into pieces of a weight, and tells whether it has.
 * @param {HTMLElement} part
 * @param {number} weight
 */
function divide(part, weight) {
  const cells = cellsOf(part);
  const isTooHeavy = sum(cells, "weight") > 3 * weight;
  /** @type {HTMLElement[]} */
  const added = [];
  let filled = 0;
  for (const cell of isTooHeavy ? cells : []) {
    if (filled >= weight) {
      added.push(el("div.part"));
      filled = 0;
    }
    added.at(-1)?.append(cell.node);
    filled += cell.weight;
  }
  part.after(...added);
  for (const piece of [part, ...added]) piece.style.containIntrinsicHeight = `auto ${sum(cellsOf(piece), "height")}px`;
  for (const piece of added) near.observe(piece);
  return added.length > 0;
}

/**
 * Takes a cell's element out of its part, and removes the part if that leaves it empty.
 * @param {Element} node
 */
function take(node) {
  const part = node.parentElement;
  node.remove();
  if (!part || part.firstChild) return;
  near.unobserve(part);
  part.remove();
}

/** @param {Element} node */
const following = (node) => node.nextSibling ?? partOf(node).nextSibling?.firstChild ?? null;

/**
 * Makes holder show some cells in place of those before. It moves few, since a frame that is moved loads again.
 * @param {HTMLElement} holder
 * @param {Cell[]} before
 * @param {Cell[]} cells
 */
export function arrange(holder, before, cells) {
  const kept = new Set(cells);
  for (const cell of before) {
    if (!kept.has(cell)) take(cell.node);
  }
  /** @type {Set<HTMLElement>} */
  const changed = new Set();
  /** @type {Element | null} */
  let next = null;
  for (const { node } of cells.toReversed()) {
    if (!node.isConnected || following(node) !== next) {
      take(node);
      if (next) next.before(node);
      else (holder.lastElementChild ?? holder.appendChild(el("div.part"))).append(node);
      changed.add(partOf(node));
    }
    next = node;
  }
  const weight = sum(cells, "weight");
  for (const part of [...changed].filter((part) => part.isConnected)) {
    divide(part, Math.max(partWeight, weight / firstParts));
    near.observe(part);
  }
  const isLarge = weight > largeWeight;
  holder.classList.toggle("large", isLarge);
  if (!isLarge) cells.forEach((cell) => cell.build());
}
