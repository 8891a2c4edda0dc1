// The list of headings beside the notebook, with a mark on the section in view.
import { cellAt } from "./cell.js";
import { $, el, lastWith } from "./dom.js";

/** @param {import("./cells.js").Cells} cells */
export function watchHeadings(cells) {
  const nav = $("#outline");
  /** @type {Element[]} */
  let headings = [];
  /** @type {Element | undefined} */
  let current;
  let due = false;

  function mark() {
    if (!nav.firstChild) return;
    const { node } = cells.atHeight(innerHeight / 3);
    const notBelow = Node.DOCUMENT_POSITION_CONTAINED_BY | Node.DOCUMENT_POSITION_PRECEDING;
    const link = nav.children[lastWith(headings, (heading) => node.compareDocumentPosition(heading) & notBelow)];
    if (link === current) return;
    if (current) current.ariaCurrent = null;
    link.ariaCurrent = "location";
    current = link;
  }

  /** @param {Element} heading */
  function linkTo(heading) {
    const link = el(`a.${heading.localName}`, { href: `#${heading.id}` }, heading.textContent);
    link.onclick = (event) => {
      event.preventDefault();
      cells.select(cellAt(heading));
      heading.scrollIntoView();
    };
    return link;
  }

  function draw() {
    due = false;
    const found = cells.all.flatMap((cell) => cell.headings);
    if (found.length === headings.length && found.every((heading, i) => heading === headings[i])) return;
    headings = found;
    nav.replaceChildren(...headings.length > 1 ? headings.map(linkTo) : []);
    mark();
  }

  function drawSoon() {
    if (!due) requestAnimationFrame(draw);
    due = true;
  }

  cells.node.addEventListener("listed", drawSoon);
  cells.node.addEventListener("rendered", drawSoon);
  addEventListener("scroll", mark, { passive: true });
}
