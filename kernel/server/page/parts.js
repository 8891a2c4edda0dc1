// Holds the cells' elements in parts of a few each. In a large notebook the browser skips the parts that are out of view,
// and a part's cells are built only when it comes near, so that no frame costs more for the cells that it does not show.
import { cellAt } from "./cell.js";
import { el } from "./dom.js";

const partWeight = 12;
const largeWeight = 200;

const cellsOf = (part) => [...part.children].map(cellAt);
const sum = (cells, property) => cells.reduce((total, cell) => total + cell[property], 0);

// buildAround builds the cells of the part that holds a node.
export const buildAround = (node) => cellsOf(node.closest(".part")).forEach((cell) => cell.build());

const near = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    near.unobserve(target);
    buildAround(target);
  }
}, { rootMargin: "100% 0px" });

// divide cuts a part that has grown too heavy, and gives the pieces.
function divide(part) {
  const cells = cellsOf(part), pieces = [part];
  if (sum(cells, "weight") <= 3 * partWeight) return pieces;
  let weight = 0;
  for (const cell of cells) {
    if (weight >= partWeight) {
      pieces.push(el("div.part"));
      weight = 0;
    }
    if (pieces.length > 1) pieces.at(-1).append(cell.node);
    weight += cell.weight;
  }
  part.after(...pieces.slice(1));
  return pieces;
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
  const large = holder.classList.toggle("large", sum(cells, "weight") > largeWeight);
  for (const part of [...changed].filter((part) => part.isConnected).flatMap(divide)) {
    part.style.containIntrinsicHeight = `auto ${sum(cellsOf(part), "height")}px`;
    if (large) near.observe(part);
  }
  if (!large) for (const cell of cells) cell.build();
}
