// Lights up the causal past and future of the event under the pointer. A click pins it; arrow keys move it.
// The events come in order of time. An element's data-e holds the events that it leads from and to.
function upgrade(figure) {
  inline(figure);
  const { root, svg, drawing } = figure;
  const PAST = "#3b97dd", FUTURE = "#e69f00";
  const events = data.events.map(([x, y, lane, heading, actions], i) => ({ i, x, y, lane, heading, actions, causes: [], effects: [] }));
  const links = [...svg.querySelectorAll("[data-e]")].map((node) => [node, ...node.dataset.e.split(" ").map((i) => events[i])]);
  const connect = (from, to) => { if (from && to) { from.effects.push(to); to.causes.push(from); } };
  const lanes = [];
  for (const e of events) {
    connect((lanes[e.lane] ??= []).at(-1), e);
    lanes[e.lane].push(e);
  }
  for (const [, from, to] of links) connect(from, to);

  function reach(e, side) {
    const found = new Set([e]);
    for (const known of found) known[side].forEach((next) => found.add(next));
    return found;
  }

  function shape(parent, tag, attributes) {
    const node = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const name in attributes) node.setAttribute(name, attributes[name]);
    return node;
  }

  const below = shape(drawing, "g", {}), above = shape(drawing, "g", {});
  drawing.querySelector(".states").after(below);
  const tip = element("div", "position:absolute;display:none;pointer-events:none;z-index:2;padding:5px 9px;border:1px solid #888;border-radius:5px;opacity:.95");
  tip.setAttribute("aria-live", "polite");
  root.append(tip, element("div", "font:12px Helvetica,Arial,sans-serif;opacity:.65;padding:2px 16px", "Point at an event to see its causal past and future; click to pin it."));

  let shown, pinned = false;
  function show(e) {
    if (e === shown) return;
    shown = e;
    const past = e ? reach(e, "causes") : new Set(), future = e ? reach(e, "effects") : new Set();
    for (const [node, from, to] of links) node.style.opacity = !e || past.has(to) || future.has(from) ? "" : 0.13;
    svg.querySelectorAll(".states").forEach((node) => { node.style.opacity = e ? 0.25 : ""; });
    below.replaceChildren();
    above.replaceChildren();
    tip.style.display = e ? "" : "none";
    if (!e) return;
    lanes.forEach((lane) => {
      const last = lane.findLast((o) => past.has(o)), first = lane.find((o) => future.has(o));
      const strip = (x1, x2, fill) => shape(below, "rect", { x: x1, y: lane[0].y - 9, width: Math.max(0, x2 - x1), height: 18, rx: 4, fill, opacity: 0.4 });
      if (last) strip(data.left, last.x, PAST);
      if (first) strip(first.x, data.right, FUTURE);
    });
    for (const [name, set, fill] of [["past", past, PAST], ["future", future, FUTURE]]) {
      for (const o of set) if (o !== e) shape(above, "circle", { class: name, cx: o.x, cy: o.y, r: 3.5, fill });
    }
    shape(above, "circle", { class: "chosen", cx: e.x, cy: e.y, r: 9, fill: "none", stroke: figure.ink, "stroke-width": 2 });
    const concurrent = events.filter((o) => !past.has(o) && !future.has(o)).length;
    tip.replaceChildren(tipContent(e.heading, [...e.actions.map((a) => [a]),
      [`${past.size - 1} in its past`, PAST], [`${future.size - 1} in its future`, FUTURE], [`${concurrent} ${data.partial ? "not linked by what is drawn" : "concurrent"}`, "#8886"]]));
    placeTip(e, [...past, ...future]);
  }

  // placeTip puts the tooltip near e, where it hides the least of what is lit.
  function placeTip(e, lit) {
    const frame = root.getBoundingClientRect(), matrix = drawing.getScreenCTM(), w = tip.offsetWidth, h = tip.offsetHeight;
    const onPage = (o) => { const p = new DOMPoint(o.x, o.y).matrixTransform(matrix); return { x: p.x - frame.left, y: p.y - frame.top }; };
    const p = onPage(e), points = lit.map(onPage);
    const places = [-h - 22, 22, -h - 80, 80].flatMap((dy) => [-w / 2, 10, -w - 10].map((dx) => {
      const x = Math.max(0, Math.min(frame.width - w, p.x + dx)), y = Math.max(0, Math.min(frame.height - h, p.y + dy));
      const hidden = points.filter((o) => o.x > x - 14 && o.x < x + w + 14 && o.y > y - 14 && o.y < y + h + 14);
      return { x, y, cost: hidden.reduce((sum, o) => sum + 1 / (1 + Math.hypot(o.x - p.x, o.y - p.y)), 0) };
    }));
    const { x, y } = places.reduce((best, place) => place.cost < best.cost ? place : best);
    Object.assign(tip.style, { background: figure.paper, color: figure.ink, left: `${x}px`, top: `${y}px` });
  }

  const nearest = (candidates, { x, y }, limit = Infinity) => candidates.reduce((best, e) => {
    const distance = Math.hypot(e.x - x, e.y - y);
    return distance < best.distance ? { e, distance } : best;
  }, { distance: limit }).e;
  const under = (mouse) => nearest(events, new DOMPoint(mouse.clientX, mouse.clientY).matrixTransform(drawing.getScreenCTM().inverse()), 24);
  svg.onpointermove = (mouse) => { if (!pinned) show(under(mouse)); };
  svg.onpointerleave = () => { if (!pinned) show(); };
  svg.onclick = (mouse) => {
    const e = under(mouse);
    pinned = !!e && !(pinned && e === shown);
    show(e);
  };
  svg.setAttribute("tabindex", 0);
  svg.onkeydown = (press) => {
    const e = shown ?? events[0], lane = lanes[e.lane];
    const beside = (side) => nearest(events.filter((o) => Math.sign(o.lane - e.lane) === side), e);
    const moves = { ArrowLeft: lane[lane.indexOf(e) - 1], ArrowRight: lane[lane.indexOf(e) + 1], ArrowUp: beside(-1), ArrowDown: beside(1) };
    if (press.key === "Escape") svg.blur();
    else if (!(press.key in moves)) return;
    press.preventDefault();
    press.stopPropagation();
    pinned = press.key !== "Escape";
    show(pinned ? (shown && moves[press.key]) ?? e : undefined);
  };
}
