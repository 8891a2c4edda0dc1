// The script of an exported page. Its names are in a block, since the scripts of outputs share the page.
{
  /**
   * Tells whether the heading that a link leads to is above the upper third of the window.
   * @param {Element} link
   */
  const isAbove = (link) => {
    const heading = document.getElementById(link.getAttribute("href")?.slice(1) ?? "");
    if (!heading) return false;
    // To measure inside a part that the browser has skipped would have it lay that out.
    const part = heading.closest(".part")?.getBoundingClientRect();
    const isSkipped = part && (part.bottom < 0 || part.top > innerHeight);
    const { top } = isSkipped ? part : heading.getBoundingClientRect();
    return top < innerHeight / 3;
  };

  /**
   * Gives the link to the section in view, if the first one has begun.
   * @param {Element[]} links
   * @returns {Element | undefined}
   */
  const linkInView = (links) => {
    let low = -1;
    let high = links.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (isAbove(links[middle])) low = middle;
      else high = middle - 1;
    }
    return links[low];
  };

  /**
   * Opens the contents where there is room, and marks the section in view.
   * @param {HTMLDetailsElement} contents
   */
  const watchContents = (contents) => {
    const wide = matchMedia("(min-width: 72rem)");
    const fit = () => { contents.open = wide.matches; };
    const links = [...contents.querySelectorAll("a")];
    /** @type {Element | undefined} */
    let current;
    const mark = () => {
      const link = linkInView(links);
      if (link === current) return;
      current?.removeAttribute("aria-current");
      link?.setAttribute("aria-current", "location");
      current = link;
    };
    wide.onchange = fit;
    for (const link of links) link.onclick = fit;
    addEventListener("scroll", mark, { passive: true });
    fit();
    mark();
  };

  const contents = document.querySelector("body > nav details");
  if (contents instanceof HTMLDetailsElement) watchContents(contents);

  // A page with many figures puts off their scripts until they come near the screen.
  const later = 'script[type="text/gophernb-later"]';

  /** @param {Element} script */
  const start = (script) => {
    const copy = document.createElement("script");
    copy.text = script.textContent;
    for (const { name, value } of script.attributes) {
      if (name !== "type") copy.setAttribute(name, value);
    }
    script.replaceWith(copy);
  };

  const near = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      near.unobserve(target);
      target.querySelectorAll(later).forEach(start);
    }
  }, { rootMargin: "50% 0px" });
  for (const output of document.querySelectorAll(`.shown:has(${later})`)) near.observe(output);
}
