// Lights up the causal past and future of the event under the pointer. A click pins it, and arrow keys move it.
// An element's data-e holds the events that it leads from and to. Only the data say which event causes which.

/**
 * A Row describes an event: x, y, width, lane, heading, actions, and the indices of its direct causes.
 * @typedef {[number, number, number, number, string, string[], number[]]} Row
 */

/**
 * The events come in order of time. If complete is false, events that no causes link may be related all the same.
 * @typedef {{events: Row[], complete: boolean, noun: string, left: number, right: number, axis: TimeAxis}} Timeline
 */

/**
 * A TimeAxis lies at y, under a grid that starts at top. A unit of time takes so many pixels.
 * Each part between folds has its first time, its last time, and the x of its start.
 * @typedef {{parts: [number, number, number][], unit: number, top: number, y: number}} TimeAxis
 */

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {Point & {width: number, lane: number, heading: string, actions: string[]}} Described
 * @typedef {Described & {causes: Spot[], effects: Spot[]}} Spot
 */

/** @param {Row[]} rows */
function readEvents(rows) {
  /** @type {Spot[]} */
  const events = rows.map(([x, y, width, lane, heading, actions]) =>
    ({ x, y, width, lane, heading, actions, causes: [], effects: [] }));
  events.forEach((e, i) => {
    e.causes = rows[i][6].map((cause) => events[cause]);
    for (const cause of e.causes) cause.effects.push(e);
  });
  return events;
}

/**
 * reach returns an event with its whole past, or with its whole future.
 * @param {Spot | undefined} e
 * @param {"causes" | "effects"} side
 */
function reach(e, side) {
  const found = new Set(e ? [e] : []);
  for (const known of found) known[side].forEach((next) => found.add(next));
  return found;
}

/**
 * nearest returns the candidate that is closest to a point, unless all are further away than limit.
 * @param {Spot[]} candidates
 * @param {Point} p
 */
function nearest(candidates, p, limit = Infinity) {
  let best;
  for (const e of candidates) {
    const distance = Math.hypot(Math.max(0, e.x - p.x, p.x - e.x - e.width), e.y - p.y);
    if (distance < limit) [best, limit] = [e, distance];
  }
  return best;
}

/**
 * placeTip puts the tooltip near an event, where it hides the least of what is lit.
 * @param {Figure} figure
 * @param {HTMLElement} tip
 * @param {Spot} e
 * @param {Spot[]} lit
 */
function placeTip(figure, tip, e, lit) {
  const frame = figure.root.getBoundingClientRect(), matrix = figure.drawing.getScreenCTM() ?? undefined;
  const w = tip.offsetWidth, h = tip.offsetHeight;
  const points = [e, ...lit].map((o) => {
    const p = new DOMPoint(o.x + o.width / 2, o.y).matrixTransform(matrix);
    return { x: p.x - frame.left, y: p.y - frame.top };
  });
  const [p] = points;
  const places = [-h - 22, 22, -h - 80, 80].flatMap((dy) => [-w / 2, 10, -w - 10].map((dx) => {
    const x = Math.max(0, Math.min(frame.width - w, p.x + dx)), y = Math.max(0, Math.min(frame.height - h, p.y + dy));
    const hidden = points.filter((o) => o.x > x - 14 && o.x < x + w + 14 && o.y > y - 14 && o.y < y + h + 14);
    return { x, y, cost: hidden.reduce((sum, o) => sum + 1 / (1 + Math.hypot(o.x - p.x, o.y - p.y)), 0) };
  }));
  const { x, y } = places.reduce((best, place) => place.cost < best.cost ? place : best);
  Object.assign(tip.style, { background: figure.paper, color: figure.ink, left: `${x}px`, top: `${y}px` });
}

/**
 * highlighter returns a function that lights up an event with its past and its future, or nothing.
 * @param {Figure} figure
 * @param {Timeline} data
 * @param {Spot[]} events
 * @param {Spot[][]} lanes
 * @param {Element} layer is drawn in
 */
function highlighter(figure, data, events, lanes, layer) {
  const PAST = "#3b97dd", FUTURE = "#e69f00";
  const { svg } = figure;
  const all = (/** @type {string} */ selector) => /** @type {SVGElement[]} */ ([...svg.querySelectorAll(selector)]);
  const links = all("[data-e]").map((node) => {
    const [from, to] = String(node.dataset.e).split(" ").map((i) => events[Number(i)]);
    return { node, from, to };
  });
  const backdrop = all(".states");
  const below = addShape(layer, "g"), above = addShape(layer, "g");
  backdrop[0].after(below);
  const tip = addTip(figure);

  return (/** @type {Spot | undefined} */ e) => {
    const past = reach(e, "causes"), future = reach(e, "effects");
    for (const { node, from, to } of links) node.style.opacity = !e || past.has(to) || future.has(from) ? "" : "0.13";
    for (const node of backdrop) node.style.opacity = e ? "0.25" : "";
    below.replaceChildren();
    above.replaceChildren();
    tip.style.display = e ? "" : "none";
    if (!e) return;

    /** @type {(y: number, x: number, end: number, fill: string) => void} */
    const strip = (y, x, end, fill) =>
      addShape(below, "rect", { x, y: y - 9, width: Math.max(0, end - x), height: 18, rx: 4, fill, opacity: 0.4 });
    lanes.forEach((lane) => {
      const last = lane.findLast((o) => past.has(o)), first = lane.find((o) => future.has(o));
      if (last) strip(last.y, data.left, last === e ? e.x : last.x + last.width, PAST);
      if (first) strip(first.y, first === e ? e.x + e.width : first.x, data.right, FUTURE);
    });
    let others = 0;
    for (const o of events) {
      const dot = { cx: o.x, cy: o.y, r: 3.5 };
      if (o === e) continue;
      if (past.has(o)) addShape(above, "circle", { class: "past", fill: PAST, ...dot });
      else if (future.has(o)) addShape(above, "circle", { class: "future", fill: FUTURE, ...dot });
      else others++;
    }
    const ring = { x: e.x - 9, y: e.y - 9, width: e.width + 18, height: 18, rx: 9 };
    addShape(above, "rect", { class: "chosen", fill: "none", stroke: figure.ink, "stroke-width": 2, ...ring });
    tip.replaceChildren(tipContent(e.heading, [
      ...e.actions.map((action) => [action]),
      [`${past.size - 1} in its past`, PAST],
      [`${future.size - 1} in its future`, FUTURE],
      [`${others} ${data.complete ? "concurrent" : "whose order is unknown"}`, "#8886"],
    ]));
    placeTip(figure, tip, e, [...past, ...future]);
  };
}

/**
 * @param {Figure} figure
 * @param {Timeline} data
 */
function upgrade(figure, data) {
  inline(figure);
  const { svg } = figure;
  const events = readEvents(data.events);
  /** @type {Spot[][]} */
  const lanes = [];
  for (const e of events) (lanes[e.lane] ??= []).push(e);
  const { stretch, clip } = stretcher(figure, data);
  const highlight = highlighter(figure, data, events, lanes, clip);

  /** @type {Spot | undefined} */
  let shown;
  let pinned = false;
  /** @param {Spot} [e] */
  function show(e) {
    if (e !== shown) highlight(e);
    shown = e;
  }

  const { left, right, axis } = data, width = right - left;
  const area = { x: left, y: axis.top, width, height: axis.y + 25 - axis.top };
  const zoom = addZoom(figure, area, { x: Math.max(2, Math.min(64, width / axis.unit / 2)), y: 1 }, ({ x }) => {
    const factor = 1 / x.size, shift = left - (left + x.from * width) * factor;
    highlight(undefined);
    stretch({ factor, shift });
    events.forEach((e, i) => {
      e.x = data.events[i][0] * factor + shift;
      e.width = data.events[i][2] * factor;
    });
    if (pinned && shown && isOnView(shown)) highlight(shown);
    if (!pinned) shown = undefined;
  });
  zoom.hint.prepend(`Point at an ${data.noun} to see its causal past and future; click to pin it. `);

  const isOnView = (/** @type {Spot} */ e) => e.x + e.width >= left - 10 && e.x <= right + 10;
  const under = (/** @type {MouseEvent} */ mouse) => nearest(events.filter(isOnView), inDrawing(figure, mouse), 24);
  svg.onpointermove = (mouse) => { if (!pinned) show(under(mouse)); };
  svg.onpointerleave = () => { if (!pinned) show(); };
  svg.onclick = (mouse) => {
    const e = under(mouse), unpins = pinned && e === shown;
    pinned = !!e && !unpins;
    show(e);
  };

  svg.setAttribute("tabindex", "0");
  svg.onkeydown = (press) => {
    const e = shown ?? events[0], lane = lanes[e.lane], place = lane.indexOf(e);
    /** @type {Record<string, Spot | undefined>} */
    const moves = {
      ArrowLeft: lane[place - 1],
      ArrowRight: lane[place + 1],
      ArrowUp: nearest(events.filter((o) => o.lane < e.lane), e),
      ArrowDown: nearest(events.filter((o) => o.lane > e.lane), e),
    };
    if (press.key === "Escape") svg.blur();
    else if (!(press.key in moves)) return;
    press.preventDefault();
    press.stopPropagation();
    pinned = press.key !== "Escape";
    show(pinned ? (shown && moves[press.key]) ?? e : undefined);
    if (shown && !isOnView(shown)) zoom.pan((shown.x - left) / width - 0.5);
  };
}
