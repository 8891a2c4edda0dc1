// The list of headings beside the notebook, with a mark on the section in view.
import { cellAt } from "./cell.js";
import { $, el } from "./dom.js";

export function watchHeadings(cells) {
  const nav = $("#outline");
  let headings = [], due = false;

  function mark() {
    const current = headings.findLastIndex((heading) => heading.closest(".cell").getBoundingClientRect().top < innerHeight / 3);
    [...nav.children].forEach((link, i) => link.ariaCurrent = i === Math.max(current, 0) ? "location" : null);
  }

  function draw() {
    due = false;
    headings = [...cells.node.querySelectorAll(".markdown .text :is(h1, h2, h3)")];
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

  new MutationObserver(drawSoon).observe(cells.node, { childList: true });
  cells.node.addEventListener("rendered", drawSoon);
  addEventListener("scroll", mark, { passive: true });
}
