// The list of headings beside the notebook, with a mark on the section in view.
import { cellAt } from "./cell.js";
import { $, el, lastWith } from "./dom.js";

export function watchHeadings(cells) {
  const nav = $("#outline");
  let headings = [], due = false, current;

  function mark() {
    if (!nav.firstChild) return;
    const { node } = cells.atHeight(innerHeight / 3);
    const link = nav.children[lastWith(headings, (heading) => node.contains(heading) || node.compareDocumentPosition(heading) & Node.DOCUMENT_POSITION_PRECEDING)];
    if (link === current) return;
    if (current) current.ariaCurrent = null;
    (current = link).ariaCurrent = "location";
  }

  function draw() {
    due = false;
    const found = cells.all.flatMap((cell) => cell.headings ?? []);
    if (found.length === headings.length && found.every((heading, i) => heading === headings[i])) return;
    headings = found;
    nav.replaceChildren(...(headings.length > 1 ? headings : []).map((heading) => el(`a.${heading.localName}`, { href: `#${heading.id}`, onclick(event) {
      event.preventDefault();
      cells.select(cellAt(heading));
      heading.scrollIntoView();
    } }, heading.textContent)));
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
