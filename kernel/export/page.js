// Opens the contents where there is room, and marks the section in view.
(() => {
  const contents = document.querySelector("body > nav details");
  if (!contents) return;
  const wide = matchMedia("(min-width: 72rem)");
  (wide.onchange = () => (contents.open = wide.matches))();
  const links = [...contents.querySelectorAll("a")];
  const isAbove = (link) => {
    // To measure inside a part that the browser has skipped would have it lay that out.
    const heading = document.getElementById(link.getAttribute("href").slice(1)), part = heading?.closest(".part")?.getBoundingClientRect();
    return (part?.bottom < 0 || part?.top > innerHeight ? part : heading?.getBoundingClientRect())?.top < innerHeight / 3;
  };
  let current;
  const mark = () => {
    let low = -1;
    for (let high = links.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if (isAbove(links[middle])) low = middle;
      else high = middle - 1;
    }
    if (links[low] === current) return;
    current?.removeAttribute("aria-current");
    (current = links[low])?.setAttribute("aria-current", "location");
  };
  addEventListener("scroll", mark, { passive: true });
  contents.addEventListener("click", (event) => links.includes(event.target) && (contents.open = wide.matches));
  mark();
})();

// Starts the scripts that a page with many figures has put off.
(() => {
  const later = 'script[type="text/gophernb-later"]';
  const near = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      near.unobserve(target);
      for (const script of target.querySelectorAll(later)) {
        const copy = Object.assign(document.createElement("script"), { text: script.text });
        for (const { name, value } of script.attributes) if (name !== "type") copy.setAttribute(name, value);
        script.replaceWith(copy);
      }
    }
  }, { rootMargin: "50% 0px" });
  for (const script of document.querySelectorAll(later)) near.observe(script.closest(".shown"));
})();
