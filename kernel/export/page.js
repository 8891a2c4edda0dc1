// Opens the contents where there is room, and marks the section in view.
(() => {
  const contents = document.querySelector("body > nav details");
  if (!contents) return;
  const wide = matchMedia("(min-width: 72rem)");
  (wide.onchange = () => (contents.open = wide.matches))();
  const links = [...contents.querySelectorAll("a")];
  const mark = () => {
    const top = (link) => document.getElementById(link.getAttribute("href").slice(1))?.getBoundingClientRect().top;
    const current = links.findLast((link) => top(link) < innerHeight / 3);
    for (const link of links) link.ariaCurrent = link === current ? "location" : null;
  };
  addEventListener("scroll", mark, { passive: true });
  contents.addEventListener("click", (event) => links.includes(event.target) && (contents.open = wide.matches));
  mark();
})();
