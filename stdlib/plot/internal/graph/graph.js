// Steps through the frames of a run on a graph. An element's data-f holds the first and last frame that show it.

/**
 * @param {Figure} figure
 * @param {{frames: string[], shown: number}} data the caption of each frame, and the frame to start with
 */
function upgrade(figure, data) {
  inline(figure);
  const parts = [...figure.svg.querySelectorAll("[data-f]")].map((node) => {
    const [from, to] = String(node.getAttribute("data-f")).split(" ").map(Number);
    return { node, from, to };
  });
  const last = data.frames.length - 1;
  const slider = element("input", "flex:1;min-width:0;accent-color:#2b86c8");
  Object.assign(slider, { type: "range", min: 0, max: last, ariaLabel: "step" });
  let timer = 0;

  /** @param {number} wanted a frame, which the slider keeps within bounds */
  function show(wanted) {
    slider.valueAsNumber = wanted;
    const frame = slider.valueAsNumber;
    slider.ariaValueText = data.frames[frame];
    for (const { node, from, to } of parts) {
      node.setAttribute("display", from <= frame && frame <= to ? "inline" : "none");
    }
  }

  function stop() {
    clearInterval(timer);
    timer = 0;
    play.textContent = "Play";
  }

  /** @param {number} by */
  function step(by) {
    stop();
    show(slider.valueAsNumber + by);
  }

  const play = button("Play", () => {
    if (timer) return stop();
    if (slider.valueAsNumber === last) show(0);
    play.textContent = "Pause";
    timer = window.setInterval(() => {
      show(slider.valueAsNumber + 1);
      if (slider.valueAsNumber === last) stop();
    }, 900);
  });
  slider.oninput = () => step(0);
  addControls(figure, play, button("Back", () => step(-1)), button("Next", () => step(1)), slider);
  show(data.shown);
}
