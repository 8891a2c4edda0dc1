// Holds the cells' elements in parts of a few each. In a large notebook the browser skips the parts that are out of view,
// and a part's cells are built only when it comes near, so that no frame costs more for the cells that it does not show.
import { cellAt } from "./cell.js";
import { el } from "./dom.js";

const partWeight = 12;
const largeWeight = 200;

const cellsOf = (part) => [...part.children].map(cellAt);
const sum = (cells, property) => cells.reduce((total, cell) => total + cell[property], 0);

// buildAround builds the cell that has this node, and its neighbours.
export function buildAround(node) {
  divide(node.parentNode, partWeight);
  cellsOf(node.parentNode).forEach((cell) => cell.build());
}

const near = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting && entry.target.isConnected)) {
    near.unobserve(target);
    if (divide(target, partWeight)) near.observe(target);
    else buildAround(target.firstChild);
  }
}, { rootMargin: "100% 0px" });

// divide cuts a part that is far too heavy into pieces of a weight, and tells whether it has.
function divide(part, weight) {
  const cells = cellsOf(part), pieces = [part];
  let filled = 0;
  for (const cell of sum(cells, "weight") > 3 * weight ? cells : []) {
    if (filled >= weight) {
      pieces.push(el("div.part"));
      filled = 0;
    }
    if (pieces.length > 1) pieces.at(-1).append(cell.node);
    filled += cell.weight;
  }
  part.after(...pieces.slice(1));
  for (const piece of pieces) piece.style.containIntrinsicHeight = `auto ${sum(cellsOf(piece), "height")}px`;
  for (const piece of pieces.slice(1)) near.observe(piece);
  return pieces.length > 1;
}

// arrange makes holder show the cells in place of those before. It moves as few as it can, since a frame that is moved loads again.
export function arrange(holder, before, cells) {
  const kept = new Set(cells), changed = new Set();
  const take = (node) => {
    const part = node.parentNode;
    node.remove();
    if (!part || part.firstChild) return;
    near.unobserve(part);
    part.remove();
  };
  for (const cell of before) if (!kept.has(cell)) take(cell.node);
  let next = null;
  for (const { node } of cells.toReversed()) {
    if (!node.isConnected || (node.nextSibling ?? node.parentNode.nextSibling?.firstChild ?? null) !== next) {
      take(node);
      if (next) next.before(node);
      else (holder.lastChild ?? holder.appendChild(el("div.part"))).append(node);
      changed.add(node.parentNode);
    }
    next = node;
  }
  const weight = sum(cells, "weight");
  for (const part of [...changed].filter((part) => part.isConnected)) {
    divide(part, Math.max(partWeight, weight / 80)); // Each part costs a little in each frame, so very many cells start out in large ones.
    near.observe(part);
  }
  if (!holder.classList.toggle("large", weight > largeWeight)) for (const cell of cells) cell.build();
}
